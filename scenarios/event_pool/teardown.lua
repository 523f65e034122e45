-- Queues, pools and events end in every order. The driver and the leak check judge what is left.
local events = require("lib.event_pool")
local pp = require("poolproof")

pp.scenario("a pool is destroyed with work pending", {
  covers = { "event.teardown" },
  tags = { "teardown", "leak" },
  matrix = { order = events.ORDERS, events = events.USES },
  run = function(t, p)
    events.lag(t, events.UNTIL_AWAITED)
    -- None, part of a slab, and either side of the usual sizes of one.
    for _, count in ipairs({ 0, 1, 3, 63, 64, 65, 256, 257 }) do
      local pool <close> = t:event_pool()
      events.load(pool:queue({ order = p.order }), "kernel", p.events)(count)
      for _, event in ipairs(events.take(pool:queue(), count % 2)) do
        event:close()
      end
    end
  end,
})

pp.scenario("queues come and go in one pool", {
  covers = { "event.teardown" },
  tags = { "teardown", "leak" },
  matrix = { order = events.ORDERS, resource = { "events", "event_pools", "streams" } },
  run = function(t, p)
    events.lag(t, 8)
    local pool = t:event_pool()
    t:plateau(p.resource, 40, function(count)
      for _ = 1, count do
        local queue <close> = pool:queue({ order = p.order })
        queue:send({ count = 10, events = "chained" })
      end
    end, p.resource == "events" and events.slack(t) or 2)
  end,
})

