-- The event pool model's operations that take many calls to judge: what a load leaves alive, what
-- a launch costs, and what age does.
local calls = require("lib.event_calls")
local draws = require("lib.event_draws")
local events = require("lib.event_pool")

---@type table<string, pp.OperationFields>
local loads = {}

local function draw_load(d, arguments, kinds)
  arguments.kind, arguments.events = draws.kind(d, kinds), draws.use(d)
  arguments.dependent = arguments.kind == "wait" or d:chance(0.4) or nil
  return arguments
end

-- Returns the load's command. Its wait list is an event that has ended, and closes with it.
local function command_of(t, w, queue, a)
  local awaited = a.dependent and calls.launch(t, w, queue, {})
  if awaited then
    calls.await(t, w, "wait", queue, awaited)
  end
  return setmetatable({ kind = a.kind, events = a.events, after = awaited and { { awaited } } }, {
    __close = function()
      if awaited then
        calls.release(t, w, awaited)
      end
    end,
  })
end

-- Sends enough to fill any slack. What is neither in flight nor within `allowed` is a leak.
local function check_bounded(t, w, queue, command, allowed, in_flight)
  for _ = 1, 4 do
    calls.send(t, w, queue, command, allowed.slack + allowed.lag + 20)
    local most = allowed.before + in_flight() + allowed.slack + 2
    t:at_most(t:live("events"), most, "live driver events")
  end
end

