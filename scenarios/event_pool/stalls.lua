-- Thousands of commands are stalled, and others end around them. A pool that looks at a few events
-- in each launch must still find those before it makes more.
local events = require("lib.event_pool")
local pp = require("poolproof")

local function backlog(t)
  return t:size({ quick = 3000, nightly = 9000 })
end

local function pending(t)
  return t:simulator():counts().pending
end

local function expect_within_slack(t, most_needed)
  t:at_most(t:peak("events"), most_needed + 2 + events.slack(t), "live driver events")
end

pp.scenario("a long stalled backlog does not hold back later events", {
  covers = { "event.stalled" },
  tags = { "leak" },
  needs = { "simulator", "event_pool.out_of_order" },
  matrix = { stall = events.STALLS, lag = { 0, 300 } },
  run = function(t, p)
    local queue = events.warm_queue(t:event_pool(), { order = "out" })
    local holds = events.stalls[p.stall](t, queue, backlog(t))
    events.lag(t, p.lag)
    queue:send({ count = 4 * events.turnover(t), events = "released" })
    expect_within_slack(t, pending(t))
    events.release(holds)
  end,
})

pp.scenario("commands that end among stalled ones serve the next launches", {
  covers = { "event.stalled" },
  tags = { "leak" },
  needs = { "simulator", "event_pool.out_of_order" },
  -- On CUDA, whatever shares a stream with a stalled command is stalled too.
  matrix = { api = { "level-zero" }, stall = events.STALLS, overtaken = { false, true } },
  run = function(t, p)
    local queue = events.warm_queue(t:event_pool(), { order = "out" })
    local groups, size = {}, 4 * events.slack(t)
    for index, count in ipairs({ backlog(t) // 2, size, backlog(t) // 2 }) do
      groups[index] = events.stalls[p.stall](t, queue, count)
    end
    queue:send({ count = p.overtaken and 50 or 0, events = "released" })
    local most_needed = pending(t)
    events.release(groups[2])
    groups[2] = events.stalls[p.stall](t, queue, size)
    expect_within_slack(t, most_needed)
    -- What is not needed again goes back to the driver, though most commands are still stalled.
    events.release(groups[2])
    queue:send({ count = 5 * most_needed, events = "released" })
    t:clause("event.slabs.shrink")
      :at_most(t:live("events"), pending(t) + 2 + events.slack(t), "live driver events")
    events.release(groups[1])
    events.release(groups[3])
  end,
})

pp.scenario("every other command waits for one that is stalled on another queue", {
  covers = { "event.stalled", "event.cost" },
  tags = { "leak" },
  needs = { "simulator", "event_pool.out_of_order" },
  matrix = { profiling = { false, true } },
  run = function(t, p)
    local simulator, pool = t:simulator(), t:event_pool()
    local queue = events.warm_queue(pool, { order = "out", profiling = p.profiling })
    local _ <close>, stalled = events.stall(t, events.warm_queue(pool))
    -- Those that end must outnumber the events that the stalled ones may have.
    local per_command = events.per_command(p.profiling)
    local function calls_for(rounds)
      local before = simulator:calls()
      for _ = 1, rounds do
        queue:send({ after = { stalled }, events = "released" })
        queue:send({ count = 2 * per_command - 1, events = "released" })
      end
      return simulator:calls() - before
    end
    local early = calls_for(300)
    calls_for(backlog(t))
    t:clause("event.cost"):at_most(calls_for(300), 2 * early, "driver calls in 300 rounds")
    -- Each queue has a slack.
    expect_within_slack(t, pending(t) * per_command + events.slack(t))
  end,
})

pp.scenario("held events that have ended hide no released ones behind them", {
  covers = { "event.bounded" },
  tags = { "leak" },
  needs = { "simulator" },
  matrix = { order = events.ORDERS },
  run = function(t, p)
    local queue = t:event_pool():queue({ order = p.order })
    events.lag(t, events.UNTIL_AWAITED)
    local held = events.take(queue, backlog(t))
    events.lag(t, 0)
    queue:send({ count = 2 * events.turnover(t), events = "released" })
    expect_within_slack(t, #held)
  end,
})
