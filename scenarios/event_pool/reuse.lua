-- A recycled event must be as good as a new one, and nobody else's.
local events = require("lib.event_pool")
local pp = require("poolproof")

pp.scenario("held events are all different, across slabs", {
  covers = { "event.unique" },
  tags = { "leak" },
  needs = { "event_pool.native" },
  matrix = { order = events.ORDERS, release_every = { 1, 2, 7 } },
  run = function(t, p)
    local queue = t:event_pool():queue({ order = p.order })
    local count = t:size({ quick = 1100, nightly = 20000 })
    local held = events.take(queue, count)
    for _ = 1, 2 do
      events.check_distinct(t, held)
      queue:finish()
      for position = 1, count, p.release_every do
        held[position]:close()
      end
      queue:send({ count = 10, events = "chained" })
      for position = 1, count, p.release_every do
        held[position] = queue:launch()
      end
    end
    events.check_distinct(t, held)
  end,
})

pp.scenario("each event completes with its own command", {
  covers = { "event.unique" },
  tags = { "concurrency" },
  needs = { "simulator" },
  run = function(t)
    local queue = t:event_pool():queue()
    queue:send({ count = 100, events = "released" })
    queue:finish()
    local pause <close> = t:simulator():pause()
    local held, seen = events.take(queue, 300), 0
    while t:simulator():step(7) > 0 do
      local run = events.kernels_run(t) - 100
      for position = math.max(run + 1, seen + 1), #held do
        t:check(not held[position]:complete(), "an event is complete before its kernel has run")
      end
      for position = seen + 1, run - 1 do
        t:check(held[position]:complete(), "an event is incomplete though later kernels have run")
        seen = position
      end
    end
    pause:release()
    t:at_least(seen, 1, "events seen to complete")
  end,
})

pp.scenario("a recycled event is incomplete until its command ends", {
  covers = { "event.fresh" },
  tags = { "concurrency" },
  needs = { "simulator" },
  matrix = { kind = events.KINDS, learnt_by = { "query", "wait", "finish", "nothing" } },
  run = function(t, p)
    local pool = t:event_pool()
    local plain = pool:queue()
    -- Profiling events are often kept apart, and recycled by other code.
    local timed = t:has("event_pool.profiling") and pool:queue({ profiling = true }) or plain
    for round, count in ipairs({ 1, 1, 3, 3, 20, 20, 80, 80, 300, 20, 1, 20, 20 }) do
      local queue = round > 10 and timed or plain
      local hold <close>, stalled = events.stall(t, queue)
      local held = events.take(queue, count, { kind = p.kind, after = { stalled } })
      table.insert(held, 1, stalled)
      for _, event in ipairs(held) do
        t:check(not event:complete(), "an event is complete though its command cannot have run")
      end
      hold:release()
      for _, event in ipairs(held) do
        if p.learnt_by == "query" then
          t:check(event:complete(), "an event is incomplete though the device is idle")
        elseif p.learnt_by == "wait" then
          event:wait()
        elseif p.learnt_by == "finish" then
          queue:finish()
        end
        event:close()
      end
      if round % 3 == 0 then
        queue:send({ count = events.turnover(t), events = "released" })
      end
    end
  end,
})

