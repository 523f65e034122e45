-- The driver or the allocator refuses, and the program carries on.
local events = require("lib.event_pool")
local pp = require("poolproof")

pp.scenario("every step of a queue's life may fail", {
  covers = { "event.failure", "event.teardown" },
  tags = { "teardown", "leak" },
  matrix = { order = events.ORDERS },
  sweep = { "malloc", "mmap", "driver" },
  run = function(t, p)
    events.lag(t, events.UNTIL_AWAITED)
    local pool <close> = t:event_pool()
    local queue <close> = pool:queue({ order = p.order, profiling = t:has("event_pool.profiling") })
    local held = { queue:launch() }
    for _, kind in ipairs(events.KINDS) do
      if kind == "kernel" or t:has("event_pool." .. kind) then
        queue:send({ kind = kind, after = held })
        held[#held + 1] = queue:launch({ kind = kind, after = held })
      end
    end
    held[2]:wait()
    queue:finish()
    for _, event in ipairs(held) do
      t:check(event:complete(), "an event is incomplete after finish")
    end
    events.check_distinct(t, held)
    events.release(held)
    queue:send({ count = 2, events = "chained" })
  end,
})

pp.scenario("a recycled event may fail to take a longer wait list", {
  covers = { "event.failure" },
  tags = { "leak" },
  sweep = { "malloc" },
  run = function(t)
    local pool <close> = t:event_pool()
    local queue <close> = pool:queue()
    local held = events.take(queue, 9)
    for _, length in ipairs({ 1, 2, 9 }) do
      queue:launch({ after = table.move(held, 1, length, 1, {}) }):close()
      queue:finish()
    end
    events.release(held)
  end,
})

pp.scenario("a pool for two devices may fail half made", {
  covers = { "event.failure" },
  tags = { "teardown", "leak" },
  needs = { "event_pool.devices" },
  sweep = { "malloc", "mmap", "driver" },
  run = function(t)
    if t:driver():devices() < 2 then
      t:skip("needs 2 devices")
    end
    t:event_pool({ devices = 2 }):queue({ device = 1 }):close()
  end,
})

pp.scenario("a new slab may fail to be made", {
  covers = { "event.failure" },
  tags = { "leak" },
  needs = { "simulator" },
  matrix = { call = { "create_event_pool", "create_event" } },
  run = function(t, p)
    local simulator, queue, held = t:simulator(), t:event_pool():queue(), {}
    for round = 1, 600 do
      simulator:fail(p.call, { after = round % 3 == 0 and 1 or 0, times = 2 })
      local launched, event = t:try(queue.launch, queue)
      simulator:fail(p.call, { times = 0 })
      held[round] = launched and event or queue:launch()
    end
    queue:finish()
    events.check_distinct(t, held)
  end,
})

pp.scenario("failed launches keep no events", {
  covers = { "event.failure" },
  tags = { "leak" },
  needs = { "simulator" },
  matrix = { order = events.ORDERS, call = { "launch", "order" }, events = { "none", "released" } },
  run = function(t, p)
    local simulator, queue = t:simulator(), t:event_pool():queue({ order = p.order })
    for round = 1, 2 * events.turnover(t) do
      local awaited <close> = queue:launch()
      simulator:fail(p.call, { after = round % 2 })
      t:try(queue.send, queue, { after = { awaited }, events = p.events })
      simulator:fail(p.call, { times = 0 })
    end
    t:at_most(t:peak("events"), 2 + events.slack(t), "live driver events")
    queue:launch():wait()
    queue:finish()
  end,
})

pp.scenario("a failed launch does not break the queue's order", {
  covers = { "event.failure", "event.order" },
  tags = { "concurrency" },
  needs = { "simulator" },
  matrix = { after = { 0, 1 } },
  run = function(t, p)
    local simulator, queue = t:simulator(), events.warm_queue(t:event_pool())
    local hold <close>, stalled = events.stall(t, queue)
    stalled:close()
    simulator:fail("launch", { after = p.after })
    t:try(queue.send, queue)
    simulator:fail("launch", { times = 0 })
    local last = queue:launch()
    t:check(not last:complete(), "a command overtook a stalled one")
    hold:release()
    last:wait()
  end,
})

pp.scenario("a failed query is not taken for completion", {
  covers = { "event.failure", "event.pending" },
  tags = { "concurrency" },
  needs = { "simulator" },
  matrix = { order = events.ORDERS },
  run = function(t, p)
    local simulator, queue = t:simulator(), events.warm_queue(t:event_pool(), { order = p.order })
    local _ <close>, stalled = events.stall(t, queue)
    simulator:fail("query", { times = 1000000 })
    local answered, complete = t:try(stalled.complete, stalled)
    t:check(not (answered and complete), "a failed query reported completion")
    t:try(queue.send, queue, { count = events.turnover(t), events = "released" })
    simulator:fail("query", { times = 0 })
    t:check(not stalled:complete(), "an event is complete though its command cannot have run")
  end,
})

pp.scenario("an event whose reset failed is not reused as it is", {
  covers = { "event.failure", "event.fresh" },
  tags = { "concurrency" },
  needs = { "simulator" },
  -- CUDA's events need no reset.
  matrix = { api = { "level-zero" } },
  run = function(t)
    local simulator, queue = t:simulator(), t:event_pool():queue()
    local held = events.take(queue, 20)
    queue:finish()
    simulator:fail("zeEventHostReset", { times = 3 })
    for _, event in ipairs(held) do
      t:try(event.close, event)
    end
    t:try(queue.finish, queue)
    local _ <close> = simulator:pause()
    for _ = 1, 40 do
      local launched, event = t:try(queue.launch, queue)
      t:check(not (launched and event:complete()), "an event is complete before its command")
    end
    simulator:fail("zeEventHostReset", { times = 0 })
  end,
})

pp.scenario("a failed wait or finish can be repeated", {
  covers = { "event.failure" },
  tags = { "leak" },
  needs = { "simulator" },
  matrix = {
    order = events.ORDERS,
    step = { "wait", "finish" },
    call = { "synchronize", "query" },
  },
  run = function(t, p)
    events.lag(t, events.UNTIL_AWAITED)
    local simulator, queue = t:simulator(), t:event_pool():queue({ order = p.order })
    local batch = 20
    for round = 1, 4 * events.turnover(t) // batch do
      queue:send({ count = batch, events = "released" })
      local event <close> = queue:launch()
      simulator:fail(p.call, { after = round % 3, at_once = round % 2 == 0 })
      local succeeded = t:try(p.step == "wait" and event.wait or queue.finish,
        p.step == "wait" and event or queue)
      simulator:fail(p.call, { times = 0 })
      local complete, command = event:complete(), event:command()
      t:check(not succeeded or complete, "an event is incomplete after a " .. p.step)
      t:check(not (complete and command) or simulator:command(command).ended,
        "a failed " .. p.step .. " was taken for completion")
      queue:finish()
      t:equal(simulator:counts().pending, 0, "commands pending after finish")
    end
    t:at_most(t:peak("events"), batch + 1 + events.slack(t), "live driver events")
  end,
})

-- A launch that is tried again would use whatever the failed one had left half made.
pp.scenario("a program may give up when a new slab fails to be made", {
  covers = { "event.failure" },
  tags = { "teardown", "leak" },
  needs = { "simulator" },
  matrix = { call = { "create_event_pool", "create_event" } },
  run = function(t, p)
    -- None, and the usual sizes of a slab.
    for _, count in ipairs({ 0, 64, 256 }) do
      local pool <close> = t:event_pool()
      local queue <close> = pool:queue()
      local held = events.take(queue, count)
      t:simulator():fail(p.call, { times = math.maxinteger })
      local returned = t:gate()
      local launcher = t:spawn(function()
        local launched, event = t:try(queue.launch, queue)
        returned:open()
        return launched and event
      end)
      -- The time runs out only for a backend that waits for an event to come free.
      returned:wait(0.5)
      t:simulator():fail(p.call, { times = 0 })
      events.release(held)
      events.release({ launcher:join() or nil })
    end
  end,
})

pp.scenario("a queue whose first launch fails is as good as new", {
  covers = { "event.failure" },
  tags = { "leak" },
  needs = { "simulator" },
  run = function(t)
    local simulator, pool, batch = t:simulator(), t:event_pool(), 20
    -- The first queue's failed launch has a new event, and the second's a much used one.
    for _ = 1, 2 do
      local queue <close> = pool:queue()
      simulator:fail("launch")
      t:try(queue.send, queue, { events = "released" })
      simulator:fail("launch", { times = 0 })
      events.lag(t, events.UNTIL_AWAITED)
      local held = events.take(queue, batch)
      for _, event in ipairs(held) do
        local complete, command = event:complete(), event:command()
        t:check(not (complete and command) or simulator:command(command).ended,
          "an event is complete before its command has ended")
      end
      events.release(held)
      events.lag(t, 0)
      queue:send({ count = events.turnover(t), events = "released" })
      t:at_most(t:peak("events"), batch + 1 + events.slack(t), "live driver events")
    end
  end,
})
