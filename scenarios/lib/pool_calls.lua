-- The calls that a generated program makes on a pool or a session, and its account of their tasks.
local nesting = require("lib.pool_nesting")
local options = require("lib.pool_options")
local world = require("lib.pool_world")

local calls = {}

-- A function that crosses threads takes a copy of all that it captures, so those here capture other
-- functions and never a module.
local try = options.try

---A pool or a session.
---@class pp.Host: pp.PoolOwner
---@field balance pp.Counter minus the number of its unfinished tasks
---@field accepted pp.Counter
---@field ended pp.Counter
---@field drains boolean
---@field closing? pp.Gate only if it may refuse tasks while it drains
---@field closes_idle? boolean it may refuse loops too, which its tasks cannot do without
---@field callbacks? pp.WorkCallbacks
---@field given? pp.WorkCallbackOptions which of those are null
---@field attended? pp.Gate open once a worker has been seen at its work

---Where work goes: the arguments of any step that gives some.
---@class pp.Target
---@field on pp.Host
---@field lane? pp.Lane

---@param t pp.Context
---@param owner table
---@param drains boolean
---@return pp.Host
function calls.host(t, owner, drains)
  owner.balance, owner.accepted, owner.ended = t:counter(), t:counter(), t:counter()
  owner.drains = drains
  return owner
end

---@param to pp.Target
---@return pp.Crew
local function crew_of(to)
  return to.on[to.lane or "intra_op"]
end
calls.crew = crew_of

-- A pool's methods take no lane, not even nil.
local function lane_of(to)
  return table.unpack({ to.lane })
end

---Adds the check that, on any thread but this one, the body runs between start and stop.
---@param t pp.Context
---@param to pp.Target
---@param body pp.Body
---@return pp.Body
function calls.announced(t, to, body)
  local callbacks, given, global = to.on.callbacks, to.on.given or {}, not to.on.entitled
  if
    not callbacks
    or given.on_enqueue == false
    or given.on_start == false
    or given.on_stop == false
  then
    return body
  end
  local caller = t:this_thread().id
  return t:steps(function()
    if not callbacks:is_working() and t:this_thread().id ~= caller then
      local ignored = global and callbacks:counts().enqueued == 0
      t:clause(ignored and "callbacks.global" or "callbacks.paired")
        :fail("work ran outside its session's start and stop")
    end
  end, body)
end

---@param t pp.Context
---@param to pp.Target
---@param count integer
---@param body pp.Body
function calls.loop(t, to, count, body)
  local done, problem = try(t, to.on.handle.parallel_for, to.on.handle, count, body, lane_of(to))
  t:check(done, not done and problem.message or nil)
end

---Submits tasks whose places have been taken from `spare`, and returns how many were accepted.
local function submit(t, w, to, count, body, has_room)
  local host, crew, refused = to.on, crew_of(to), 0
  w.balance:add(-count)
  host.balance:add(-count)
  local task = t:steps(body, host.ended, crew.spare, host.balance, w.balance)
  for _ = 1, count do
    local accepted, problem = try(t, host.handle.submit, host.handle, task, lane_of(to))
    if not accepted then
      local is_full = not has_room and (problem.status == "exhausted" or problem.status == "busy")
      local is_late = host.closing and host.closing:is_open()
      t:check(is_full or is_late or crew.workers == 0 or t:injected() > 0, problem.message)
      refused = refused + 1
      crew.spare:add()
      host.balance:add()
      w.balance:add()
    end
  end
  host.accepted:add(count - refused)
  return count - refused
end

---Submits a task unless the queue may be full. A full queue may block its caller, which would be
---for good if that were the last free worker.
---@param t pp.Context
---@param w pp.PoolWorld
---@param to pp.Target
---@param body pp.Body
---@return boolean accepted
local function offer(t, w, to, body)
  local crew, accepted = crew_of(to), false
  crew.landing:add(-1)
  local spare = crew.spare:add(-1)
  if spare >= 0 then
    -- Loops may have places in the queue too.
    accepted = submit(t, w, to, 1, body, 2 * spare >= crew.room) == 1
  else
    crew.spare:add()
  end
  crew.landing:add()
  return accepted
end
calls.offer = offer

---Submits tasks however full the queue is, for a caller that may be blocked.
---@param t pp.Context
---@param w pp.PoolWorld
---@param to pp.Target
---@param count integer
---@param body pp.Body
---@return integer accepted
function calls.force(t, w, to, count, body)
  local crew = crew_of(to)
  crew.spare:add(-count)
  crew.landing:wait(0)
  return submit(t, w, to, count, body, false)
end

---@class pp.Relay: pp.Target
---@field tasks integer
---@field generations? integer
---@field seconds? number each task waits so long first
---@field loops? boolean each task runs a loop

