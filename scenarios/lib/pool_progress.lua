-- The operations that check who gets on: that a pool's free workers all come, that blocked ones
-- hold up nothing else, and that idle ones rest.
local calls = require("lib.pool_calls")
local nesting = require("lib.pool_nesting")
local pools = require("lib.thread_pool")
local world = require("lib.pool_world")

---@type table<string, pp.OperationFields>
local progress = {}

-- For other threads to capture, which would take a copy of the whole module.
local loop, offer, is_late = calls.loop, calls.offer, world.is_late

-- Every idle worker joins a loop, and has the mask, mode and origin that the options gave it.
progress.meet = {
  clause = "pool.for.parallel",
  needs = { "thread_pool.parallel_for" },
  weight = 2.5,
  when = function(d)
    return d.main and not d.busy
  end,
  draw = function(d)
    local a, threads = nesting.target(d, "loop")
    d:require(threads <= 2 * d.fuel)
    a.body =
      nesting.work(d, a, { looping = true, runs = threads, fuel = d.fuel // threads // 2 })
    return a
  end,
  run = function(t, a, w)
    world.settle(t, w)
    if not is_late(t, w) then
      calls.meet(t, w, a, a.body)
    end
  end,
}

-- Tasks that wait for each other get a worker each, whoever submits them.
progress.spread = {
  clause = "pool.submit.steals",
  needs = { "thread_pool.submit" },
  when = nesting.is_quiet,
  draw = function(d)
    local a, _, workers = nesting.target(d, "wait")
    d:require(
      workers > 0
        and workers <= 2 * d.fuel
        and workers < (d:bound("thread_pool.queue_length") or 64)
    )
    local sources = { "the caller", nesting.has_many_callers(d) and "a task" or nil }
    sources[#sources + 1] = workers <= 4 and "threads" or nil
    a.from = d:pick(sources)
    a.body = nesting.work(d, a, { runs = workers, fuel = d.fuel // workers // 2 })
    return a
  end,
  run = function(t, a, w)
    world.settle(t, w)
    local workers = calls.crew(a).workers
    local meeting = calls.meeting(t, w, workers)
    local to, steps = { on = a.on, lane = a.lane }, a.body
    local function submit(count, task)
      for _ = 1, count do
        offer(t, w, to, task)
      end
    end
    local task = steps and t:steps(meeting, steps) or meeting
    if a.from == "a task" then
      submit(
        1,
        t:steps(function()
          submit(workers - 1, task)
        end, task)
      )
    elseif a.from == "threads" then
      local others = {}
      for _ = 2, workers do
        others[#others + 1] = t:spawn(submit, 1, task)
      end
      submit(1, task)
      for _, other in ipairs(others) do
        other:join()
      end
    else
      calls.inspect(t, w, to, function(inspect)
        submit(workers, t:steps(inspect, task))
        world.settle(t, w)
      end)
    end
    world.settle(t, w)
  end,
}

---Starts a task that submits itself again until `enough` is open, and then adds 1 to `ended`.
local function start_chain(t, to, enough, ended)
  local handle, lane, laps = to.on.handle, { to.lane }, t:counter()
  local function link()
    laps:add()
    -- It leaves the processor to the threads that it is racing.
    if enough:wait(1e-5) then
      ended:add()
    else
      handle:submit(link, table.unpack(lane))
    end
  end
  handle:submit(link, table.unpack(lane))
  laps:wait(2, 0.02)
end

-- While one worker is not blocked, a task gets past the blocked ones, past tasks that keep
-- submitting more, and past a thread that waits for the pool.
progress.overtake = {
  clause = "pool.submit.steals",
  needs = { "thread_pool.submit" },
  when = function(d)
    return nesting.is_quiet(d) and not d.faults
  end,
  draw = function(d)
    local a, _, workers = nesting.target(d, "wait")
    d:require(workers > 0 and workers <= 4)
    a.blocked = d:chance(0.6) and workers - 1 or d:count(0, workers - 1)
    if nesting.has_many_callers(d) then
      a.chains = not d.scheduled and d:chance(0.6) and workers - a.blocked + d:count(0, 1) or nil
      a.waiter = nesting.offers(d, "wait") and d:chance(0.25) or nil
    end
    a.tasks = workers + d:count(0, d.scheduled and 1 or workers + 2)
    return a
  end,
  run = function(t, a, w)
    world.settle(t, w)
    local release, ended, handle = calls.hold(t, w, a, a.blocked), t:counter(), a.on.handle
    -- A full queue may run a chain's next task inside the last, without end.
    local chains = calls.crew(a).room >= 16 and a.chains or 0
    for _ = 1, chains do
      start_chain(t, a, release, ended)
    end
    local waiter = a.waiter and t:spawn(function()
      handle:wait()
    end)
    for _ = 1, a.tasks do
      local done = t:counter()
      done:wait(offer(t, w, a, done) and 1 or 0)
    end
    release:open()
    ended:wait(chains)
    if waiter then
      waiter:join()
    end
  end,
}

---Makes these calls round after round: a number is a loop of that length. The bodies are native, so
---that the next call comes while the workers are still leaving the last.
local function volley(t, w, to, sequence, rounds)
  for _ = 1, rounds do
    for _, call in ipairs(is_late(t, w) and {} or sequence) do
      if math.type(call) then
        local visits = t:tally(call)
        loop(t, to, call, visits)
        visits:expect(1, "pool.for.once")
      else
        local done = t:counter()
        local accepted = offer(t, w, to, done) and 1 or 0
        if call == "task and wait" then
          to.on.handle:wait()
          t:clause("pool.wait"):equal(done:get(), accepted, "tasks finished when wait returned")
        end
        done:wait(accepted)
      end
    end
  end
end

---Calls in quick succession, from one thread or two, meet the workers at every stage of arriving,
---leaving and falling asleep.
local function volleys(clause, need, has_tasks)
  local function draw_sequence(d, threads, first)
    local sequence = { first }
    for position = #sequence + 1, d:count(2, 3) do
      local is_loop = nesting.offers(d, "parallel_for") and (not has_tasks or d:chance(0.6))
      sequence[position] = is_loop and d:count(2, 2 * threads + 1)
        or nesting.offers(d, "wait") and d:chance(0.3) and "task and wait"
        or "task"
    end
    return sequence
  end
  return {
    clause = clause,
    needs = { need },
    weight = 2,
    when = nesting.is_outside,
    draw = function(d)
      local a, threads = nesting.target(d, "wait")
      d:require(threads >= 2 and threads <= 5 and not d.faults)
      a.calls = draw_sequence(d, threads, has_tasks and "task" or nil)
      a.rival = d.main and d:chance(0.6) and draw_sequence(d, threads) or nil
      a.rounds = d:count(1, d.scheduled and 2 or math.min(d.fuel // 2, 100))
      return a
    end,
    run = function(t, a, w)
      local _ <close> = a.rival and t:spawn(volley, t, w, a, a.rival, a.rounds)
      volley(t, w, a, a.calls, a.rounds)
    end,
  }
end

progress.loop_volley = volleys("pool.for.concurrent", "thread_pool.parallel_for", false)
progress.task_volley = volleys("pool.submit.wakes", "thread_pool.submit", true)

local function draw_holders(d)
  local a, _, workers = nesting.target(d, "wait")
  local loops, tasks = nesting.offers(d, "parallel_for"), nesting.offers(d, "submit")
  d:require((loops or tasks) and workers > 0 and workers <= 8)
  a.workers = d:chance(0.3) and d:count(1, workers) or workers
  a.in_loop = loops and (not tasks or d:chance(0.3)) or nil
  return a
end

---Holds workers in tasks, or in another thread's loop, while the steps run.
local function while_held(t, w, a, seconds)
  local release, caller
  if a.in_loop then
    local held, handle, count, lane = t:counter(), a.on.handle, a.workers + 1, { a.lane }
    local gate = t:gate()
    local body = t:steps(held, seconds and function()
      gate:wait(seconds)
    end or gate)
    release, caller =
      gate, t:spawn(function()
        handle:parallel_for(count, body, table.unpack(lane))
      end)
    held:wait(math.min(count, calls.crew(a).threads), 0.02)
  else
    release = calls.hold(t, w, a, a.workers, seconds)
  end
  if a.steps then
    a.steps()
    release:open()
  end
  if caller then
    caller:join()
  end
end

-- Any call may find the workers busy. It may wait for them, so they go on after a while; and if
-- there are no steps here, it is the steps after this one that find them so.
progress.stall = {
  weight = 1.5,
  when = function(d)
    return nesting.is_outside(d) and d.runs <= 2
  end,
  draw = function(d)
    local a = draw_holders(d)
    a.seconds = d.scheduled and d:pick({ 0.05, 0.05, 0.001 }) or 0.002
    if a.in_loop or d:chance(0.4) then
      a.steps = d:steps({ inline = true, size = 3, busy = true })
      d:require(a.steps)
    end
    return a
  end,
  run = function(t, a, w)
    while_held(t, w, a, a.seconds)
  end,
}

-- Workers that are blocked for good hold up nothing but their own pool's work.
progress.block = {
  clause = "pool.independent",
  when = function(d)
    return nesting.is_quiet(d) and d.runs <= 2
  end,
  draw = function(d)
    local a = draw_holders(d)
    a.steps = d:steps({ inline = true, size = 4, busy = true, blocked = a.on, locked = a.in_loop })
    d:require(a.steps)
    return a
  end,
  run = function(t, a, w)
    world.settle(t, w)
    while_held(t, w, a)
  end,
}

-- Whatever has gone before, idle workers stop using the processor. CPU time is all that is
-- measured, and a busy machine only lowers it.
progress.idle = {
  clause = "pool.idle",
  weight = 0.7,
  when = function(d)
    return nesting.is_quiet(d) and d.runs == 1 and not d.scheduled and not d.faults and not d.mixed
  end,
  draw = function(d)
    return (nesting.target(d, "wait"))
  end,
  run = function(t, a, w)
    world.settle(t, w)
    local crew, threads = calls.crew(a), t:live("threads")
    local spin = 1e-6 * (t:bound("thread_pool.spin_microseconds") or 0)
    if spin == 0 or spin > 0.01 then
      -- Spinning may last seconds, so only a lone pool that does none is judged. A library may take
      -- the option with each loop.
      if crew.spins or threads > crew.workers or not t:has("thread_pool.parallel_for") then
        return
      end
      t:prepare("pool.for.parallel", function() calls.meet(t, w, a) end)
      -- If its workers start on first use, the threads seen before were another pool's.
      threads = t:live("threads")
      if threads > crew.workers then
        return
      end
    end
    local total, allowed = 0, pools.idle_slack + threads * (2 * math.min(spin, 0.01) + 5e-4)
    repeat
      local used = t:idle_cpu(0.004)
      total = total + used
      t:at_most(total, allowed, "CPU seconds while idle")
    until used < 1e-4
  end,
}

return progress