pp.scenario("an event outlives its queue", {
  covers = { "event.outlives" },
  tags = { "teardown" },
  matrix = { order = events.ORDERS, finished = { false, true } },
  run = function(t, p)
    events.lag(t, events.UNTIL_AWAITED)
    local pool, profiling = t:event_pool(), t:has("event_pool.profiling")
    local queue = pool:queue({ order = p.order, profiling = profiling })
    local held = events.take(queue, 70)
    if p.finished then
      queue:finish()
    end
    queue:close()
    local successor = pool:queue({ order = p.order, profiling = profiling })
    successor:send({ count = events.turnover(t), events = "released" })
    local dependent = successor:launch({ after = held })
    dependent:wait()
    for _, event in ipairs(held) do
      event:wait()
      t:check(event:complete(), "an event is incomplete after a wait")
    end
    if profiling then
      held[#held]:since(held[1])
    end
    events.check_distinct(t, { dependent, table.unpack(held) })
  end,
})

pp.scenario("an event outlives the thread that launched it", {
  covers = { "event.outlives" },
  tags = { "teardown", "concurrency" },
  explore = 20,
  run = function(t)
    local queue = t:event_pool():queue()
    for _ = 1, t:size({ quick = 5, controlled = 1 }) do
      local held = t:spawn(events.take, queue, t:size({ quick = 70, controlled = 2 })):join()
      queue:finish()
      t:check(held[1]:complete(), "an event is incomplete after finish")
      events.release(held)
    end
    events.check_distinct(t, events.take(queue, 4))
  end,
})

pp.scenario("an event outlives its pool", {
  covers = { "event.outlives" },
  tags = { "teardown" },
  needs = { "event_pool.outlives" },
  matrix = { count = { 1, 300 } },
  run = function(t, p)
    events.lag(t, events.UNTIL_AWAITED)
    local pool = t:event_pool()
    local held = events.take(pool:queue(), p.count)
    pool:close()
    local successor = events.take(t:event_pool():queue(), p.count)
    for _, event in ipairs(held) do
      event:wait()
      t:check(event:complete(), "an event is incomplete after a wait")
    end
    events.check_distinct(t, table.move(held, 1, p.count, p.count + 1, successor))
    events.release(held)
  end,
})

pp.scenario("events are awaited and released while their owner is destroyed", {
  covers = { "event.teardown", "event.outlives", "event.concurrent" },
  tags = { "teardown", "concurrency" },
  explore = 150,
  run = function(t)
    local pool = t:event_pool()
    local queue = pool:queue()
    local held = events.take(queue, t:size({ quick = 100, controlled = 2 }))
    local user = t:spawn(function()
      held[#held]:wait()
      events.release(held)
    end)
    queue:close()
    if t:has("event_pool.outlives") then
      pool:close()
    end
    user:join()
  end,
})

pp.scenario("a queue is destroyed while another waits for its event", {
  covers = { "event.teardown", "event.pending" },
  tags = { "teardown", "concurrency" },
  explore = 150,
  run = function(t)
    local pool = t:event_pool()
    local producer, consumer = pool:queue(), pool:queue()
    local event = producer:launch()
    local closer = t:spawn(function()
      producer:close()
    end)
    consumer:send({ after = { event } })
    event:close()
    consumer:send({ count = 2, events = "chained" })
    consumer:close()
    closer:join()
  end,
})

pp.scenario("teardown is quiet once the device has gone", {
  covers = { "event.late" },
  tags = { "teardown" },
  needs = { "simulator" },
  matrix = { order = events.ORDERS, cause = { "reset", "shutdown" } },
  run = function(t, p)
    t:simulator():set({ completion = 8, reuse_handles = true })
    local pool = t:event_pool()
    local queue = pool:queue({ order = p.order })
    queue:send({ count = 100, events = "chained" })
    local held = events.take(queue, 3)
    if p.cause == "shutdown" then
      t:simulator():shut_down()
    else
      events.reset(t, 0)
      -- These get the dead objects' handle values, so the old pool must not destroy by value.
      local survivors = events.take(t:event_pool():queue({ order = p.order }), 20)
      events.release(held)
      pool:close()
      events.check_distinct(t, survivors)
    end
    events.release(held)
    pool:close()
  end,
})

-- An application hears of a loss from whichever call it makes next, and goes on for a while.
local function go_on_after_a_loss(t, p, profiling)
  events.lag(t, events.UNTIL_AWAITED)
  local pool <close> = t:event_pool()
  local queue = pool:queue({ profiling = profiling })
  local timed = events.take(queue, 2)
  queue:finish()
  queue:send({ count = 20, events = "released" })
  local held = events.take(queue, 2)
  if p.cause == "hang" then
    t:simulator():stop_device(0, "hung")
  else
    events.reset(t, 0)
  end
  local steps = {
    query = function() held[1]:complete() end,
    wait = function() held[2]:wait() end,
    launch = function() queue:launch({ after = held }):close() end,
    finish = function() queue:finish() end,
    queue = function() pool:queue():close() end,
    elapsed = function() return profiling and timed[2]:since(timed[1]) end,
  }
  for _, name in ipairs({ p.first, "query", "wait", "launch", "finish", "queue", "elapsed" }) do
    t:try(steps[name])
  end
  t:try(queue.send, queue, { count = 20 })
  events.release(held)
end

pp.scenario("every call returns once the device is lost", {
  covers = { "event.late" },
  tags = { "teardown" },
  needs = { "simulator" },
  -- On CUDA it is the application that resets a device, and must then leave its objects alone.
  matrix = {
    api = { "level-zero" },
    cause = { "hang", "reset" },
    first = { "query", "wait", "launch", "finish", "queue", "elapsed" },
  },
  run = function(t, p) go_on_after_a_loss(t, p, t:has("event_pool.profiling")) end,
})

pp.scenario("every call on a plain queue returns once the device is lost", {
  covers = { "event.late" },
  tags = { "teardown" },
  -- Without profiling, the scenario above has a plain queue.
  needs = { "simulator", "event_pool.profiling" },
  matrix = {
    api = { "level-zero" },
    cause = { "hang", "reset" },
    first = { "query", "wait", "launch", "finish" },
  },
  run = function(t, p) go_on_after_a_loss(t, p, false) end,
})

-- Returns a pool, two queues that wait for each other's pending work, and events of that work.
local function with_work_pending(t, order)
  events.lag(t, events.UNTIL_AWAITED)
  local pool = t:event_pool()
  local producer, consumer = pool:queue({ order = order }), pool:queue({ order = order })
  local held = { producer:launch() }
  held[2] = consumer:launch({ after = held })
  producer:send({ count = 2, after = held, events = "released" })
  consumer:send()
  return pool, producer, consumer, held
end

pp.scenario("any call may fail in a teardown with work pending", {
  covers = { "event.teardown", "event.failure" },
  tags = { "teardown", "leak" },
  needs = { "simulator" },
  matrix = { order = events.ORDERS },
  sweep = { "driver" },
  run = function(t, p)
    local pool, producer, _, held = with_work_pending(t, p.order)
    held[1]:close()
    producer:close()
    pool:close()
    events.lag(t, 0)
    t:at_least(events.kernels_run(t), 5, "kernels run")
  end,
})

pp.scenario("the driver refuses every call of a kind in a teardown with work pending", {
  covers = { "event.teardown", "event.failure" },
  tags = { "teardown", "leak" },
  needs = { "simulator" },
  matrix = {
    order = events.ORDERS,
    call = { "launch", "synchronize", "query", "destroy", "other" },
  },
  run = function(t, p)
    local pool, producer, consumer, held = with_work_pending(t, p.order)
    for _, handle in ipairs({ held[1], producer, consumer, held[2], pool }) do
      t:simulator():fail(p.call, { times = math.maxinteger, at_once = p.call == "synchronize" })
      local closed = t:try(handle.close, handle)
      t:simulator():fail(p.call, { times = 0 })
      if not closed then
        handle:close()
      end
    end
    events.lag(t, 0)
    t:at_least(events.kernels_run(t), 5, "kernels run")
  end,
})
