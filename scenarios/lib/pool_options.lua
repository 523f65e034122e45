-- A pool's options in a generated program: how they are drawn, and what they promise of its
-- workers.
local affinity = require("lib.affinity")
local pools = require("lib.thread_pool")

local options = {}

---What a pool is entitled to where only its threads at work are limited.
options.ANY_THREADS = 1 << 16

-- A library may refuse a pool of more threads than this.
local LARGE = 16

---What a program knows of one pool, which may be a lane of several sessions.
---@class pp.Crew
---@field serial integer
---@field threads integer
---@field workers integer
---@field room integer how many tasks surely fit in its queues
---@field spare pp.Counter `room`, less the unfinished tasks
---@field landing pp.Counter minus the number of submits in progress that count on that room
---@field spins boolean
---@field flush boolean
---@field manager? pp.ThreadManager
---@field affinity? string
---@field inherited string its creator's CPUs, each between commas
---@field confinements integer the world's, when it was made
---@field creator_flushed boolean
---@field lazy? boolean some of its workers were not started with it

local function draw_size(d)
  if d.scheduled then
    return d:pick({ 2, 3, 2, 3, 2, 3, 1, 4 })
  elseif d.main and d.runs == 1 and not d.setup._small and d:chance(0.1) then
    return d:pick({ 4, 4, 32, 64 }) + d:count(1, 6)
  end
  return d:pick({ 2, 3, 2, 3, 1, 4, 5 })
end

---@param d pp.Drawer
---@param lanes? boolean for an intra-op and an inter-op pool
---@param odds? number of each option that shapes the workers, where it is not to be rare
---@return table drawn
function options.draw(d, lanes, odds)
  local a = { threads = draw_size(d) }
  a.inter_op_threads = lanes and d:pick(d.scheduled and { 1, 2 } or { 1, 2, 2, 3 }) or nil
  if d:has("thread_pool.spin") and d:chance(d.scheduled and 0.85 or 0.7) then
    a.spin = d:chance(0.15)
  end
  -- Many more spinning threads than cores would leave the program no time.
  if d:has("thread_pool.spin") and a.threads > LARGE then
    a.spin = false
  end
  a.denormal_as_zero = d:has("thread_pool.denormal") and d:chance(odds or 0.3) or nil
  a.managed = d:has("thread_pool.manager") and d:chance(odds or 0.25) or nil
  local workers = pools.workers(d, a.threads)
  -- Reading the machine's topology is thousands of steps of a schedule.
  local pins = odds or d.scheduled and not d.faults and 0.02 or 0.15
  if d:has("thread_pool.affinity") and workers > 0 and workers <= LARGE and d:chance(pins) then
    a.affinity = affinity.draw(d, workers)
  end
  return a
end

---Calls `action`, and checks that it leaves this thread's floating-point mode alone.
---@param t pp.Context
---@param action function
---@param ... any
---@return boolean succeeded
---@return any result or the error
function options.try(t, action, ...)
  local mode = t:float_mode()
  local succeeded, result = t:try(action, ...)
  if t:float_mode() ~= mode then
    t:clause("pool.denormal.caller"):equal(t:float_mode(), mode, "the caller's floating-point mode")
  end
  return succeeded, result
end

---The same, for an action that must succeed.
---@param t pp.Context
---@param action function
---@param ... any
function options.call(t, action, ...)
  local succeeded, problem = options.try(t, action, ...)
  t:check(succeeded, not succeeded and problem.message or nil)
end

local function new_crew(t, w, threads, given, creator)
  local room = math.max((t:bound("thread_pool.queue_length") or 65) - 1, 1)
  return {
    serial = w.serials:add(),
    threads = threads,
    workers = pools.workers(t, threads),
    room = room,
    spare = t:counter(room),
    landing = t:counter(),
    spins = given.spin ~= false,
    flush = given.denormal_as_zero == true,
    manager = given.manager,
    inherited = "," .. table.concat(creator.cpus, ",") .. ",",
    confinements = w.confinements:get(),
    creator_flushed = creator.flushes_denormals,
  }
end

---A handle that has pools of its own.
---@class pp.PoolOwner
---@field handle any
---@field options? pp.ThreadingOptions
---@field intra_op pp.Crew
---@field inter_op? pp.Crew
---@field entitled? integer to so many threads

