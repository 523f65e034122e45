-- What a command waits for, and what finish waits for.
local events = require("lib.event_pool")
local pp = require("poolproof")

pp.scenario("a command waits for every event in its list", {
  covers = { "event.order" },
  tags = { "concurrency" },
  needs = { "simulator" },
  matrix = { order = events.ORDERS, kind = events.KINDS },
  run = function(t, p)
    local pool = t:event_pool()
    local slow, fast = events.warm_queue(pool), events.warm_queue(pool)
    local consumer = events.warm_queue(pool, { order = p.order })
    -- The longer lists have it just past the usual sizes of a fixed array.
    local shapes = {
      { 1, 1 }, { 2, 1 }, { 2, 2 }, { 5, 3 }, { 9, 9 }, { 20, 17 }, { 40, 33 }, { 70, 1 },
      { 70, 65 }, { 70, 70 },
    }
    for _, shape in ipairs(shapes) do
      local length, position = table.unpack(shape)
      local after = events.take(fast, length - 1)
      fast:finish()
      local before = events.kernels_run(t)
      local hold <close>, stalled = events.stall(t, slow)
      table.insert(after, position, stalled)
      local event <close> = consumer:launch({ kind = p.kind, after = after })
      consumer:send({ after = { event } })
      events.release(after)
      t:equal(events.kernels_run(t) - before, 0, "kernels run ahead of their wait list")
      t:check(not event:complete(), "a command ended ahead of its wait list")
      hold:release()
      consumer:finish()
      t:equal(events.kernels_run(t) - before, p.kind == "kernel" and 3 or 2, "kernels run")
    end
  end,
})

pp.scenario("a command waits for an event of its own out-of-order queue", {
  covers = { "event.order" },
  tags = { "concurrency" },
  needs = { "simulator", "event_pool.out_of_order" },
  matrix = { kind = events.KINDS },
  run = function(t, p)
    local queue = events.warm_queue(t:event_pool(), { order = "out" })
    -- A queue may deal its commands round several of the driver's.
    for between = 0, 4 do
      local hold <close>, stalled = events.stall(t, queue)
      queue:send({ count = between })
      local event <close> = queue:launch({ kind = p.kind, after = { stalled } })
      t:check(not event:complete(), "a command ended ahead of its wait list")
      hold:release()
      queue:finish()
      stalled:close()
    end
  end,
})

pp.scenario("a command waits for each of one queue's events, however they are listed", {
  covers = { "event.order" },
  tags = { "concurrency" },
  needs = { "simulator" },
  matrix = { producer = events.ORDERS },
  run = function(t, p)
    local pool = t:event_pool()
    local producer = events.warm_queue(pool, { order = p.producer })
    local consumer = events.warm_queue(pool)
    for _, list in ipairs({ { 1, 2 }, { 2, 1 }, { 1, 2, 1 } }) do
      for freed = 1, 2 do
        local holds, stalled, after = {}, {}, {}
        for number = 1, 2 do
          holds[number], stalled[number] = events.stall(t, producer)
        end
        for position, number in ipairs(list) do
          after[position] = stalled[number]
        end
        local event <close> = consumer:launch({ after = after })
        holds[freed]:release()
        t:check(not event:complete(), "a command ended ahead of its wait list")
        holds[3 - freed]:release()
        event:wait()
        events.release(stalled)
      end
    end
  end,
})

pp.scenario("an in-order queue runs nothing past a stalled command", {
  covers = { "event.order" },
  tags = { "concurrency" },
  needs = { "simulator" },
  matrix = { events = events.USES },
  run = function(t, p)
    local pool = t:event_pool()
    local other, queue = events.warm_queue(pool), events.warm_queue(pool)
    local send = events.load(queue, "kernel", p.events)
    queue:finish()
    local before = events.kernels_run(t)
    local hold <close>, stalled = events.stall(t, other)
    queue:send({ after = { stalled } })
    send(20)
    t:equal(events.kernels_run(t) - before, 0, "kernels run out of turn")
    hold:release()
    queue:finish()
    t:equal(events.kernels_run(t) - before, 22, "kernels run")
  end,
})

