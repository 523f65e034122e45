-- The event pool model's operations in which the device misbehaves: it stalls, refuses calls, runs
-- out of room, forbids calls during a capture or goes away.
local calls = require("lib.event_calls")
local capture = require("lib.capture")
local draws = require("lib.event_draws")
local event_history = require("lib.event_history")
local events = require("lib.event_pool")

---@type table<string, pp.OperationFields>
local troubles = {}

-- Starts a thread that waits for a held command, and gives it time to fall asleep. Not every
-- backend sleeps in the driver, so there may be no sign that it has.
local function start_waiter(t, w, by, queue, event)
  local await, started, blocked = calls.await, t:gate(), w.simulator:counts().blocked
  local waiter = t:spawn(function()
    started:open()
    await(t, w, by, queue, event)
  end)
  started:wait()
  for round = 0, 6 do
    if w.simulator:counts().blocked > blocked then
      t:reached("a thread is asleep in the driver")
      break
    end
    t:gate():wait(5e-5 * 2 ^ round)
  end
  return waiter
end

-- Runs the steps while a command is stalled, after each further thread has begun to wait for it. A
-- backend may make the steps wait too, so the stall ends by itself.
local function stall(t, w, queue, waiters, steps)
  local hold <close>, done = w.simulator:hold_next(), t:gate()
  local threads = { t:spawn(function()
    done:wait(0.05)
    hold:release()
  end) }
  local stalled = calls.launch(t, w, queue, {})
  for round = 1, math.max(#waiters, 1) do
    threads[round + 1] = waiters[round] and start_waiter(t, w, waiters[round], queue, stalled)
    if steps then
      steps()
    end
  end
  calls.query(t, w, stalled)
  done:open()
  for _, thread in ipairs(threads) do
    thread:join()
  end
  calls.release(t, w, stalled)
end

local function may_stall(d)
  return d.main and d.alone and d.runs <= 2 and not (d.stalled or d.mixed)
end

-- Every promise holds while a command is stalled, and threads are waiting for it.
troubles.stall = {
  clause = "event.concurrent", needs = { "simulator" }, when = may_stall,
  draw = function(d)
    local queue, waiters = draws.queue(d), {}
    for index = 1, d:pick(d.scheduled and { 0, 1, 1 } or { 0, 0, 1, 1, 1, 2 }) do
      waiters[index] = d:pick({ "finish", "finish", "wait" })
    end
    local steps = d:steps({ inline = true, runs = #waiters, size = 3, stalled = true, near = queue,
      fuel = math.min(d.fuel, 100) })
    return { queue = queue, waiters = waiters, steps = steps }
  end,
  run = function(t, a, w) stall(t, w, a.queue, a.waiters, a.steps) end,
}

-- A command that is launched during another thread's wait is still pending after it. The next
-- finish waits for it, and the next command in order follows it.
troubles.overlap = {
  clause = "event.concurrent", needs = { "simulator" }, when = may_stall,
  draw = function(d)
    local by = d:pick({ "finish", "finish", "finish", "wait" })
    return { queue = draws.queue(d), by = by, events = draws.use(d) }
  end,
  run = function(t, a, w)
    local _ <close> = calls.lagging(w, events.UNTIL_AWAITED)
    local function send() calls.send(t, w, a.queue, a, 1) end
    stall(t, w, a.queue, { a.by }, send)
    calls.await(t, w, "finish", a.queue)
    stall(t, w, a.queue, { a.by }, send)
    send()
  end,
}

-- A thread that waits for a stalled command holds up no call on another queue of its pool.
troubles.bystander = {
  clause = "event.stalled", needs = { "simulator" }, weight = 0.7, when = draws.undisturbed,
  draw = function(d)
    return draws.queue_options(d, { slow = draws.queue(d), by = d:pick({ "wait", "finish" }),
      count = d:count(1, draws.fuel(d)), events = draws.use(d) })
  end,
  run = function(t, a, w)
    -- A hang would be charged to the refusal, whose clause is stricter than this one.
    if w.refused:get() > 0 then
      return
    end
    local queue = calls.neighbour(t, w, a.slow, a)
    local _ <close> = queue.handle
    calls.send(t, w, queue, { events = "released" }, 1)
    calls.await(t, w, "finish", queue)
    local hold <close> = w.simulator:hold_next()
    local stalled = calls.launch(t, w, a.slow, {})
    -- A backend that keeps the command back would leave the hold for the other queue to meet.
    if not stalled.command then
      hold:release()
    end
    local waiter = start_waiter(t, w, a.by, a.slow, stalled)
    calls.send(t, w, queue, a, a.count)
    for _, by in ipairs({ "wait", "finish", "polling" }) do
      local event = calls.launch(t, w, queue, {})
      calls.await(t, w, by, queue, event)
      calls.release(t, w, event)
    end
    hold:release()
    waiter:join()
    calls.release(t, w, stalled)
  end,
}

local function with_trouble(w, trouble, steps)
  w.trouble:set(trouble)
  if steps then
    steps()
  end
  calls.relent(w)
  w.trouble:set(0)
end

-- What goes wrong after a refusal is charged to it, unless the refusal is part of a load.
local function refuse(t, w, a, steps)
  w.simulator:fail(a.call, { after = a.after, times = a.times, at_once = a.at_once })
  if not a.repeated then
    w.refused:set(1)
    t:charge("event.failure")
  end
  with_trouble(w, calls.REFUSING, steps)
end

local function may_refuse(d)
  return (d.steady or d.main and d.alone) and not (d.stalled or d.troubled or d.mixed)
end

local function refusable_calls(d)
  local kinds = { "launch", "order", "synchronize", "create_event", "create_stream" }
  local level_zero = d.parameters.api == "level-zero"
  kinds[#kinds + 1] = level_zero and "create_event_pool" or nil
  -- Without these nothing can be reclaimed.
  if not d.steady then
    kinds[#kinds + 1] = "query"
    kinds[#kinds + 1] = level_zero and "zeEventHostReset" or nil
  end
  return kinds
end

-- The driver refuses some calls of one kind. Steps may then fail, but break no other promise.
troubles.refusing = {
  clause = "event.failure", needs = { "simulator" }, weight = 0.6, when = may_refuse,
  draw = function(d)
    local a = { call = d:pick(refusable_calls(d)), repeated = d.steady }
    a.after = d:pick({ 0, 0, 1, false }) or d:count(2, d.fuel)
    a.times = d:pick({ 1, 2, 3, 1000 })
    a.steps = d:steps({ inline = true, size = 4, troubled = true })
    d:require(a.steps)
    return a
  end,
  run = function(t, a, w) refuse(t, w, a, a.steps) end,
}

-- The same for each kind of call in turn, while events are pending, awaited, reused and timed.
troubles.refusing_each = {
  clause = "event.failure", needs = { "simulator" }, weight = 0.4,
  when = function(d) return may_refuse(d) and d.runs == 1 and not d.scheduled end,
  draw = function(d)
    local a, most = draws.command(d)
    d:require(most >= 16)
    a.calls, a.times, a.by = refusable_calls(d), d:count(1, 3), draws.way_to_await(d)
    a.at_once = d:chance(0.5) or nil
    return a
  end,
  run = function(t, a, w)
    local _ <close> = a.at_once and calls.lagging(w, events.UNTIL_AWAITED)
    local function live(earlier)
      local event = calls.launch(t, w, a.queue, a)
      calls.query(t, w, event)
      calls.query(t, w, earlier)
      calls.await(t, w, a.by, a.queue, event)
      calls.release(t, w, event)
    end
    for _, call in ipairs(a.calls) do
      for after = 0, 2 do
        local earlier = calls.launch(t, w, a.queue, {})
        local refusal = { call = call, after = after, times = a.times, at_once = a.at_once }
        refuse(t, w, refusal, function() live(earlier) end)
        live(earlier)
        local later = a.queue.profiling and calls.launch(t, w, a.queue, {})
        if later then
          calls.await(t, w, "finish", a.queue)
          refuse(t, w, refusal, function() calls.check_elapsed(t, w, earlier, later) end)
          calls.release(t, w, later)
        end
        calls.release(t, w, earlier)
      end
    end
  end,
}

-- Steps that hold events count on one for each command of the backlog. A backend that reuses a
-- released event at once has fewer, and is given room for the rest.
local function limit_for_steps(t, w, before, backlog)
  local wanted = backlog >= draws.ROOM_TO_HOLD and before + backlog or 0
  w.simulator:set({ max_events = math.max(t:live("events"), wanted) })
end

-- The driver has room for nothing more. Once a backlog has ended its events must be reclaimed,
-- from whichever queue. Until then, and in the steps, a launch may wait or fail.
troubles.at_the_limit = {
  clause = "event.exhaustion", needs = { "simulator" }, weight = 1, when = draws.undisturbed,
  draw = function(d)
    local a = { queue = draws.queue(d), elsewhere = d:chance(0.5) or nil }
    a.backlog = d:count(d.scheduled and 2 or d:pick({ 2, 40 }), math.min(draws.fuel(d), 300))
    a.of = d:pick(d.parameters.api == "cuda" and { "events" } or { "events", "event_pools" })
    a.ended = d:chance(0.5) or nil
    a.steps = d:steps({ inline = true, size = 3, troubled = true, near = a.queue,
      room = a.backlog })
    return a
  end,
  run = function(t, a, w)
    local _ <close> = calls.lagging(w, events.UNTIL_AWAITED)
    local other = a.elsewhere and calls.neighbour(t, w, a.queue, a.queue)
    local _ <close> = other and other.handle
    local before = t:live("events")
    local room = events.left_by(t, a.backlog, function()
      calls.send(t, w, other or a.queue, { events = "released" }, a.backlog)
    end)
    w.simulator:set({ ["max_" .. a.of] = t:live(a.of) })
    if a.ended then
      events.lag(t, 0)
      local held = {}
      for position = 1, room do
        held[position] = calls.launch(t, w, a.queue, {})
      end
      for _, event in ipairs(held) do
        calls.release(t, w, event)
      end
      t:reached("a backlog was reclaimed at the limit")
    end
    if a.of == "events" then
      limit_for_steps(t, w, before, a.backlog)
    end
    with_trouble(w, calls.LIMITED, a.steps)
  end,
}

-- Those that have ended are found there even between commands that are stalled.
troubles.stalled_at_the_limit = {
  clause = "event.stalled", needs = { "simulator", "event_pool.out_of_order" }, weight = 0.5,
  -- On CUDA, whatever shares a stream with a stalled command is stalled too.
  when = function(d) return draws.undisturbed(d) and d.parameters.api == "level-zero" end,
  draw = function(d)
    local most = math.min(draws.fuel(d), 1000)
    return { older = d:count(1, most), ended = d:count(2, most), newer = d:count(1, most) }
  end,
  run = function(t, a, w)
    -- A hang would be charged to the refusal, whose clause is stricter than this one.
    if w.refused:get() > 0 then
      return
    end
    local _ <close> = calls.lagging(w, 0)
    local pool <close> = t:event_pool()
    local queue, middle = pool:queue({ order = "out" }), {}
    local older = events.stalls.independent(t, queue, a.older)
    local room = events.left_by(t, a.ended, function()
      middle = events.stalls.independent(t, queue, a.ended)
    end)
    local newer = events.stalls.independent(t, queue, a.newer)
    w.simulator:set({ max_events = t:live("events") })
    -- Where a queue is a few ordered lists, a command behind a stalled one does not end.
    local pending = w.simulator:counts().pending
    events.release(middle)
    local ended = pending - w.simulator:counts().pending
    events.release(events.take(queue, math.min(room, ended // 2)))
    calls.relent(w)
    events.release(older)
    events.release(newer)
  end,
}

local function may_capture(d)
  return draws.undisturbed(d) and d.parameters.api == "cuda"
end

local function draw_capture(d, fields)
  local a = capture.draw(d)
  a.queue = draws.queue(d)
  fields.inline, fields.once, fields.size = a.thread == "same", true, 3
  fields.troubled, fields.near = true, a.queue
  a.steps = d:steps(fields)
  return a
end

local function in_capture(t, w, clause, a, work)
  local steps = a.steps
  with_trouble(w, calls.CAPTURING, function()
    capture.around(t, a, function(captured)
      w.captures:add({ stream = captured, clause = clause })
      work()
      if steps then
        steps()
      end
    end)
  end)
end

-- Launches, queries and releases leave a user's capture intact, even where events must be reclaimed
-- at the driver's limit.
troubles.capture = {
  clause = "event.capture", needs = { "simulator" }, when = may_capture,
  draw = function(d)
    local backlog = d:count(2, math.min(draws.fuel(d), 300))
    local at_limit = d:chance(0.4) or nil
    local a = draw_capture(d, { stalled = true, room = at_limit and backlog })
    a.backlog, a.at_limit = backlog, at_limit
    return a
  end,
  run = function(t, a, w)
    local _ <close> = calls.lagging(w, events.UNTIL_AWAITED)
    local earlier = calls.launch(t, w, a.queue, {})
    local before = t:live("events")
    calls.send(t, w, a.queue, { events = "released" }, a.backlog)
    if a.at_limit then
      limit_for_steps(t, w, before, a.backlog)
    end
    in_capture(t, w, "event.capture", a, function()
      calls.query(t, w, earlier)
      calls.release(t, w, earlier)
      calls.send(t, w, a.queue, { events = "released" }, a.backlog)
    end)
  end,
}

-- So do waits, and the lives of queues and pools.
troubles.capture_waits = {
  clause = "event.capture.waits", needs = { "simulator" }, weight = 0.5, when = may_capture,
  draw = function(d)
    local a = draw_capture(d, {})
    a.by, a.new_pool = draws.way_to_await(d), d:chance(0.6) or nil
    return a
  end,
  run = function(t, a, w)
    in_capture(t, w, "event.capture.waits", a, function()
      local pool = a.new_pool and calls.pool(t, w, 1).handle
      local queue = calls.queue(t, w, pool or a.queue.pool, pool and {} or a.queue)
      local event = calls.launch(t, w, queue, {})
      calls.await(t, w, a.by, queue, event)
      calls.release(t, w, event)
      for _, handle in ipairs({ queue.handle, pool }) do
        calls.close(t, w, handle)
      end
    end)
  end,
}

-- As the program ends, the device or the driver goes away with these objects still open.
troubles.doom = {
  makes = "loss", needs = { "simulator" }, weight = 0.4, when = draws.undisturbed,
  draw = function(d)
    local hang = d.parameters.api == "level-zero" and "hang" or nil
    return { queue = draws.queue(d), cause = d:pick({ "reset", "shutdown", hang }),
      oldest_first = d:chance(0.5) or nil }
  end,
  run = function(_, a)
    return { device = a.queue.device, cause = a.cause, oldest_first = a.oldest_first }
  end,
}

---Teardown succeeds all the same, and harms nothing that has been given a dead object's handle.
---@type pp.ObjectFields
local loss = {
  clause = "event.late", most = 1,
  when = function() return false end,
  close = function(t, a, w)
    event_history.judge(t, w)
    local entries, survivors = w.log:entries(), {}
    t:charge("event.late")
    w.trouble:set(calls.GONE)
    if a.cause == "shutdown" then
      w.simulator:shut_down()
    elseif a.cause == "hang" then
      w.simulator:stop_device(a.device, "hung")
    else
      events.reset(t, a.device)
    end
    local successor <close> = a.cause == "reset" and a.device == 0 and t:event_pool() or nil
    if successor then
      survivors = events.take(successor:queue(), 8)
    end
    for position = 1, #entries do
      local handle = entries[a.oldest_first and position or #entries + 1 - position].handle
      if handle then
        handle:close()
      end
    end
    events.check_distinct(t, survivors)
    events.release(survivors)
  end,
}

return { operations = troubles, loss = loss }