---Makes a pool, an environment or a session with the drawn options.
---@param t pp.Context
---@param w pp.PoolWorld
---@param a table drawn
---@param make fun(given: table): any
---@return pp.PoolOwner
function options.create(t, w, a, make)
  local given = {
    threads = a.threads,
    inter_op_threads = a.inter_op_threads,
    spin = a.spin,
    denormal_as_zero = a.denormal_as_zero,
    manager = a.managed and t:thread_manager() or nil,
    affinity = a.affinity and affinity.spell(a.affinity, w.letters),
  }
  local creator = t:this_thread()
  local owner = { intra_op = new_crew(t, w, a.threads, given, creator) }
  owner.intra_op.affinity = given.affinity
  local workers = owner.intra_op.workers
  if a.inter_op_threads then
    owner.inter_op = new_crew(t, w, a.inter_op_threads, given, creator)
    workers = workers + owner.inter_op.workers
  end
  -- Without the caller, only how many work at once is limited: it may have a supervisor or spares.
  owner.entitled = t:has("thread_pool.caller") and workers or options.ANY_THREADS
  w.granted:add(owner.entitled)
  if given.affinity then
    w.pinned:open()
  end
  local started = t:made("threads")
  local made, handle = options.try(t, make, given)
  local lazy = t:made("threads") - started < workers
  for _, crew in ipairs({ owner.intra_op, owner.inter_op }) do
    crew.lazy = lazy
  end
  if not made then
    (a.threads > LARGE and t.skip or t.fail)(t, handle.message)
  end
  t:clause("pool.affinity.applied"):equal(t:this_thread().cpus, creator.cpus, "the creator's CPUs")
  owner.handle, owner.options = handle, given
  return owner
end

---Accounts for the pools of an owner whose last handle has been closed.
---@param w pp.PoolWorld
---@param owner pp.PoolOwner
function options.bury(w, owner)
  if owner.intra_op.manager then
    owner.intra_op.manager:close()
  end
  w.returned:add(owner.entitled)
end

---Makes a body which checks, on any thread but this one, what only that thread can see.
---@param t pp.Context
---@param crew pp.Crew
---@return function?
function options.inspection(t, crew)
  local caller, manager, flush = t:this_thread().id, crew.manager, crew.flush
  return (manager or flush)
      and function()
        if t:this_thread().id == caller then
          return
        elseif manager then
          t:clause("pool.manager")
            :check(manager:owns_this_thread(), "a worker is not the manager's")
        end
        if flush then
          local state = t:float_state()
          t:clause("pool.denormal.workers"):equal(
            { state.flush_to_zero, state.denormals_are_zero },
            { true, true },
            "whether a worker flushes results and operands"
          )
        end
      end
    or nil
end

---Checks the masks and modes of some of a pool's workers.
---@param t pp.Context
---@param w pp.PoolWorld
---@param crew pp.Crew
---@param workers pp.Sighting[]
function options.check_workers(t, w, crew, workers)
  local judge, unclaimed = t:clause("pool.affinity.applied"), {}
  for group in (crew.affinity or ""):gmatch("[^;]+") do
    local mask = table.concat(affinity.cpus(group), ",")
    unclaimed[mask] = (unclaimed[mask] or 0) + 1
  end
  -- A worker that starts late, or belongs to the process, may have inherited another mask.
  local inherits = crew.confinements == w.confinements:get()
    and not (crew.lazy and w.pinned:is_open())
    and not t:has("thread_pool.shared_workers")
  -- Without the option, a worker may keep the mode of the thread that started it.
  local may_flush = crew.flush or crew.creator_flushed or w.flushed:is_open()
  for _, worker in ipairs(workers) do
    if worker.flushes_denormals and not may_flush and t:has("thread_pool.denormal") then
      t:clause("pool.denormal.workers"):fail("a worker flushes denormals without the option")
    end
    local mask = table.concat(worker.cpus, ",")
    if crew.affinity then
      unclaimed[mask] = (unclaimed[mask] or 0) - 1
      judge:check(
        unclaimed[mask] >= 0,
        ("with '%s', a worker has CPUs %s"):format(crew.affinity, mask)
      )
    elseif inherits then
      for _, cpu in ipairs(worker.cpus) do
        judge:check(
          crew.inherited:find("," .. cpu .. ",", 1, true),
          "a worker has left its creator's mask"
        )
      end
    end
  end
end

return options