pp.scenario("events keep their state when a narrow count of commands wraps", {
  covers = { "event.fresh", "event.pending" },
  tags = { "leak" },
  needs = { "simulator" },
  run = function(t)
    local queue, launched = t:event_pool():queue(), 0
    for _, wrap in ipairs({ 1 << 8, 1 << 15, 1 << 16 }) do
      queue:send({ count = wrap - launched - 9, events = "released" })
      local ended <close> = queue:launch()
      queue:finish()
      local pause <close> = t:simulator():pause()
      local held = events.take(queue, 16)
      for _, event in ipairs(held) do
        t:check(not event:complete(), "an event is complete though its command cannot have run")
      end
      pause:release()
      held[#held]:wait()
      for _, event in ipairs({ ended, table.unpack(held) }) do
        t:check(event:complete(), "an event is incomplete though a later command has ended")
      end
      events.release(held)
      launched = wrap + 8
    end
  end,
})

pp.scenario("a recycled event has a new timestamp", {
  covers = { "event.fresh" },
  tags = { "leak" },
  needs = { "event_pool.profiling" },
  matrix = { order = events.ORDERS },
  run = function(t, p)
    local queue = t:event_pool():queue({ order = p.order, profiling = true })
    local origin, latest = queue:launch(), 0
    origin:wait()
    -- A real clock may be too coarse to tell two commands apart.
    local step = t:has("simulator") and 1 or 0
    for _ = 1, events.turnover(t) do
      local event <close> = queue:launch()
      event:wait()
      local time = event:since(origin)
      t:at_least(time, latest + step, "nanoseconds since the first command")
      latest = time
    end
    t:at_least(latest, 1, "nanoseconds since the first command")
  end,
})

pp.scenario("a held event keeps its state while others are reused", {
  covers = { "event.pending" },
  tags = { "leak" },
  matrix = { order = events.ORDERS, kind = events.KINDS },
  run = function(t, p)
    local queue = t:event_pool():queue({ order = p.order })
    local first = queue:launch()
    local kept = queue:launch({ kind = p.kind, after = { first } })
    first:close()
    kept:wait()
    queue:send({ count = 3, after = { kept } })
    queue:finish()
    queue:send({ count = events.turnover(t), events = "released" })
    queue:finish()
    local _ <close> = t:has("simulator") and t:simulator():pause() or nil
    local held = events.take(queue, 100)
    t:check(kept:complete(), "a held event has gone back to incomplete")
    held[#held + 1] = kept
    events.check_distinct(t, held)
  end,
})

pp.scenario("a released event is left alone while its command is pending", {
  covers = { "event.pending" },
  tags = { "concurrency" },
  needs = { "simulator" },
  matrix = { order = events.ORDERS },
  run = function(t, p)
    local pool = t:event_pool()
    local slow, fast = events.warm_queue(pool, { order = p.order }), events.warm_queue(pool)
    local first_hold <close>, stalled = events.stall(t, slow)
    stalled:close()
    slow:send({ count = 20, events = "released" })
    fast:send({ count = events.turnover(t), events = "released" })
    fast:finish()
    local _ <close>, blocker = events.stall(t, fast)
    local held = events.take(fast, 100)
    first_hold:release()
    slow:finish()
    for _, event in ipairs({ blocker, table.unpack(held) }) do
      t:check(not event:complete(), "an event was completed by its previous owner's command")
    end
  end,
})

pp.scenario("out of order, a later command's end says nothing of an earlier one", {
  covers = { "event.pending" },
  tags = { "concurrency" },
  needs = { "simulator", "event_pool.out_of_order" },
  matrix = { learnt_by = { "query", "wait" } },
  run = function(t, p)
    local queue = events.warm_queue(t:event_pool(), { order = "out" })
    local _ <close>, stalled = events.stall(t, queue)
    for _ = 1, 6 do
      local before = events.kernels_run(t)
      local later <close> = queue:launch()
      -- A queue may have put it behind the stalled one, and then a wait would not return.
      if p.learnt_by == "wait" and events.kernels_run(t) > before then
        later:wait()
      else
        later:complete()
      end
      t:check(not stalled:complete(), "an event is complete though its command cannot have run")
    end
  end,
})

pp.scenario("a released event is left alone while a command waits for it", {
  covers = { "event.pending" },
  tags = { "concurrency" },
  needs = { "simulator" },
  matrix = { order = events.ORDERS, kind = events.KINDS, output = { false, true } },
  run = function(t, p)
    local pool = t:event_pool()
    local producer, consumer = events.warm_queue(pool), events.warm_queue(pool, { order = p.order })
    local hold <close>, blocker = events.stall(t, consumer)
    local after = { blocker, table.unpack(events.take(producer, 3)) }
    consumer:send({ kind = p.kind, after = after, events = p.output and "released" or "none" })
    producer:finish()
    events.release(after)
    producer:send({ count = events.turnover(t), events = "released" })
    producer:close()
    hold:release()
    consumer:finish()
    t:equal(t:simulator():counts().pending, 0, "commands pending after finish")
  end,
})

pp.scenario("events of one kind never serve another", {
  covers = { "event.kinds" },
  tags = { "leak" },
  matrix = { order = events.ORDERS },
  run = function(t, p)
    local devices = t:has("event_pool.devices") and math.min(t:driver():devices(), 2) or 1
    local kinds = {}
    for _, pool in ipairs({ t:event_pool({ devices = devices }), t:event_pool() }) do
      for device = 0, #kinds == 0 and devices - 1 or 0 do
        for _, profiling in ipairs({ false, t:has("event_pool.profiling") }) do
          local queue = pool:queue({ order = p.order, device = device, profiling = profiling })
          kinds[#kinds + 1] = { queue = queue, profiling = profiling }
        end
      end
    end
    -- The driver itself objects to an event of another device or context.
    for turn = 1, 5 * #kinds do
      local kind = kinds[turn <= 2 * #kinds and (turn - 1) % #kinds + 1 or math.random(#kinds)]
      local held = events.take(kind.queue, 20)
      kind.queue:send({ count = 20, after = { held[1] } })
      kind.queue:finish()
      for _, event in ipairs(t:has("event_pool.native") and held or {}) do
        local facts = assert(t:driver():inspect_event(event:native()), "a held event is dead")
        t:check(facts.host_visible, "an output event is not visible to the host")
        t:check(facts.profiling or not kind.profiling, "a profiling event has no timestamps")
      end
      if kind.profiling then
        held[#held]:since(held[1])
      end
      events.release(held)
    end
  end,
})

pp.scenario("a wait or a finish says nothing of later commands, or of another queue's", {
  covers = { "event.pending" },
  tags = { "concurrency" },
  needs = { "simulator" },
  matrix = { order = events.ORDERS },
  run = function(t, p)
    local pool = t:event_pool()
    local queue, other = events.warm_queue(pool, { order = p.order }), events.warm_queue(pool)
    local first_hold <close>, first = events.stall(t, queue)
    local _ <close>, second = events.stall(t, queue)
    first_hold:release()
    first:wait()
    t:check(not second:complete(), "an event is complete after a wait for an earlier one")
    other:launch():wait()
    other:finish()
    t:check(not second:complete(), "an event is complete after another queue's finish")
  end,
})

pp.scenario("the events that a destroyed queue leaves are as good as new", {
  covers = { "event.fresh" },
  tags = { "teardown" },
  needs = { "simulator" },
  matrix = { events = events.USES },
  run = function(t, p)
    local pool = t:event_pool()
    local survivor, doomed = events.warm_queue(pool), pool:queue()
    events.lag(t, events.UNTIL_AWAITED)
    events.load(doomed, "kernel", p.events)(20)
    doomed:close()
    events.lag(t, 0)
    local _ <close> = t:simulator():pause()
    for _, event in ipairs(events.take(survivor, 300)) do
      t:check(not event:complete(), "an event is complete though its command cannot have run")
    end
  end,
})

pp.scenario("a recycled event has a new timestamp though nobody waited for it", {
  covers = { "event.fresh" },
  tags = { "leak" },
  needs = { "simulator", "event_pool.profiling" },
  matrix = { learnt_by = { "query", "finish" } },
  run = function(t, p)
    events.lag(t, 0)
    local queue = t:event_pool():queue({ profiling = true })
    local origin, latest = queue:launch(), 0
    origin:wait()
    for _ = 1, events.turnover(t) do
      local event <close> = queue:launch()
      -- A library may hold a command back until it is waited for.
      if p.learnt_by == "finish" or not event:complete() then
        queue:finish()
      end
      local time = event:since(origin)
      t:at_least(time, latest + 1, "nanoseconds since the first command")
      latest = time
    end
  end,
})
