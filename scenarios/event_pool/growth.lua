-- A program that never synchronises must not run the driver out of events.
local events = require("lib.event_pool")
local pp = require("poolproof")

local LAG = 8

local function launches(t)
  return math.max(t:size({ quick = 3000, nightly = 200000 }), 6 * events.slack(t))
end

pp.scenario("events are reclaimed with no finish", {
  covers = { "event.bounded" },
  tags = { "leak" },
  matrix = { order = events.ORDERS, kind = events.KINDS, events = events.USES },
  run = function(t, p)
    local queue = t:event_pool():queue({ order = p.order })
    local load = { queue = queue, order = p.order, lag = LAG, count = launches(t) }
    events.send_lagging(t, load, events.load(queue, p.kind, p.events))
    local held = 2 -- the one in the wait list, and a chain's last
    t:at_most(t:peak("events"), LAG + held + events.slack(t), "live driver events")
  end,
})

pp.scenario("dependents of an event that nobody asks about are reclaimed", {
  covers = { "event.bounded" },
  tags = { "leak" },
  matrix = { order = events.ORDERS },
  run = function(t, p)
    local queue = t:event_pool():queue({ order = p.order })
    local load = { queue = queue, order = p.order, lag = LAG, count = launches(t) }
    local held = { queue:launch() }
    events.send_lagging(t, load, function(count)
      queue:send({ count = count, after = held, events = "released" })
    end)
    t:at_most(t:peak("events"), LAG + 2 + events.slack(t), "live driver events")
  end,
})

pp.scenario("the slack does not grow with the lag", {
  covers = { "event.bounded" },
  tags = { "leak" },
  matrix = { order = events.ORDERS, lag = { 0, 100, 1500 } },
  run = function(t, p)
    local queue = t:event_pool():queue({ order = p.order })
    local load = { queue = queue, order = p.order, lag = p.lag, count = launches(t) + 4 * p.lag }
    events.send_lagging(t, load, events.load(queue, "kernel", "released"))
    t:at_most(t:peak("events"), p.lag + 1 + events.slack(t), "live driver events")
  end,
})

for _, profiling in ipairs({ false, true }) do
  local backlog_of = profiling and "a timed backlog" or "a backlog"
  pp.scenario(backlog_of .. " is reclaimed by the launches that follow it", {
    covers = { "event.bounded" },
    tags = { "leak" },
    needs = { "simulator" },
    matrix = { order = events.ORDERS, events = { "none", "released" } },
    run = function(t, p)
      local queue = t:event_pool():queue({ order = p.order, profiling = profiling })
      local backlog, slack = events.turnover(t), events.slack(t)
      events.lag(t, backlog)
      queue:send({ count = backlog, events = "released" })
      events.lag(t, 0)
      queue:send({ count = 4 * backlog, events = p.events })
      local in_flight = (backlog + 1) * events.per_command(profiling)
      -- Keeping the backlog's events for reuse breaks only the clause on shrinking.
      t:at_most(t:peak("events"), in_flight + slack, "live driver events")
      t:clause("event.slabs.shrink"):at_most(t:live("events"), slack, "live driver events")
    end,
  })
end

pp.scenario("waiting for one event now and then is enough", {
  covers = { "event.bounded" },
  tags = { "leak" },
  matrix = { order = events.ORDERS, events = events.USES, profiling = { false, true } },
  run = function(t, p)
    local queue = t:event_pool():queue({ order = p.order, profiling = p.profiling })
    local batch, send = 50, events.load(queue, "kernel", p.events)
    -- Work in flight is then known on hardware too: at most a batch.
    for _ = 1, launches(t) // batch do
      send(batch)
      local last <close> = queue:launch({ kind = p.order == "out" and "barrier" or "kernel" })
      last:wait()
    end
    local in_flight = (batch + 2) * events.per_command(p.profiling)
    t:at_most(t:peak("events"), in_flight + events.slack(t), "live driver events")
  end,
})

pp.scenario("events come back however their end was learnt", {
  covers = { "event.bounded" },
  tags = { "leak" },
  matrix = { learnt_by = { "query", "wait", "finish" } },
  run = function(t, p)
    local queue = t:event_pool():queue()
    for _ = 1, 2 * events.turnover(t) do
      local event <close> = queue:launch()
      if p.learnt_by == "query" then
        repeat until event:complete()
      elseif p.learnt_by == "wait" then
        event:wait()
      else
        queue:finish()
      end
      t:check(event:complete(), "an event is incomplete after a " .. p.learnt_by)
    end
    t:at_most(t:peak("events"), 1 + events.slack(t), "live driver events")
  end,
})