---Starts tasks of which each submits the next, to the other lane if there are two.
---@param t pp.Context
---@param w pp.PoolWorld
---@param a pp.Relay
---@return pp.Counter balance minus the number that are unfinished
function calls.relay(t, w, a)
  local balance, never, seconds, loops = t:counter(), t:gate(), a.seconds, a.loops
  local crosses = a.on.inter_op and t:has("session.inter_op")
  local function start(to, generations)
    local body = balance ---@type pp.Body
    if generations > 0 then
      local onward = { on = to.on, lane = crosses and not to.lane and "inter_op" or nil }
      body = t:steps(function()
        start(onward, generations - 1)
      end, body)
    end
    if loops then
      local handle, lane = to.on.handle, { to.lane }
      body = t:steps(function()
        local visits = t:tally(3)
        handle:parallel_for(3, visits, table.unpack(lane))
        visits:expect(1, "pool.for.once")
      end, body)
    end
    body = seconds and t:steps(function()
      never:wait(seconds)
    end, body) or body
    balance:add(-1)
    if not offer(t, w, to, body) then
      balance:add()
    end
  end
  for _ = 1, a.tasks do
    start(a, a.generations or 0)
  end
  return balance
end

---Adds to a step's arguments those of a relay, which may have no tasks if `fewest` is 0.
---@param d pp.Drawer
---@param a table
---@param fewest integer
---@return table a
function calls.draw_relay(d, a, fewest)
  a.tasks = d:count(fewest, math.min(d.fuel // 2, (d.scheduled or d:chance(0.6)) and 3 or 70))
  if a.tasks > 0 and a.tasks <= 3 then
    a.generations = nesting.has_many_callers(d)
        and d:chance(0.4)
        and d:count(1, math.min(d.fuel // 4, 3))
      or nil
    a.seconds = d.runs <= 4 and d:chance(0.5) and (d.scheduled and 0.01 or 0.001) or nil
    a.loops = d:has("thread_pool.nested") and d:has("thread_pool.parallel_for") and d:chance(0.3)
      or nil
  end
  return a
end

---Keeps workers in tasks until the gate that it returns is opened, or `seconds` have passed.
---@param t pp.Context
---@param w pp.PoolWorld
---@param to pp.Target
---@param workers integer
---@param seconds? number
---@return pp.Gate
function calls.hold(t, w, to, workers, seconds)
  local held, release, caller = t:counter(), t:gate(), t:this_thread().id
  local function hold()
    held:add()
    if t:this_thread().id ~= caller then
      release:wait(seconds)
    end
  end
  for number = 1, workers do
    -- In a pool that does not steal, one may be queued behind another.
    if not (offer(t, w, to, hold) and held:wait(number, 0.02)) then
      return release
    end
  end
  if workers > 0 and workers == crew_of(to).workers then
    t:reached("every worker blocked")
  end
  return release
end

---Makes a body that waits until `parties` threads are in it, or a fault has excused some.
---@param t pp.Context
---@param w pp.PoolWorld
---@param parties integer
---@return pp.Body
function calls.meeting(t, w, parties)
  if not w.faults then
    return t:barrier(parties)
  end
  local arrived = t:counter()
  return t:steps(arrived, function()
    repeat
    until arrived:wait(parties, 0.005) or t:injected() > 0
  end)
end

---Has `gather` run a body on the threads of a pool that nothing else is using, and checks the
---workers against the pool's options.
---@param t pp.Context
---@param w pp.PoolWorld
---@param to pp.Target
---@param gather fun(inspect: pp.Body)
function calls.inspect(t, w, to, gather)
  local crew, caller, workers = crew_of(to), t:this_thread().id, {}
  local recorder = t:recorder(options.inspection(t, crew))
  gather(calls.announced(t, to, recorder))
  for _, thread in ipairs(recorder:threads()) do
    if thread.id ~= caller then
      workers[#workers + 1] = thread
      world.note_worker(t, w, thread.id, crew.serial)
    end
  end
  options.check_workers(t, w, crew, workers)
  if #workers > 0 and to.on.attended then
    to.on.attended:open()
  end
end

---Checks that every thread of such a pool comes to a loop, and then runs `body` on each.
---@param t pp.Context
---@param w pp.PoolWorld
---@param to pp.Target
---@param body? pp.Body
function calls.meet(t, w, to, body)
  local threads = crew_of(to).threads
  local meeting = calls.meeting(t, w, threads)
  calls.inspect(t, w, to, function(inspect)
    calls.loop(t, to, threads, t:steps(inspect, meeting, table.unpack({ body })))
  end)
end

---Destroys a pool or releases a session, and checks that it leaves no task and no thread.
---@param t pp.Context
---@param w pp.PoolWorld
---@param host pp.Host
---@param drain_clause string
---@param thread_clause string
function calls.close(t, w, host, drain_clause, thread_clause)
  if not host.drains or host.closes_idle then
    host.balance:wait(0)
  elseif host.balance:get() < 0 then
    t:reached("closed with a backlog")
  end
  if host.closing then
    host.closing:open()
  end
  options.call(t, host.handle.close, host.handle)
  if host.balance:get() < 0 then
    t:clause(drain_clause):equal(-host.balance:get(), 0, "unfinished tasks after closing")
  end
  if host.entitled then
    options.bury(w, host)
  end
  world.count_threads(t, w, thread_clause)
end

return calls
