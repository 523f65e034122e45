-- The driver has room for only so many events.
local events = require("lib.event_pool")
local pp = require("poolproof")

-- Fills the driver with the events of a backlog that then ends, and needs them again.
local function reuse_a_backlog(t, from, to, profiling)
  events.lag(t, events.UNTIL_AWAITED)
  local room = events.left_by(t, 60, function() from:send({ count = 60, events = "released" }) end)
  t:simulator():set({ completion = 0, max_events = t:live("events") })
  events.check_distinct(t, events.take(to, room // events.per_command(profiling)))
end

pp.scenario("launches go on with room for 64 events", {
  covers = { "event.exhaustion" },
  tags = { "leak" },
  needs = { "simulator" },
  matrix = { order = events.ORDERS, events = events.USES },
  run = function(t, p)
    t:simulator():set({ completion = 8, max_events = 64 })
    local queue = t:event_pool():queue({ order = p.order })
    local count = t:size({ quick = 3000, nightly = 60000 })
    local send = events.load(queue, "kernel", p.events)
    queue:finish()
    local before = events.kernels_run(t)
    send(count)
    queue:finish()
    t:equal(events.kernels_run(t) - before, count, "kernels run")
  end,
})

pp.scenario("a backlog that has ended is reclaimed at the limit", {
  covers = { "event.exhaustion" },
  tags = { "leak" },
  needs = { "simulator" },
  matrix = { order = events.ORDERS },
  run = function(t, p)
    local queue = t:event_pool():queue({ order = p.order })
    reuse_a_backlog(t, queue, queue)
  end,
})

pp.scenario("with all events in flight a launch waits or fails, and later works", {
  covers = { "event.exhaustion" },
  tags = { "leak" },
  needs = { "simulator" },
  matrix = { order = events.ORDERS, events = { "dependent", "released", "chained" } },
  run = function(t, p)
    t:simulator():set({ completion = events.UNTIL_AWAITED, max_events = 64 })
    local queue = t:event_pool():queue({ order = p.order })
    local send = events.load(queue, "kernel", p.events)
    for _ = 1, 3 do
      t:try(send, 200)
      queue:finish()
      t:equal(t:simulator():counts().pending, 0, "commands pending after finish")
      send(20)
    end
  end,
})

pp.scenario("with all events held a launch waits or fails, and later works", {
  covers = { "event.exhaustion" },
  tags = { "concurrency" },
  needs = { "simulator" },
  matrix = { limit = { "max_events", "max_event_pools" } },
  run = function(t, p)
    local queue = t:event_pool():queue()
    local held = events.take(queue, 40)
    local resource = p.limit == "max_events" and "events" or "event_pools"
    t:simulator():set({ [p.limit] = t:live(resource) })
    local attempts, stopped = events.turnover(t), t:gate()
    local greedy = t:spawn(function()
      local taken = {}
      repeat
        local launched, event = t:try(queue.launch, queue)
        taken[#taken + 1] = launched and event or nil
      until not launched or #taken == attempts or stopped:is_open()
      stopped:open()
      return taken
    end)
    -- The time runs out only for a backend that waits, which nothing else reveals.
    stopped:wait(0.5)
    stopped:open()
    for _, event in ipairs(held) do
      event:wait()
      event:close()
    end
    local taken = greedy:join()
    queue:finish()
    events.check_distinct(t, table.move(events.take(queue, 20), 1, 20, #taken + 1, taken))
  end,
})

pp.scenario("threads share the last few events", {
  covers = { "event.exhaustion", "event.concurrent" },
  tags = { "concurrency" },
  needs = { "simulator" },
  explore = 150,
  run = function(t)
    local queue = t:event_pool():queue()
    events.release(events.take(queue, 2))
    t:simulator():set({ completion = events.UNTIL_AWAITED, max_events = t:live("events") })
    local count = t:size({ quick = 500, controlled = 3 })
    local function work()
      t:try(queue.send, queue, { count = count, events = "released" })
    end
    local other = t:spawn(work)
    work()
    other:join()
    queue:finish()
    queue:launch():wait()
  end,
})

pp.scenario("an idle queue's ended backlog is reclaimed at the limit", {
  covers = { "event.exhaustion" },
  tags = { "leak" },
  needs = { "simulator" },
  matrix = { order = events.ORDERS },
  run = function(t, p)
    local pool = t:event_pool()
    reuse_a_backlog(t, events.warm_queue(pool, { order = p.order }), events.warm_queue(pool))
  end,
})

pp.scenario("at the limit, ended events of one kind make room for another", {
  covers = { "event.exhaustion" },
  tags = { "leak" },
  needs = { "simulator", "event_pool.profiling" },
  matrix = { wanted = { "plain", "profiling" } },
  run = function(t, p)
    local pool, profiling = t:event_pool(), p.wanted == "profiling"
    local from = events.warm_queue(pool, { profiling = not profiling })
    reuse_a_backlog(t, from, events.warm_queue(pool, { profiling = profiling }), profiling)
  end,
})

pp.scenario("at the limit, an ended backlog is found among many stalled queues", {
  covers = { "event.stalled", "event.exhaustion" },
  tags = { "leak" },
  needs = { "simulator" },
  matrix = { backlog = { "profiling", "behind_a_chain" } },
  run = function(t, p)
    local pool, holds, chain = t:event_pool(), {}, {}
    local options = { profiling = p.backlog == "profiling" and t:has("event_pool.profiling") }
    local pair = { events.warm_queue(pool, options), events.warm_queue(pool, options) }
    local to = events.warm_queue(pool)
    -- More than a pool is likely to look at while the driver still has room.
    for index = 1, 24 do
      holds[index] = events.stalls.independent(t, events.warm_queue(pool), 1)[1]
    end
    events.lag(t, events.UNTIL_AWAITED)
    -- These stay held, so a pool that learns of their end has gained nothing yet.
    for link = 1, p.backlog == "behind_a_chain" and 20 or 0 do
      chain[link] = pair[link % 2 + 1]:launch({ after = { chain[link - 1] } })
    end
    reuse_a_backlog(t, pair[1], to)
    events.release(holds)
  end,
})

pp.scenario("at the limit, events are reclaimed among stalled commands that others have passed", {
  covers = { "event.stalled", "event.exhaustion" },
  tags = { "leak" },
  needs = { "simulator", "event_pool.out_of_order" },
  -- On CUDA, whatever shares a stream with a stalled command is stalled too.
  matrix = { api = { "level-zero" } },
  run = function(t)
    local simulator, queue = t:simulator(), events.warm_queue(t:event_pool(), { order = "out" })
    local lasting, brief, room = {}, {}, 0
    for group = 1, 6 do
      lasting[group] = events.stalls.independent(t, queue, 50)
      room = room + events.left_by(t, 4, function()
        brief[group] = events.stalls.independent(t, queue, 4)
      end)
    end
    queue:send({ count = 20, events = "released" })
    simulator:set({ max_events = t:live("events") })
    -- Where a queue is a few ordered lists, a command behind a stalled one does not end.
    local pending = simulator:counts().pending
    for _, holds in ipairs(brief) do
      events.release(holds)
    end
    local ended = pending - simulator:counts().pending
    events.check_distinct(t, events.take(queue, math.min(room, ended // 2)))
    for _, holds in ipairs(lasting) do
      events.release(holds)
    end
  end,
})
