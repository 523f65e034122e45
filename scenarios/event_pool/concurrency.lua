-- Launches, waits and releases from several threads.
local events = require("lib.event_pool")
local pp = require("poolproof")

local function join_all(threads)
  local results = {}
  for _, thread in ipairs(threads) do
    for _, result in ipairs(thread:join() or {}) do
      results[#results + 1] = result
    end
  end
  return results
end

pp.scenario("racing launches get different events", {
  covers = { "event.concurrent", "event.unique" },
  tags = { "concurrency" },
  matrix = { queues = { "shared", "own" } },
  explore = 150,
  run = function(t, p)
    local pool = t:event_pool()
    local shared, count = pool:queue(), t:size({ quick = 300, controlled = 2 })
    -- The threads race first for recycled events, then to make new ones.
    events.release(events.take(shared, count // 2))
    shared:finish()
    local threads = {}
    for index = 1, t:size({ quick = 4, controlled = 2 }) do
      local queue = (p.queues == "shared" or index == 1) and shared or pool:queue()
      threads[index] = t:spawn(events.take, queue, count)
    end
    local held = join_all(threads)
    events.check_distinct(t, held)
    for _, event in ipairs(held) do
      event:wait()
    end
  end,
})

pp.scenario("one thread releases while another launches", {
  covers = { "event.concurrent" },
  tags = { "concurrency" },
  matrix = { finished = { false, true } },
  explore = 150,
  run = function(t, p)
    local queue = t:event_pool():queue({ order = events.loosest_order(t) })
    local count, start = t:size({ quick = 500, controlled = 2 }), t:barrier(2)
    local held = events.take(queue, count)
    for _ = 1, t:size({ quick = 8, nightly = 200, controlled = 1 }) do
      local old = held
      if p.finished then
        queue:finish()
      end
      local releaser = t:spawn(function()
        start:wait()
        events.release(old)
      end)
      start:wait()
      held = events.take(queue, count)
      releaser:join()
      events.check_distinct(t, held)
    end
    queue:finish()
    events.check_distinct(t, table.move(events.take(queue, count), 1, count, count + 1, held))
  end,
})

pp.scenario("several threads wait for, query and depend on one event", {
  covers = { "event.concurrent", "event.pending" },
  tags = { "concurrency" },
  explore = 150,
  run = function(t)
    local pool = t:event_pool()
    local producer, consumer = pool:queue(), pool:queue()
    for _ = 1, t:size({ quick = 30, controlled = 1 }) do
      local event <close> = producer:launch()
      local waiter = t:spawn(function()
        event:wait()
        t:check(event:complete(), "an event is incomplete after a wait")
        producer:send({ after = { event } })
      end)
      local dependent <close> = consumer:launch({ after = { event } })
      dependent:wait()
      t:check(event:complete(), "an event is incomplete after its dependent has ended")
      waiter:join()
    end
  end,
})

pp.scenario("threads make and destroy queues of one pool", {
  covers = { "event.concurrent" },
  tags = { "concurrency", "teardown" },
  explore = 100,
  run = function(t)
    local pool = t:event_pool()
    local function work()
      for _ = 1, t:size({ quick = 30, nightly = 1000, controlled = 1 }) do
        local queue <close> = pool:queue()
        queue:send({ events = "released" })
      end
    end
    local other = t:spawn(work)
    work()
    other:join()
    work()
  end,
})

pp.scenario("busy threads lose no command and no event", {
  covers = { "event.concurrent" },
  tags = { "concurrency", "leak" },
  matrix = { order = events.ORDERS, queues = { 1, 3 } },
  run = function(t, p)
    if t:has("simulator") then
      t:simulator():set({ completion = "chosen" })
    end
    local pool, queues, threads = t:event_pool(), {}, {}
    for index = 1, p.queues do
      queues[index] = pool:queue({ order = p.order })
    end
    local rounds, batch = t:size({ quick = 20, nightly = 250 }), 50
    for index, use in ipairs({ "none", "released", "chained", "chained" }) do
      threads[index] = t:spawn(function()
        for _ = 1, rounds do
          local event <close> = queues[math.random(#queues)]:launch()
          queues[math.random(#queues)]:send({ count = batch - 1, after = { event }, events = use })
          if math.random(4) == 1 then
            event:wait()
          end
        end
      end)
    end
    join_all(threads)
    for _, queue in ipairs(queues) do
      queue:finish()
    end
    if t:has("simulator") and t:simulator():counts().submitted <= 65536 then
      t:equal(events.kernels_run(t), #threads * rounds * batch, "kernels run")
    end
  end,
})

pp.scenario("a finish says nothing of a command that is launched meanwhile", {
  covers = { "event.concurrent", "event.pending" },
  tags = { "concurrency" },
  needs = { "simulator" },
  explore = 150,
  run = function(t)
    local queue, finished = events.warm_queue(t:event_pool()), t:gate()
    queue:send({ events = "released" })
    local finisher = t:spawn(function()
      queue:finish()
      finished:open()
    end)
    local hold <close>, checked, releasing = t:simulator():hold_next(), t:gate(), t:gate()
    local launcher = t:spawn(function()
      local stalled <close> = queue:launch()
      finished:wait()
      t:check(not stalled:complete() or releasing:is_open(),
        "an event is complete though its command cannot have run")
      checked:open()
    end)
    -- The time runs out where the finish waits for the held command, as it may.
    checked:wait(0.02)
    releasing:open()
    hold:release()
    launcher:join()
    finisher:join()
  end,
})

-- The paths that recover from an error touch what all queues share, and are the least travelled.
pp.scenario("threads meet a refusal at once", {
  covers = { "event.concurrent", "event.failure" },
  tags = { "concurrency" },
  needs = { "simulator" },
  matrix = { call = { "create_stream", "create_event", "launch", "synchronize", "query" } },
  explore = 20,
  run = function(t, p)
    events.lag(t, events.UNTIL_AWAITED)
    local pool <close> = t:event_pool()
    local shared = events.warm_queue(pool)
    shared:send({ count = 2, events = "released" })
    local function use(queue)
      local launched, event = t:try(queue.launch, queue)
      t:try(queue.send, queue, { events = "released" })
      if launched then
        t:try(event.complete, event)
        t:try(event.wait, event)
      end
      t:try(queue.finish, queue)
    end
    t:simulator():fail(p.call, { times = 3 })
    local newcomer = t:spawn(function()
      local made, own = t:try(pool.queue, pool, { profiling = t:has("event_pool.profiling") })
      use(made and own or shared)
    end)
    use(shared)
    newcomer:join()
    t:simulator():fail(p.call, { times = 0 })
    shared:launch():wait()
  end,
})

-- A pool may tidy up only once in so many launches, which shorter races never reach.
pp.scenario("a run of launches races with the use of another queue", {
  covers = { "event.concurrent" },
  tags = { "concurrency" },
  matrix = { events = { "none", "released" } },
  explore = 4,
  run = function(t, p)
    local pool = t:event_pool()
    local busy, other = events.warm_queue(pool), events.warm_queue(pool)
    local launcher = t:spawn(function()
      busy:send({ count = 33, events = p.events })
    end)
    local first <close> = other:launch()
    other:launch({ after = { first } }):close()
    other:finish()
    launcher:join()
  end,
})