-- With no finish and no event kept, the driver's events stay within the lag and the slack.
loads.load = {
  clause = "event.bounded", weight = 10,
  draw = function(d)
    return draw_load(d, { queue = draws.queue(d), lag = d:count(0, d.fuel // 2) })
  end,
  run = function(t, a, w)
    local _ <close> = calls.lagging(w, 0)
    local command <close> = command_of(t, w, a.queue, a)
    local allowed = { before = t:live("events"), slack = events.slack(t), lag = a.lag }
    events.lag(t, a.lag)
    check_bounded(t, w, a.queue, command, allowed, function()
      return a.lag * events.per_command(a.queue.profiling)
    end)
  end,
}

-- The same holds beside commands that never end, on another queue or out of order on the same.
loads.load_beside_stall = {
  clause = "event.stalled", weight = 4,
  draw = function(d)
    local slow = draws.queue(d)
    local queue = draws.queue(d, function(other) return other ~= slow or other.order == "out" end)
    local arguments = { slow = slow, queue = queue, lag = d:count(0, 300) }
    local unit = math.max(draws.slack(d), 64)
    arguments.stall = d:pick(events.STALLS)
    arguments.stalled = d:chance(0.4) and 12 * unit or d:count(1, 2 * unit)
    return draw_load(d, arguments, { "fill" })
  end,
  run = function(t, a, w)
    local _ <close> = calls.lagging(w, 0)
    local command <close> = command_of(t, w, a.queue, a)
    local allowed = { before = t:live("events"), slack = events.slack(t), lag = a.lag }
    local holds = events.stalls[a.stall](t, a.slow.handle, a.stalled)
    allowed.slack = allowed.slack * (a.slow.id == a.queue.id and 1 or 2)
    events.lag(t, a.lag)
    check_bounded(t, w, a.queue, command, allowed, function()
      local profiling = a.queue.profiling or a.slow.profiling
      return w.simulator:counts().pending * events.per_command(profiling)
    end)
    events.release(holds)
  end,
}

-- Events come back though the threads that launched them, or released them, have exited.
loads.passing_threads = {
  clause = "event.bounded", weight = 2,
  draw = function(d)
    return { queue = draws.queue(d), threads = d:pick({ "launch", "release" }) }
  end,
  run = function(t, a, w)
    local before, batch = t:live("events"), events.slack(t) // 4 + 1
    for _ = 1, 12 do
      local held = a.threads == "launch" and t:spawn(events.take, a.queue.handle, batch):join()
        or events.take(a.queue.handle, batch)
      calls.await(t, w, "finish", a.queue)
      if a.threads == "release" then
        t:spawn(events.release, held):join()
      else
        events.release(held)
      end
    end
    t:at_most(t:live("events"), before + batch + events.slack(t), "live driver events")
  end,
}

-- So many stretches of work in a row, each with a new peak, are no warming up. A stretch is at
-- least a slack of launches, and every queue in reach may have a slack or two to fill.
local STRETCHES = 24
local GROWTH = {
  { resource = "events", clause = "event.bounded" },
  { resource = "event_pools", clause = "event.slabs" },
  { resource = "streams", clause = "event.teardown" },
  { resource = "bytes", clause = "event.slabs" },
}

-- Any steps that give back what they take reach a plateau when they are repeated.
loads.steadily = {
  clause = "event.slabs", weight = 6,
  draw = function(d)
    draws.queue(d)
    local steps = d:steps({ runs = 64, size = 3, fuel = 5, steady = true })
    d:require(steps)
    return { lag = d:count(0, 9), steps = steps }
  end,
  run = function(t, a, w)
    local _ <close> = calls.lagging(w, 0)
    events.lag(t, a.lag)
    local growing, peaks = {}, {}
    for _, growth in ipairs(GROWTH) do
      growing[growth] = (growth.resource ~= "bytes" or t:has("heap_ledger")) and -1 or nil
    end
    a.steps()
    w.unlogged:set(1)
    for _ = 1, STRETCHES do
      for _ = 1, math.max(events.slack(t), 64) do
        a.steps()
        for growth in pairs(growing) do
          peaks[growth] = math.max(peaks[growth] or 0, t:live(growth.resource))
        end
      end
      for growth, peak in pairs(growing) do
        growing[growth] = peaks[growth] > peak and peaks[growth] or nil
      end
      if not next(growing) then
        w.unlogged:set(0)
        return
      end
    end
    local growth = assert(next(growing))
    local text = "live %s rose in each of %d stretches of the same work, to %d"
    t:clause(growth.clause):fail(text:format(growth.resource, STRETCHES, peaks[growth]))
  end,
}

-- A pool that has seen a load come back may keep events for it, so these are judged on a new one.
local function new_pool(t, w)
  return calls.pool(t, w, 1).handle
end

-- Steps of any sizes, repeated, soon have all the events that they need.
loads.steps = {
  clause = "event.reuse", weight = 3,
  draw = function(d)
    local a = { lag = d:pick({ 0, 8, events.UNTIL_AWAITED }) }
    for index = 1, d:count(1, 4) do
      a[index] = { held = d:count(0, 400), sent = d:count(0, 400), events = draws.use(d),
        finish = index == 1 or d:chance(0.7) or nil }
    end
    return draws.queue_options(d, a)
  end,
  run = function(t, a, w)
    local _ <close> = calls.lagging(w, a.lag)
    local pool <close> = new_pool(t, w)
    local queue = pool:queue({ order = a.order, profiling = a.profiling })
    local most_rounds, clean_rounds = 16, 0
    for _ = 1, most_rounds do
      local before = events.creations(t)
      for _, step in ipairs(a) do
        local held = events.take(queue, step.held)
        queue:send({ count = step.sent, events = step.events })
        if step.finish then
          queue:finish()
        end
        events.release(held)
      end
      clean_rounds = events.creations(t) == before and clean_rounds + 1 or 0
      if clean_rounds == 3 then
        return
      end
    end
    t:fail(("the same steps still create driver events after %d rounds"):format(most_rounds))
  end,
}

-- Most of what a burst took is given back, in whatever order its events are released.
loads.burst = {
  clause = "event.slabs.shrink", weight = 3,
  draw = function(d)
    -- No stride has a factor in common with the count, so each position comes once.
    return draws.queue_options(d, { stride = d:pick({ 1, -1, 1000003 }) })
  end,
  run = function(t, a, w)
    local pool <close> = new_pool(t, w)
    local queue = calls.queue(t, w, pool, a)
    local before, pools_before = t:live("events"), t:live("event_pools")
    local count = math.max(8 * events.slack(t), 1024)
    local held = events.take(queue.handle, count)
    local pools = math.max(t:live("event_pools") - pools_before, 0)
    calls.await(t, w, "finish", queue)
    events.check_distinct(t, w.inspects and held or {})
    for position = 1, count do
      held[position * a.stride % count + 1]:close()
    end
    calls.send(t, w, queue, { events = "released" }, 100)
    calls.await(t, w, "finish", queue)
    t:at_most(t:live("events"), before + count // 2, "live driver events")
    t:at_most(t:live("event_pools"), pools_before + pools // 2 + 3, "live driver event pools")
  end,
}

-- So it is under a steady load of up to a third of its size. A pool may keep the events of a load
-- that has come back, but not once that has stayed away for many times as long as ever before.
loads.lighter_load = {
  clause = "event.slabs.shrink", weight = 3,
  draw = function(d)
    local third = 3 * math.max(draws.slack(d), 64)
    local a = { heavy = 3 * third, rounds = d:pick({ 1, 1, 3, 6 }), held = d:chance(0.5) or nil }
    a.between = a.rounds > 1 and d:count(0, 20) or nil
    a.lighter = a.between and 20 or d:chance(0.5) and third or d:count(20, third)
    return draws.queue_options(d, a)
  end,
  run = function(t, a, w)
    local _ <close> = calls.lagging(w, events.UNTIL_AWAITED)
    local pool <close> = new_pool(t, w)
    local queue = pool:queue({ order = a.order, profiling = a.profiling })
    local before = t:live("events")
    for _ = 1, a.rounds do
      events.step(queue, a.heavy)
      events.step(queue, a.between or 0)
    end
    for _ = 1, (a.between and 20 or 7) * a.heavy // a.lighter do
      if a.held then
        events.step(queue, a.lighter)
      else
        queue:send({ count = a.lighter, events = "released" })
        queue:finish()
      end
    end
    t:at_most(t:live("events"), before + a.lighter + a.heavy // 3, "live driver events")
  end,
}

-- A launch behind a long backlog makes no more driver calls than one behind a short one.
loads.backlog = {
  clause = "event.cost", weight = 2,
  draw = function(d)
    return draw_load(d, draws.queue_options(d, {}), { "fill" })
  end,
  run = function(t, a, w)
    local _ <close> = calls.lagging(w, events.UNTIL_AWAITED)
    local pool <close> = t:event_pool()
    local queue = pool:queue({ order = a.order, profiling = a.profiling })
    local awaited <close> = a.dependent and queue:launch() or nil
    local command = { kind = a.kind, events = a.events, after = { awaited } }
    local function dearest(count)
      local most, before = 0, w.simulator:calls()
      for _ = 1, count do
        queue:send(command)
        local after = w.simulator:calls()
        most, before = math.max(most, after - before), after
      end
      return most
    end
    local window = events.slab_window(t)
    local early = dearest(window)
    t:at_most(dearest(6 * window), 2 * early + 64, "driver calls in one launch")
  end,
}

-- Pools come and go, so that the leak check meets a rare leak. A slow backend gets fewer.
loads.churn = {
  clause = "event.teardown", weight = 1.2,
  draw = function(d) return draws.queue_options(d, { events = draws.use(d) }) end,
  run = function(t, a)
    local deadline, budget = t:now() + 2, os.clock() + 0.08
    for _ = 1, 1024 do
      local pool <close> = t:event_pool()
      local queue = pool:queue({ order = a.order, profiling = a.profiling })
      local event <close> = queue:launch()
      queue:send({ after = { event }, events = a.events })
      if t:now() > deadline or os.clock() > budget then
        return
      end
    end
  end,
}

-- Events keep their states as a new pool's count of commands passes a power of two.
loads.age = {
  clause = "event.fresh", weight = 1.5,
  draw = function(d)
    local bits = d:pick({ 16, 8, 12, 15, d.nightly and 20 or 16 })
    return draws.queue_options(d, { commands = 1 << bits })
  end,
  run = function(t, a, w)
    local _ <close> = calls.lagging(w, 0)
    local pool <close> = calls.pool(t, w, 1).handle
    local queue = calls.queue(t, w, pool, a)
    calls.send(t, w, queue, { events = "released" }, a.commands - 9)
    local held = { calls.launch(t, w, queue, {}) }
    calls.await(t, w, "finish", queue)
    events.lag(t, events.UNTIL_AWAITED)
    for position = 2, 17 do
      held[position] = calls.launch(t, w, queue, {})
    end
    for _, by in ipairs({ "wait", "finish", "wait" }) do
      for _, event in ipairs(held) do
        calls.query(t, w, event)
      end
      calls.await(t, w, by, queue, held[13])
    end
    for _, event in ipairs(held) do
      calls.release(t, w, event)
    end
  end,
}

for _, operation in pairs(loads) do
  operation.when = draws.undisturbed
end

return loads
