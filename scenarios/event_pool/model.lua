-- Programs over pools, queues and events. Every call is logged, and when a program ends the log is
-- judged for order, waits, finishes and ownership: see lib/event_history.lua. The driver and the
-- leak check judge the rest.
--
-- Steps learn where they stand from these fields of `d`:
--   stalled    they may not wait: a command is held, or a capture is under way
--   troubled   the driver may refuse a call
--   room       the driver is at its limit, with this many events to be reclaimed
--   steady     they are being repeated, to see what grows
local calls = require("lib.event_calls")
local draws = require("lib.event_draws")
local event_history = require("lib.event_history")
local events = require("lib.event_pool")
local loads = require("lib.event_loads")
local pp = require("poolproof")
local surroundings = require("lib.event_surroundings")
local troubles = require("lib.event_troubles")

---@type table<string, pp.OperationFields>
local operations = {}

local function may_wait(d)
  return not d.stalled
end

-- With every event held, a backend at the limit may wait for ever.
local function may_hold(d)
  return not d.room or d.room >= draws.ROOM_TO_HOLD and d.runs <= 2
end

local function chosen(a)
  return a.events[#a.events - (a.back or 0)]
end

local function release_all(t, w, held)
  for _, event in ipairs(held) do
    calls.release(t, w, event)
  end
end

operations.pool = {
  makes = "pool", clause = "event.teardown", weight = 0.2,
  when = function(d)
    -- A real device takes a good part of a second to open.
    return may_wait(d) and not d.room and d.runs <= (d:has("simulator") and 64 or 2)
  end,
  draw = function(d)
    local several = d:chance(d:has("event_pool.devices") and 0.3 or 0)
    return { devices = several and d:count(2, math.max(d.setup.devices or 2, 2)) or nil }
  end,
  run = function(t, a, w) return calls.pool(t, w, a.devices or 1) end,
}

operations.queue = {
  makes = "queue", owner = "pool", clause = "event.teardown",
  when = function(d) return may_wait(d) and may_hold(d) and d.runs <= 64 end,
  draw = function(d)
    local pool = d:one("pool", function(other) return not d.near or other == d.near.pool end)
    local device = d:count(0, (pool.devices or 1) - 1)
    return draws.queue_options(d, { pool = pool, device = device > 0 and device or nil })
  end,
  run = function(t, a, w)
    local options = { order = a.order, profiling = a.profiling }
    options.device = (a.device or 0) % a.pool.devices
    return calls.queue(t, w, a.pool.handle, options)
  end,
}

-- Events outlive their queue, and where that is declared their pool.
local function draw_launch(d)
  local a, most = draws.command(d)
  a.pool = not d:has("event_pool.outlives") and a.queue.pool or nil
  return a, most
end

-- A command starts only after its wait list and its queue's order allow, and its event is its own.
operations.launch = {
  makes = "events", owner = "pool", clause = "event.pending", weight = 3, anywhere = true,
  when = may_hold,
  draw = function(d) return (draw_launch(d)) end,
  run = function(t, a, w) return { calls.launch(t, w, a.queue, a) } end,
}

-- The same for many. Releasing those in between leaves gaps in the backend's slabs.
operations.launch_many = {
  makes = "events", owner = "pool", clause = "event.unique", anywhere = true,
  when = function(d) return not d.room end,
  draw = function(d)
    local a, most = draw_launch(d)
    a.count = d:count(2, math.min(most // 2, d.faults and 130 or 300), { 64, draws.slack(d) })
    a.between = d:chance(0.2) and d:count(1, math.min(most // a.count - 1, 70)) or nil
    return a
  end,
  run = function(t, a, w)
    local kept, between = {}, {}
    for position = 1, a.count do
      kept[position] = calls.launch(t, w, a.queue, a)
      for _ = 1, a.between or 0 do
        between[#between + 1] = calls.launch(t, w, a.queue, a)
      end
    end
    release_all(t, w, between)
    return kept
  end,
}

-- Commands whose events are not asked for, or are released while they are pending.
operations.send = {
  clause = "event.pending", weight = 3, anywhere = true,
  draw = function(d)
    local a, most = draws.command(d)
    a.count = d:chance(0.6) and d:count(2, math.max(most, 2), { 64, draws.slack(d) }) or nil
    a.events = draws.use(d)
    d:require(a.events ~= "chained" or may_hold(d))
    return a
  end,
  run = function(t, a, w) calls.send(t, w, a.queue, a, a.count or 1) end,
}

-- An event is complete only once its command has ended, and from then on.
operations.query = {
  clause = "event.fresh", weight = 2, anywhere = true,
  draw = function(d)
    return { events = d:one("events", function(made) return (made.count or 1) <= d.fuel end) }
  end,
  run = function(t, a, w)
    for _, event in ipairs(a.events) do
      calls.query(t, w, event)
    end
  end,
}

-- A wait returns only once the command has ended, and so does a loop of queries.
operations.wait = {
  clause = "event.fresh", weight = 2, anywhere = true, when = may_wait,
  draw = function(d)
    local a = draws.event(d)
    a.polling = d:chance(0.2) or nil
    return a
  end,
  run = function(t, a, w) calls.await(t, w, a.polling and "polling" or "wait", nil, chosen(a)) end,
}

-- Finish returns only after all earlier work on the queue.
operations.finish_queue = {
  clause = "event.finish", weight = 2, anywhere = true, when = may_wait,
  draw = function(d) return { queue = draws.queue(d) } end,
  run = function(t, a, w) calls.await(t, w, "finish", a.queue) end,
}

-- It does so after every number of commands in a range, as does a wait for a barrier.
operations.every_count = {
  clause = "event.finish", weight = 0.5,
  when = function(d) return may_wait(d) and not (d.room or d.scheduled) and d.fuel > 24 end,
  draw = function(d)
    local a = { queue = draws.queue(d), kind = draws.kind(d, { "fill" }), events = draws.use(d) }
    a.from = d:count(0, d.fuel // 16)
    a.to = a.from + d:pick({ 0, 9, 17, d.fuel > 64 and 33 or 9 })
    a.barrier = d:chance(d:has("event_pool.barrier") and 0.3 or 0) or nil
    return a
  end,
  run = function(t, a, w)
    for count = a.from, a.to do
      calls.send(t, w, a.queue, a, count)
      local barrier = a.barrier and calls.launch(t, w, a.queue, { kind = "barrier" })
      calls.await(t, w, barrier and "wait" or "finish", a.queue, barrier)
      release_all(t, w, { barrier })
    end
  end,
}

-- Each kind of command, with a wait list and without, takes its place between runs of kernels.
operations.every_kind = {
  clause = "event.order", weight = 0.5,
  when = function(d) return may_wait(d) and not (d.room or d.scheduled) and d.fuel > 24 end,
  draw = function(d)
    local queue = draws.queue(d)
    local other = draws.queue(d, function(other) return draws.are_neighbours(other, queue) end)
    return { queue = queue, other = other, events = draws.use(d), run = d:count(1, 9) }
  end,
  run = function(t, a, w)
    local function place(kind, listed)
      calls.send(t, w, a.queue, {}, a.run)
      local awaited = calls.launch(t, w, a.other, {})
      local after = listed and { { awaited } } or nil
      calls.send(t, w, a.queue, { kind = kind, after = after, events = a.events }, 1)
      calls.release(t, w, awaited)
      calls.send(t, w, a.queue, {}, a.run)
      calls.await(t, w, "finish", a.queue)
    end
    for _, kind in ipairs(events.KINDS) do
      if kind == "kernel" or t:has("event_pool." .. kind) then
        place(kind ~= "kernel" and kind or nil, true)
        place(kind ~= "kernel" and kind or nil, kind == "wait")
      end
    end
  end,
}

-- Whole lives of events, one after another, so that each is the one before it recycled. On a
-- profiling queue each has its own command's time.
operations.recycle = {
  clause = "event.fresh", weight = 1.5, anywhere = true,
  when = function(d) return may_wait(d) and may_hold(d) end,
  draw = function(d)
    local a, most = draws.command(d)
    a.lives, a.by = d:count(1, math.max(math.min(most // 4, 70), 1)), draws.way_to_await(d)
    a.unasked = d:chance(0.5) or nil
    return a
  end,
  run = function(t, a, w)
    local origin = a.queue.profiling and calls.launch(t, w, a.queue, {})
    local timed = origin and calls.await(t, w, a.by, a.queue, origin) and a.kind ~= "barrier"
      and a.kind ~= "wait"
    for _ = 1, a.lives do
      local event = calls.launch(t, w, a.queue, a)
      if not a.unasked then
        calls.query(t, w, event)
      end
      if calls.await(t, w, a.by, a.queue, event) and timed then
        calls.check_elapsed(t, w, origin, event, true)
      end
      calls.release(t, w, event)
    end
    release_all(t, w, { origin })
  end,
}

-- Elapsed time is the device's, however long ago the commands ended.
operations.elapsed = {
  clause = "event.fresh", needs = { "simulator", "event_pool.profiling" }, anywhere = true,
  when = may_wait,
  draw = function(d)
    local one = draws.event(d, function(made) return made.queue.profiling end)
    return { one, draws.event(d, function(made) return made.queue == one.events.queue end) }
  end,
  run = function(t, a, w)
    local one, other = chosen(a[1]), chosen(a[2])
    if calls.await(t, w, "wait", nil, one) and calls.await(t, w, "wait", nil, other) then
      calls.check_elapsed(t, w, one, other)
    end
  end,
}

-- One command waits for many queues, which may be gone by the time that it runs.
operations.gather = {
  clause = "event.order", weight = 0.3,
  when = function(d) return may_wait(d) and not d.room end,
  draw = function(d)
    local a = { queue = draws.queue(d), queues = d:count(1, math.min(draws.fuel(d) // 6, 40)) }
    a.kind, a.events = draws.kind(d), draws.use(d)
    return draws.queue_options(d, a)
  end,
  run = function(t, a, w)
    local queues, held = {}, {}
    for index = 1, a.queues do
      queues[index] = calls.neighbour(t, w, a.queue, a)
      held[index] = calls.launch(t, w, queues[index], {})
    end
    calls.send(t, w, a.queue, { kind = a.kind, events = a.events, after = { held } }, 1)
    calls.send(t, w, a.queue, {}, 1)
    release_all(t, w, held)
    for _, queue in ipairs(queues) do
      calls.close(t, w, queue.handle)
    end
  end,
}

-- Events are launched, or released, by a thread that then exits.
operations.hand_over = {
  clause = "event.outlives", weight = 0.3,
  when = function(d) return may_wait(d) and may_hold(d) and (d.runs <= 2 or d.steady) end,
  draw = function(d)
    return { queue = draws.queue(d), thread = d:pick({ "launches", "releases" }) }
  end,
  run = function(t, a, w)
    local event = a.thread == "launches" and t:spawn(calls.launch, t, w, a.queue, {}):join()
      or calls.launch(t, w, a.queue, {})
    calls.await(t, w, "wait", nil, event)
    if a.thread == "releases" then
      t:spawn(calls.release, t, w, event):join()
    else
      calls.release(t, w, event)
    end
  end,
}

local function close_handle(t, object, w)
  calls.close(t, w, object.handle)
end

local objects = {
  pool = {
    clause = "event.teardown", passes = true, most = 2, when = may_wait, close = close_handle,
  },
  queue = { clause = "event.teardown", passes = true, when = may_wait, close = close_handle },
  events = {
    clause = "event.pending", passes = true, most = 8,
    close = function(t, held, w)
      if w.trouble:get() ~= calls.GONE then
        release_all(t, w, held)
      end
    end,
  },
}

-- No work is lost at teardown. A program whose device went away was judged before that.
local function finish(t, w)
  if w.trouble:get() == calls.GONE then
    return
  end
  events.lag(t, 0)
  local kernels = event_history.judge(t, w)
  if w.simulator then
    t:clause("event.teardown"):at_least(events.kernels_run(t), kernels, "kernels run")
  end
end

local function union(...)
  local all = {}
  for _, fields in ipairs({ ... }) do
    for key, value in pairs(fields) do
      all[key] = value
    end
  end
  return all
end

local common = {
  needs = { "event_pool" },
  covers = { "event.teardown", "event.order", "event.kinds", "event.failure" },
  setup = surroundings.setup,
  finish = finish,
}

pp.model("programs", union(common, {
  operations = union(operations, surroundings.operations, troubles.operations),
  objects = union(objects, { loss = troubles.loss }),
  states = { "a backlog was reclaimed at the limit", "a call failed and was made again",
    "a thread is asleep in the driver", "two events were timed" },
  faults = { driver = "event.failure", malloc = "event.failure" },
  programs = { long = 100, races = 60, faults = 200 },
  timeout = 10,
}))

-- Loads are dear, so they have programs of their own. The other operations are what a load repeats,
-- or set the scene for it on one thread.
local supporting, refusing = {}, { refusing = troubles.operations.refusing }
for name, operation in pairs(union(operations, surroundings.operations, refusing)) do
  local when = operation.when
  supporting[name] = union(operation, { when = function(d)
    return (d.steady or name ~= "refusing" and d.main and d.runs == 1) and (not when or when(d))
  end })
end

pp.model("loads", union(common, {
  needs = { "event_pool", "simulator" },
  operations = union(supporting, loads),
  objects = objects,
  states = { "a call failed and was made again", "two events were timed" },
  programs = { long = 36, races = 0 },
  timeout = 20,
}))
