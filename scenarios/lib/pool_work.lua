-- The operations that give loops and tasks to a pool or a session.
local affinity = require("lib.affinity")
local calls = require("lib.pool_calls")
local nesting = require("lib.pool_nesting")
local options = require("lib.pool_options")
local world = require("lib.pool_world")

---@type table<string, pp.OperationFields>
local work = {}

-- For tasks to capture, which would take a copy of the whole module.
local force, loop = calls.force, calls.loop

---How long some work dawdles. The longer pause outlasts a spin, and under a schedule all other
---work.
local function draw_seconds(d, probability)
  local longer = d.scheduled and 0.01 or 0.001
  return d.runs <= 4 and d:chance(probability) and d:pick({ longer, 1e-4 }) or nil
end

---The caller's first index waits a while for a worker, and each worker's first index lingers.
local function lingering(t, seconds)
  local caller, joined, never, runs = t:this_thread().id, t:gate(), t:gate(), t:counter()
  return function()
    if t:this_thread().id ~= caller then
      joined:open()
      never:wait(runs:add() <= 4 and seconds or 0)
    elseif not joined:wait(seconds) then
      joined:open()
    end
  end
end

-- A loop runs each index once, and has finished them all when it returns.
work.loop = {
  clause = "pool.for.concurrent",
  needs = { "thread_pool.parallel_for" },
  weight = 3,
  draw = function(d)
    local a, threads = nesting.target(d, "loop")
    local few = d:chance(0.6)
    a.count = d:count(
      0,
      few and math.min(2 * threads + 1, 2 * d.fuel) or d.fuel * (d.scheduled and 2 or 32),
      { threads }
    )
    if few and a.count > 0 then
      a.seconds = draw_seconds(d, 0.25)
      a.only_at = d:chance(0.5) and d:count(1, a.count) or nil
      local runs = a.only_at and 1 or a.count
      a.body = nesting.work(d, a, { looping = true, runs = runs, fuel = d.fuel // runs // 2 })
      a.only_at = a.body and a.only_at
    end
    return a
  end,
  run = function(t, a, w)
    if world.is_late(t, w) then
      return
    end
    local visits, steps, only_at = t:tally(a.count), a.body, a.only_at
    local body = visits ---@type pp.Body
    if steps then
      body = t:steps(function(index)
        if index == (only_at or index) then
          steps()
        end
      end, body)
    end
    body = a.seconds and t:steps(lingering(t, a.seconds), body) or body
    loop(t, a, a.count, a.count <= 16 and calls.announced(t, a, body) or body)
    visits:expect(1, "pool.for.once")
  end,
}

-- Loops nest to any depth, with one index or all of them going deeper.
work.nest = {
  clause = "pool.for.nested",
  needs = { "thread_pool.parallel_for", "thread_pool.nested" },
  weight = 0.5,
  draw = function(d)
    local a = nesting.target(d, "loop")
    a.count, a.branches = d:count(2, 4), d:chance(0.5) or nil
    a.depth = d:count(
      2,
      a.branches and math.floor(math.log(d.fuel, a.count)) or math.min(d.fuel // 4, 40)
    )
    return a
  end,
  run = function(t, a)
    local handle, lane, count, branches, leaves =
      a.on.handle, { a.lane }, a.count, a.branches, t:counter()
    local function level(depth)
      return depth == 1 and leaves
        or function(index)
          if branches or index == depth % count + 1 then
            handle:parallel_for(count, level(depth - 1), table.unpack(lane))
          end
        end
    end
    loop(t, a, count, level(a.depth))
    local expected = count
    for _ = 2, branches and a.depth or 1 do
      expected = expected * count
    end
    t:equal(leaves:get(), expected, "innermost indexes")
  end,
}

-- A task runs once, with no further call to the pool, whatever its workers were doing.
work.task = {
  clause = "pool.submit.wakes",
  needs = { "thread_pool.submit" },
  weight = 3,
  draw = function(d)
    local awaited = d:chance(0.35)
    local a = nesting.target(d, awaited and "wait" or "queue")
    a.awaited, a.seconds = awaited or nil, draw_seconds(d, 0.15)
    a.body = nesting.work(d, a, { later = not awaited and a.on or nil })
    return a
  end,
  run = function(t, a, w)
    local done, seconds = t:counter(), a.seconds
    local body = a.body and t:steps(a.body, done) or done
    body = seconds and t:steps(function()
      t:gate():wait(seconds)
    end, body) or body
    if
      not world.is_late(t, w)
      and calls.offer(t, w, a, calls.announced(t, a, body))
      and a.awaited
    then
      done:wait(1)
    end
  end,
}

-- Wait outlasts the tasks that were accepted before it, and those that they submit.
work.wait = {
  clause = "pool.wait",
  needs = { "thread_pool.submit", "thread_pool.wait" },
  weight = 2,
  draw = function(d)
    local a = calls.draw_relay(d, nesting.target(d, "wait"), 0)
    a.generations = d:has("thread_pool.wait_drains") and a.generations or nil
    return a
  end,
  run = function(t, a, w)
    local own, accepted = calls.relay(t, w, a), a.on.accepted:get()
    options.call(t, a.on.handle.wait, a.on.handle)
    t:equal(-own:get(), 0, "this step's unfinished tasks when wait returned")
    t:at_least(a.on.ended:get(), accepted, "tasks finished when wait returned")
  end,
}

---Makes a task that, if its submit runs it, uses the pool and waits for another thread to do so.
local function overflowing(t, w, to, returned)
  local caller, nests =
    t:this_thread().id, t:has("thread_pool.nested") and t:has("thread_pool.parallel_for")
  local function submit()
    force(t, w, to, 1, t:counter())
  end
  return function()
    if t:this_thread().id == caller and not returned:is_open() then
      t:reached("a task ran on its submitter")
      submit()
      if nests then
        loop(t, to, 2, t:counter())
      end
      t:spawn(submit):join()
    end
  end
end

local function flood(t, w, a)
  force(t, w, a, a.tasks, t:counter())
  if a.last_uses_pool then
    local returned = t:gate()
    force(t, w, a, 1, overflowing(t, w, a, returned))
    returned:open()
  end
end

-- However full the queues are, no task is lost.
work.flood = {
  clause = "pool.submit.full",
  needs = { "thread_pool.submit" },
  when = nesting.is_outside,
  draw = function(d)
    local a, _, workers = nesting.target(d, "wait")
    local length = d:bound("thread_pool.queue_length") or 256
    local capacity, most = length * math.max(workers, 1), d.fuel * (d.scheduled and 1 or 10)
    if capacity < most and d:chance(0.6) then
      a.tasks, a.stalled = capacity - 1 + d:count(0, math.min(most - capacity, capacity + 2)), true
    else
      a.tasks, a.stalled =
        d:count(1, math.min(most, 3 * length), { length }), d.runs <= 4 and d:chance(0.3) or nil
    end
    if nesting.has_many_callers(d) then
      -- With a second worker, even a submit that blocks comes to an end.
      a.from_task = nesting.is_quiet(d) and workers > 1 and not d.faults and d:chance(0.3) or nil
      a.last_uses_pool = d.runs <= 4 and d:chance(0.5) or nil
    end
    return a
  end,
  run = function(t, a, w)
    local workers = calls.crew(a).workers
    if a.from_task then
      world.settle(t, w)
    end
    local release =
      calls.hold(t, w, a, not a.stalled and 0 or a.from_task and workers - 1 or workers, 0.02)
    if a.from_task then
      local done = t:counter()
      local task = t:steps(function()
        flood(t, w, a)
      end, done)
      done:wait(force(t, w, a, 1, task))
    else
      flood(t, w, a)
    end
    if calls.crew(a).spare:get() < 0 then
      t:reached("a queue is full")
    end
    release:open()
  end,
}

-- Most faults strike while pools are made. This one is saved for a pool that is at work: no failed
-- allocation loses any of it, and no signal cuts a wait short.
work.afflict = {
  weight = 3,
  when = function(d)
    return d.faults and not d.mixed and nesting.is_quiet(d) and d.runs == 1
  end,
  draw = function(d)
    local a, threads = nesting.target(d, "wait")
    a.fault = d:has("heap_ledger") and d:pick({ "signal", "malloc" }) or "signal"
    a.call, a.persistent = d:pick({ 1, 1, 1, 2, 3 }), d:chance(0.5) or nil
    a.seconds = a.fault == "signal" and (d.scheduled and 0.01 or 0.001) or nil
    local most = a.seconds and 2 * threads or math.min(4 * d.fuel, 140)
    a.count = nesting.offers(d, "parallel_for") and (d:chance(0.5) and most or d:count(2, most))
      or nil
    a.tasks = nesting.offers(d, "submit") and (a.seconds and d:count(1, 2) or 2 * most) or nil
    a.waits = nesting.offers(d, "wait") or nil
    return a
  end,
  run = function(t, a, w)
    world.settle(t, w)
    t:inject(a.fault, a.call, a.persistent == true)
    if a.count then
      work.loop.run(t, a, w)
    end
    if a.tasks and not a.seconds then
      local release = calls.hold(t, w, a, math.min(calls.crew(a).workers, 4), 0.02)
      flood(t, w, a)
      release:open()
    elseif a.tasks and a.waits then
      work.wait.run(t, a, w)
    end
    world.settle(t, w)
  end,
}

-- One caller's work runs on at most N threads at once, whichever way it is given.
work.crowding = {
  clause = "pool.size",
  weight = 0.5,
  when = function(d)
    return nesting.is_quiet(d) and not nesting.is_racing(d)
  end,
  draw = function(d)
    local a, threads = nesting.target(d, "wait")
    local loops, tasks = nesting.offers(d, "parallel_for"), nesting.offers(d, "submit")
    d:require((loops or tasks) and threads <= d.fuel // 4)
    a.indexes = loops and (not tasks or d:chance(0.7)) and threads + d:count(1, threads + 2) or nil
    if tasks and (not a.indexes or d:has("thread_pool.caller") and d:chance(0.4)) then
      a.tasks = threads + d:count(1, 3)
    end
    a.nested = a.indexes and d:has("thread_pool.nested") and d:chance(0.3) or nil
    return a
  end,
  run = function(t, a, w)
    world.settle(t, w)
    -- Each gives up its processor until there are too many, so that they show on one core too.
    local threads, begun = calls.crew(a).threads, t:counter()
    local running = t:recorder(function()
      begun:wait(begun:add() + threads, 3e-4)
    end)
    for _ = 1, a.tasks or 0 do
      calls.offer(t, w, a, running)
    end
    if a.indexes then
      loop(t, a, a.indexes, a.nested and function()
        loop(t, a, 2, running)
      end or running)
    end
    world.settle(t, w)
    t:at_most(running:peak(), threads, "work running at once")
  end,
}

-- A caller may have any floating-point mode. Every call checks that it keeps it.
work.float_mode = {
  weight = 0.7,
  when = function(d)
    return nesting.is_outside(d) and not d.mixed and (not nesting.is_racing(d) or d:chance(0.3))
  end,
  draw = function(d)
    local flush = d:chance(0.5)
    return {
      flush_to_zero = flush,
      denormals_are_zero = flush ~= d:chance(0.2),
      rounding = d:pick({ "nearest", "nearest", "down", "up", "zero" }),
    }
  end,
  run = function(t, a, w)
    if a.flush_to_zero or a.denormals_are_zero then
      w.flushed:open()
    end
    t:set_float_state(a)
  end,
}

-- And any mask, which the workers of its next pools inherit.
work.confine = {
  weight = 0.4,
  when = function(d)
    return nesting.is_quiet(d) and not d.mixed and not d.scheduled
  end,
  draw = function(d)
    return { cpus = affinity.draw(d, 1) }
  end,
  run = function(t, a, w)
    world.confine(t, w, a.cpus)
  end,
}

return work
