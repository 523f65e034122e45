-- Backlogs: what they cost while they last, and what they leave behind.
local events = require("lib.event_pool")
local pp = require("poolproof")

local release_orders = {
  oldest_first = function(position)
    return position
  end,
  newest_first = function(position, count)
    return count + 1 - position
  end,
  -- Leaves every slab in use until the end. The stride is a prime, so each position comes once.
  scattered = function(position, count)
    return position * 1000003 % count + 1
  end,
}

local function expect_bursts_given_back(t, queue, release_order)
  local burst = math.max(4000, 6 * events.slack(t))
  for _ = 1, 2 do
    local held = events.take(queue, burst)
    local slabs = t:live("event_pools")
    queue:finish()
    for position = 1, burst do
      held[release_order(position, burst)]:close()
    end
    queue:send({ count = 100, events = "released" })
    queue:finish()
    t:at_most(t:live("events"), burst // 4, "live driver events")
    t:at_most(t:live("event_pools"), slabs // 4 + 3, "live driver event pools")
  end
end

pp.scenario("a burst's events and slabs are given back", {
  covers = { "event.slabs.shrink" },
  tags = { "leak" },
  matrix = { release = { "oldest_first", "newest_first", "scattered" } },
  run = function(t, p)
    expect_bursts_given_back(t, t:event_pool():queue(), release_orders[p.release])
  end,
})

pp.scenario("a burst is given back on other kinds of queue", {
  covers = { "event.slabs.shrink" },
  tags = { "leak" },
  matrix = { queue = { "out_of_order", "profiling" } },
  run = function(t, p)
    t:need("event_pool." .. p.queue)
    local options = p.queue == "profiling" and { profiling = true } or { order = "out" }
    expect_bursts_given_back(t, t:event_pool():queue(options), release_orders.scattered)
  end,
})

pp.scenario("a stalled command does not hold back its queue's other events", {
  covers = { "event.stalled" },
  tags = { "leak" },
  needs = { "simulator", "event_pool.out_of_order" },
  matrix = { lag = { 0, 8, 100 }, dependents = { 0, 40 } },
  run = function(t, p)
    local queue = events.warm_queue(t:event_pool(), { order = "out" })
    local hold <close>, stalled = events.stall(t, queue)
    queue:send({ count = p.dependents, after = { stalled } })
    stalled:close()
    events.lag(t, p.lag)
    queue:send({ count = 4 * events.turnover(t), events = "released" })
    local in_flight = t:simulator():counts().pending
    t:at_most(t:live("events"), in_flight + events.slack(t), "live driver events")
    hold:release()
  end,
})

pp.scenario("at the limit, events are reclaimed from behind stalled commands", {
  covers = { "event.stalled", "event.exhaustion" },
  tags = { "leak" },
  needs = { "simulator", "event_pool.out_of_order" },
  -- On CUDA, whatever shares a stream with a stalled command is stalled too.
  matrix = { api = { "level-zero" } },
  run = function(t)
    t:simulator():set({ max_events = 64 })
    local queue = events.warm_queue(t:event_pool(), { order = "out" })
    local _ <close>, stalled = events.stall(t, queue)
    queue:send({ count = 56, after = { stalled } })
    queue:send({ count = 200, events = "released" })
  end,
})

pp.scenario("a stalled queue does not hold back another's events", {
  covers = { "event.stalled" },
  tags = { "leak" },
  needs = { "simulator" },
  matrix = { order = events.ORDERS },
  run = function(t, p)
    local pool = t:event_pool()
    local slow, fast = events.warm_queue(pool), events.warm_queue(pool, { order = p.order })
    local hold <close> = t:simulator():hold_next()
    slow:send({ count = 50, events = "released" })
    fast:send({ count = 4 * events.turnover(t), events = "released" })
    t:at_most(t:peak("events"), 50 + 2 * events.slack(t), "live driver events")
    hold:release()
  end,
})

pp.scenario("a launch costs the same behind a long backlog", {
  covers = { "event.cost" },
  tags = { "leak" },
  needs = { "simulator" },
  matrix = { order = events.ORDERS, events = { "none", "dependent", "released" } },
  run = function(t, p)
    events.lag(t, events.UNTIL_AWAITED)
    local simulator = t:simulator()
    local send = events.load(t:event_pool():queue({ order = p.order }), "kernel", p.events)
    local function dearest(count)
      local most = 0
      for _ = 1, count do
        local before = simulator:calls()
        send(1)
        most = math.max(most, simulator:calls() - before)
      end
      return most
    end
    local window = events.slab_window(t)
    local early = dearest(window)
    local late = dearest(math.max(6 * window, t:size({ quick = 4200, nightly = 40000 })))
    t:at_most(late, 2 * early + 64, "driver calls in one launch")
  end,
})

pp.scenario("a burst whose events were released before it ended is given back", {
  covers = { "event.slabs.shrink" },
  tags = { "leak" },
  needs = { "simulator" },
  run = function(t)
    events.lag(t, events.UNTIL_AWAITED)
    local queue, burst = t:event_pool():queue(), math.max(4000, 6 * events.slack(t))
    for _, use in ipairs({ "released", "chained" }) do
      queue:send({ count = burst, events = use })
      queue:finish()
      queue:send({ count = 100, events = "released" })
      queue:finish()
      t:at_most(t:live("events"), burst // 4, "live driver events")
    end
  end,
})

pp.scenario("a stalled command hides no earlier events, in whatever order they are released", {
  covers = { "event.stalled" },
  tags = { "leak" },
  needs = { "simulator" },
  matrix = { order = events.ORDERS },
  run = function(t, p)
    local pool, count = t:event_pool(), events.turnover(t)
    for _, release in ipairs({ "newest_first", "scattered" }) do
      local queue <close> = events.warm_queue(pool, { order = p.order })
      events.lag(t, events.UNTIL_AWAITED)
      local held = events.take(queue, count)
      local _ <close> = events.stalls.independent(t, queue, 1)[1]
      for position = 1, count do
        held[release_orders[release](position, count)]:close()
      end
      events.lag(t, 0)
      events.release(events.take(queue, count))
      t:at_most(t:peak("events"), count + 1 + events.slack(t), "live driver events")
    end
  end,
})