pp.scenario("events that were waited for across queues come back", {
  covers = { "event.bounded" },
  tags = { "leak" },
  matrix = { kind = { "kernel", "wait" }, signalled = { false, true } },
  run = function(t, p)
    local pool = t:event_pool()
    local producer, consumer = pool:queue(), pool:queue()
    local load = { queue = consumer, order = "in", lag = LAG, count = 3 * events.turnover(t) }
    events.send_lagging(t, load, function(count)
      for _ = 1, count do
        local first <close> = producer:launch()
        local second <close> = producer:launch()
        if p.signalled then
          second:wait()
        end
        consumer:send({ kind = p.kind, after = { first, second, first } })
      end
    end)
    -- Each queue has a slack, and each event in the consumer's may keep two of the producer's.
    t:at_most(t:peak("events"), 3 * LAG + 4 * events.slack(t), "live driver events")
  end,
})

for _, resource in ipairs({ "event_pools", "bytes" }) do
  pp.scenario(resource .. " plateau under a steady load", {
    covers = { "event.slabs" },
    tags = { "leak" },
    needs = resource == "bytes" and { "heap_ledger" } or {},
    matrix = { order = events.ORDERS, events = events.USES },
    run = function(t, p)
      events.lag(t, LAG)
      local queue = t:event_pool():queue({ order = p.order })
      local send, paced = events.load(queue, "kernel", p.events), not t:has("simulator")
      t:plateau(resource, launches(t), function(count)
        for _ = 1, count // 100 do
          send(100)
          -- Nothing else keeps the host from running ever further ahead of real hardware.
          if paced then
            queue:finish()
          end
        end
      end, resource == "bytes" and 16384 or 1)
    end,
  })
end

pp.scenario("every device reuses its events", {
  covers = { "event.slabs" },
  tags = { "leak" },
  needs = { "event_pool.devices" },
  matrix = { events = { "none", "dependent", "released" } },
  run = function(t, p)
    if t:driver():devices() < 2 then
      t:skip("needs 2 devices")
    end
    local pool = t:event_pool({ devices = 2 })
    local queues = { pool:queue({ device = 0 }), pool:queue({ device = 1 }) }
    local loads = {}
    for index, queue in ipairs(queues) do
      loads[index] = events.load(queue, "kernel", p.events)
    end
    t:plateau("events", events.turnover(t), function(count)
      for index, queue in ipairs(queues) do
        loads[index](count)
        queue:finish()
      end
    end, events.slack(t))
  end,
})

pp.scenario("events come back whichever thread launched or released them", {
  covers = { "event.bounded" },
  tags = { "concurrency", "leak" },
  matrix = { passing = { "launchers", "releasers" } },
  run = function(t, p)
    local queue, batch = t:event_pool():queue(), 20
    for _ = 1, 2 * events.turnover(t) // batch do
      local held = p.passing == "launchers" and t:spawn(events.take, queue, batch):join()
        or events.take(queue, batch)
      queue:finish()
      if p.passing == "releasers" then
        t:spawn(events.release, held):join()
      else
        events.release(held)
      end
    end
    t:at_most(t:peak("events"), batch + events.slack(t), "live driver events")
  end,
})

pp.scenario("events come back from mixed commands with long wait lists", {
  covers = { "event.bounded" },
  tags = { "leak" },
  matrix = { order = events.ORDERS },
  run = function(t, p)
    local queue, longest = t:event_pool():queue({ order = p.order }), 20
    events.lag(t, LAG)
    -- So many rounds that one event lost in each would show.
    for round = 1, events.turnover(t) do
      local after = events.take(queue, round % 8 == 0 and longest or 1)
      for _, kind in ipairs(events.KINDS) do
        if kind == "kernel" or t:has("event_pool." .. kind) then
          local waits = (kind == "wait" or math.random(2) == 1) and after or nil
          local output = math.random(2) == 1 and "released" or "none"
          queue:send({ kind = kind, after = waits, events = output })
        end
      end
      events.release(after)
      queue:finish()
    end
    t:at_most(t:peak("events"), longest + #events.KINDS + events.slack(t), "live driver events")
  end,
})

pp.scenario("held events do not keep the released ones that they waited for", {
  covers = { "event.bounded" },
  tags = { "leak" },
  needs = { "simulator" },
  matrix = { order = events.ORDERS },
  run = function(t, p)
    local queue, inputs, held = t:event_pool():queue({ order = p.order }), 8, {}
    events.lag(t, LAG)
    for round = 1, events.turnover(t) // 2 do
      local after = events.take(queue, inputs)
      held[round] = queue:launch({ after = after })
      events.release(after)
    end
    -- Each command in flight may keep its wait list.
    local needed = #held + (LAG + 1) * (inputs + 1)
    t:at_most(t:peak("events"), needed + events.slack(t), "live driver events")
  end,
})