pp.scenario("an in-order queue keeps every kind of command in turn", {
  covers = { "event.order" },
  tags = { "concurrency" },
  needs = { "simulator" },
  run = function(t)
    local pool = t:event_pool()
    local other, queue = events.warm_queue(pool), events.warm_queue(pool)
    local kinds, ended = {}, queue:launch()
    for _, kind in ipairs(events.KINDS) do
      kinds[#kinds + 1] = (kind == "kernel" or t:has("event_pool." .. kind)) and kind or nil
    end
    for _, first in ipairs(kinds) do
      for _, second in ipairs(kinds) do
        queue:finish()
        local hold <close>, stalled = events.stall(t, other)
        queue:send({ kind = first, after = { stalled } })
        local after = second == "wait" and { ended } or nil
        local event <close> = queue:launch({ kind = second, after = after })
        t:check(not event:complete(), ("a %s overtook a stalled %s"):format(second, first))
        hold:release()
        event:wait()
      end
    end
  end,
})

pp.scenario("a barrier divides an out-of-order queue", {
  covers = { "event.order" },
  tags = { "concurrency" },
  needs = { "simulator", "event_pool.out_of_order", "event_pool.barrier" },
  matrix = { output = { "none", "released" } },
  run = function(t, p)
    local queue = events.warm_queue(t:event_pool(), { order = "out" })
    -- A command that has a wait list of its own must wait for the barrier too.
    local ended = queue:launch()
    for between = 0, 8 do
      local hold <close> = t:simulator():hold_next()
      queue:send({ count = 1 + between })
      queue:send({ kind = "barrier", events = p.output })
      local before = events.kernels_run(t)
      local later = events.take(queue, 9)
      queue:send({ count = 4, after = { ended } })
      t:equal(events.kernels_run(t) - before, 0, "kernels run past the barrier")
      hold:release()
      queue:finish()
      events.release(later)
    end
  end,
})

pp.scenario("a barrier's event waits for all earlier work", {
  covers = { "event.order" },
  tags = { "concurrency" },
  needs = { "simulator", "event_pool.out_of_order", "event_pool.barrier" },
  run = function(t)
    local queue = events.warm_queue(t:event_pool(), { order = "out" })
    for between = 0, 4 do
      local hold <close> = t:simulator():hold_next()
      queue:send({ count = 1 + between })
      local barriers = events.take(queue, 2, { kind = "barrier" })
      for _, barrier in ipairs(barriers) do
        t:check(not barrier:complete(), "a barrier ended ahead of an earlier command")
      end
      hold:release()
      barriers[2]:wait()
      events.release(barriers)
    end
  end,
})

pp.scenario("a barrier with a wait list holds back all that follows it", {
  covers = { "event.order" },
  tags = { "concurrency" },
  needs = { "simulator", "event_pool.out_of_order", "event_pool.barrier" },
  run = function(t)
    local pool = t:event_pool()
    local other, queue = events.warm_queue(pool), events.warm_queue(pool, { order = "out" })
    for _, output in ipairs({ "none", "released" }) do
      local before = events.kernels_run(t)
      local hold <close>, stalled = events.stall(t, other)
      queue:send({ kind = "barrier", after = { stalled }, events = output })
      queue:send({ count = 9, events = output })
      t:equal(events.kernels_run(t) - before, 0, "kernels run past the barrier")
      hold:release()
      queue:finish()
    end
  end,
})

local function follow_chain(t, p)
  events.lag(t, events.UNTIL_AWAITED)
  local pool = t:event_pool()
  local queues = { pool:queue({ order = p.order }), pool:queue({ order = p.order }) }
  local chain = {}
  for link = 1, t:size({ quick = 200, controlled = 3 }) do
    chain[link] = queues[link % 2 + 1]:launch({ after = { chain[link - 1] } })
  end
  chain[#chain]:wait()
  for _, event in ipairs(chain) do
    t:check(event:complete(), "a command is pending after one that waited for it has ended")
  end
end

pp.scenario("the end of a chain across queues implies all of it", {
  covers = { "event.order" },
  tags = { "concurrency" },
  matrix = { order = events.ORDERS },
  run = follow_chain,
})

pp.scenario("a chain across queues holds when its calls fail", {
  covers = { "event.failure", "event.order" },
  tags = { "concurrency" },
  matrix = { order = events.ORDERS },
  sweep = { "malloc", "mmap", "driver" },
  run = follow_chain,
})

pp.scenario("finish waits for all earlier work, again and again", {
  covers = { "event.finish" },
  tags = { "concurrency" },
  matrix = { order = events.ORDERS, events = events.USES },
  run = function(t, p)
    events.lag(t, events.UNTIL_AWAITED)
    local queue = t:event_pool():queue({ order = p.order })
    queue:finish()
    local send = events.load(queue, "kernel", p.events)
    for _, count in ipairs({ 1, 0, 2, 3, 5, 300, 1 }) do
      local first <close> = queue:launch()
      send(count)
      queue:finish()
      if t:has("simulator") then
        t:equal(t:simulator():counts().pending, 0, "commands pending after finish")
      end
      t:check(first:complete(), "an event is incomplete after finish")
      queue:finish()
    end
  end,
})

pp.scenario("finish waits for every kind of command", {
  covers = { "event.finish" },
  tags = { "concurrency" },
  needs = { "simulator" },
  matrix = { order = events.ORDERS, kind = events.KINDS },
  run = function(t, p)
    local pool = t:event_pool()
    local other, queue = events.warm_queue(pool), events.warm_queue(pool, { order = p.order })
    events.lag(t, events.UNTIL_AWAITED)
    for _, output in ipairs({ "none", "released" }) do
      if p.kind ~= "wait" then
        queue:send({ kind = p.kind, events = output })
        queue:finish()
        t:equal(t:simulator():counts().pending, 0, "commands pending after finish")
      end
      local awaited <close> = other:launch()
      queue:send({ kind = p.kind, after = { awaited }, events = output })
      queue:finish()
      t:equal(t:simulator():counts().pending, 0, "commands pending after finish")
    end
  end,
})

pp.scenario("finish waits for earlier work though the last command is known to have ended", {
  covers = { "event.finish" },
  tags = { "concurrency" },
  needs = { "simulator", "event_pool.out_of_order" },
  matrix = { events = { "none", "released" }, last = { "held", "released" } },
  run = function(t, p)
    events.lag(t, events.UNTIL_AWAITED)
    local queue = t:event_pool():queue({ order = "out" })
    for _, count in ipairs({ 1, 3, 20 }) do
      queue:send({ count = count, events = p.events })
      local last <close> = queue:launch()
      last:wait()
      if p.last == "released" then
        last:close()
      end
      queue:finish()
      t:equal(t:simulator():counts().pending, 0, "commands pending after finish")
    end
  end,
})

pp.scenario("each of several finishers waits for its own work", {
  covers = { "event.finish", "event.concurrent" },
  tags = { "concurrency" },
  explore = 150,
  run = function(t)
    events.lag(t, events.UNTIL_AWAITED)
    local queue = t:event_pool():queue({ order = events.loosest_order(t) })
    local rounds = t:size({ quick = 200, controlled = 1 })
    local function work()
      for _ = 1, rounds do
        local event <close> = queue:launch()
        queue:finish()
        t:check(event:complete(), "an event is incomplete after finish")
      end
    end
    local other = t:spawn(work)
    work()
    other:join()
  end,
})

pp.scenario("a barrier holds back every kind of command, and outlasts a later barrier", {
  covers = { "event.order" },
  tags = { "concurrency" },
  needs = { "simulator", "event_pool.out_of_order", "event_pool.barrier" },
  matrix = { kind = events.KINDS },
  run = function(t, p)
    local queue = events.warm_queue(t:event_pool(), { order = "out" })
    local ended = queue:launch()
    queue:finish()
    local _ <close> = events.stall(t, queue)
    queue:send({ kind = "barrier" })
    local later = events.take(queue, 5, { kind = p.kind, after = { ended } })
    later[#later + 1] = queue:launch()
    for _, event in ipairs(later) do
      t:check(not event:complete(), "a command ended ahead of an earlier barrier")
    end
  end,
})
