-- A load that repeats itself, as a model's steps do, runs on the events that it has made already.
local events = require("lib.event_pool")
local pp = require("poolproof")

-- A pool cannot tell a steady load from a burst until it has seen the load come back.
local WARM_ROUNDS, COUNTED_ROUNDS = 5, 3

-- One round of each load. `other` is a second queue of the pool, which profiles if it can.
local rounds = {
  small = function(_, queue)
    for _ = 1, 20 do
      events.step(queue, 16)
    end
  end,
  large = function(_, queue)
    events.step(queue, 1000)
  end,
  huge = function(t, queue)
    queue:send({ count = t:size({ quick = 10000, nightly = 100000 }), events = "released" })
    queue:finish()
  end,
  uneven = function(_, queue)
    for _, count in ipairs({ 600, 10, 200, 1 }) do
      events.step(queue, count)
      queue:finish()
    end
  end,
  finished_in_parts = function(_, queue)
    local held = {}
    for _ = 1, 8 do
      table.move(events.take(queue, 60), 1, 60, #held + 1, held)
      queue:finish()
    end
    events.release(held)
  end,
  -- Most commands take no event, and nothing is ever finished.
  sparse = function(t, queue)
    events.lag(t, 0)
    local held = events.take(queue, 200)
    held[#held]:wait()
    events.release(held)
    queue:send({ count = 2000 })
  end,
  flowing = function(t, queue)
    events.lag(t, 200)
    for _, use in ipairs({ "released", "chained" }) do
      queue:send({ count = events.turnover(t), events = use })
    end
  end,
  two_queues = function(_, queue, other)
    local held = events.take(queue, 300)
    events.step(other, 400)
    other:send({ count = 5, after = { held[#held] } })
    other:finish()
    queue:finish()
    events.release(held)
  end,
}

pp.scenario("a warm load creates nothing", {
  covers = { "event.reuse" },
  tags = { "leak" },
  needs = { "simulator" },
  matrix = {
    order = events.ORDERS,
    load = { "small", "large", "huge", "uneven", "finished_in_parts", "sparse", "flowing",
      "two_queues" },
  },
  run = function(t, p)
    events.lag(t, events.UNTIL_AWAITED)
    local pool = t:event_pool()
    local queue = pool:queue({ order = p.order })
    local other = pool:queue({ order = p.order, profiling = t:has("event_pool.profiling") })
    local function creations_in(count)
      local before = events.creations(t)
      for _ = 1, count do
        rounds[p.load](t, queue, other)
      end
      return events.creations(t) - before
    end
    creations_in(WARM_ROUNDS)
    t:equal(creations_in(COUNTED_ROUNDS), 0, "driver events and event pools created once warm")
  end,
})

local function light_work(queue, finishes)
  for _ = 1, finishes do
    queue:send({ count = 20, events = "released" })
    queue:finish()
  end
end

pp.scenario("a steady load's events are given back when it has ended", {
  covers = { "event.slabs.shrink" },
  tags = { "leak" },
  matrix = { load = { "even", "uneven" } },
  run = function(t, p)
    local queue, size = t:event_pool():queue(), 6 * events.slack(t)
    for _ = 1, WARM_ROUNDS do
      events.step(queue, size)
      events.step(queue, p.load == "even" and size or 1)
    end
    -- Many times longer than the load ever stayed away.
    light_work(queue, size)
    t:at_most(t:live("events"), size // 3, "live driver events")
  end,
})

pp.scenario("a burst is given back under a steady load of a third of its size", {
  covers = { "event.slabs.shrink" },
  tags = { "leak" },
  needs = { "simulator" },
  matrix = { held = { false, true } },
  run = function(t, p)
    events.lag(t, events.UNTIL_AWAITED)
    local queue, size = t:event_pool():queue(), 3 * events.slack(t)
    events.step(queue, 3 * size)
    for _ = 1, 20 do
      if p.held then
        events.step(queue, size)
      else
        queue:send({ count = size, events = "released" })
        queue:finish()
      end
    end
    t:at_most(t:live("events"), 2 * size, "live driver events")
  end,
})

pp.scenario("an old pool gives a steady load's events back as a new one does", {
  covers = { "event.slabs.shrink" },
  tags = { "leak" },
  needs = { "simulator" },
  run = function(t)
    local queue, size = t:event_pool():queue(), math.max(600, 6 * events.slack(t))
    light_work(queue, size)
    for _ = 1, WARM_ROUNDS do
      events.step(queue, size)
      events.step(queue, 1)
    end
    light_work(queue, size)
    t:at_most(t:live("events"), size // 3, "live driver events")
  end,
})

pp.scenario("a load may come back while its events are being given back", {
  covers = { "event.pending", "event.unique" },
  tags = { "leak" },
  needs = { "simulator" },
  run = function(t)
    local queue, size = t:event_pool():queue(), 800
    for _ = 1, WARM_ROUNDS do
      events.step(queue, size)
      events.step(queue, 1)
    end
    local kept = t:live("events")
    for _ = 1, 2 * size do
      queue:send({ count = 10, events = "released" })
      if t:live("events") < kept then
        break
      end
    end
    local held = events.take(queue, size // 8)
    queue:finish()
    for _, event in ipairs(held) do
      t:check(event:complete(), "an event is incomplete after finish")
    end
    events.check_distinct(t, held)
  end,
})
