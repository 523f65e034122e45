-- The world of a generated program for thread pools or sessions: the machine that it sees, and its
-- accounts of the backend's threads and unfinished tasks.
local affinity = require("lib.affinity")

local world = {}

-- Threads beyond so many are not followed from one pool to another.
local THREADS_FOLLOWED = 512

---@class pp.PoolWorld
---@field machine pp.Machine
---@field letters pp.Letters
---@field faults? boolean calls may fail, so a pool may be smaller than it was asked to be
---@field mixed? boolean other models have threads and memory too
---@field deadline number
---@field cpu_deadline number
---@field main integer the main thread's id
---@field before integer the backend's threads at the start
---@field granted pp.Counter how many threads all pools so far were entitled to
---@field returned pp.Counter and those of them that are gone
---@field balance pp.Counter minus the number of unfinished tasks
---@field serials pp.Counter numbers the pools
---@field employers pp.Tally the pool that each worker was seen in
---@field confinements pp.Counter changes of the main thread's mask
---@field pinned pp.Gate open once a pool has been given an affinity
---@field flushed pp.Gate open once the program has made a thread flush denormals

---The deep states that the shared operations reach.
world.states = {
  "every worker blocked",
  "a queue is full",
  "a task ran on its submitter",
  "closed with a backlog",
}

local function draw_quota(d, cpus)
  local limits = {}
  for level = 1, d:pick({ 1, 1, 2, 3 }) do
    limits[level] = not d:chance(0.2) and d:count(1, cpus + 2) / 2 or math.huge
  end
  return limits
end

local function draw_machine(d)
  local cpus =
    d:count(2, d.nightly and d:chance(0.05) and 1100 or d:pick({ 8, 8, 8, 70 }), { 64, 1024 })
  local machine = { cpus = cpus, cores = d:chance(0.3) and (cpus + 1) // 2 or nil }
  if d:chance(0.8) then
    machine.quota, machine.cgroup = draw_quota(d, cpus), d:pick({ "v2", "v1" })
    machine.period = d:chance(0.3) and d:pick({ 50000, 1000000 }) or nil
  end
  return machine
end

---The `setup` of a model.
---@param kind "pool"|"session" the objects that take its work
---@return pp.SetupFields
function world.setup(kind)
  return {
    draw = function(d)
      local machine = not d.mixed and not d.scheduled and d:chance(0.45) and draw_machine(d) or nil
      return {
        machine = machine,
        faults = d.faults or nil,
        mixed = d.mixed or nil,
        _kind = kind,
        _inter_op_share = kind == "session" and d:pick({ 0.3, 0.3, 0.1, 1 }) or 0,
      }
    end,
    run = function(t, a)
      local machine = a.mixed and {} or t:machine(a.machine or {})
      local main = t:this_thread()
      return {
        machine = machine,
        letters = affinity.letters(main.cpus),
        faults = a.faults,
        mixed = a.mixed,
        deadline = t:now() + t:size({ quick = 1.5, controlled = math.huge }),
        cpu_deadline = os.clock() + t:size({ quick = 0.3, controlled = math.huge }),
        main = main.id,
        before = t:live("threads"),
        granted = t:counter(),
        returned = t:counter(),
        balance = t:counter(),
        serials = t:counter(),
        employers = t:tally(THREADS_FOLLOWED),
        confinements = t:counter(),
        flushed = t:gate(),
        pinned = t:gate(),
      }
    end,
  }
end

---Waits for every task, with no call to the backend.
---@param w pp.PoolWorld
function world.settle(_, w)
  w.balance:wait(0)
end

---Whether to leave out the rest of the program's repeated work. A correct pool that spins without
---yielding needs a time slice for each loop when its threads outnumber the cores.
---@param t pp.Context
---@param w pp.PoolWorld
---@return boolean
function world.is_late(t, w)
  return t:now() > w.deadline or os.clock() > w.cpu_deadline
end

---Gives up a program that is getting on, but so slowly that its time limit would look like a hang.
---@param t pp.Context
---@param w pp.PoolWorld
function world.keep_time(t, w)
  if t:now() > w.deadline + 1.5 then
    t:skip("the backend is too slow for this program")
  end
end

---@param d pp.Drawer
---@return string? group for `confine`
function world.draw_mask(d)
  return not d.mixed and d:chance(0.5) and affinity.draw(d, 1) or nil
end

---Gives the main thread another mask, which the workers of its next pools inherit.
---@param t pp.Context
---@param w pp.PoolWorld
---@param group? string a pattern of lib/affinity.lua; the mask stays if there is none
function world.confine(t, w, group)
  if group then
    w.confinements:add()
    t:set_cpus(affinity.cpus(affinity.spell(group, w.letters)))
  end
end

---Checks that the backend has no more threads than its open pools are entitled to.
---@param t pp.Context
---@param w pp.PoolWorld
---@param clause? string
function world.count_threads(t, w, clause)
  if w.mixed or t:has("thread_pool.shared_workers") then
    return
  end
  -- In this order, a pool that comes or goes meanwhile can only raise the limit.
  local returned, live = w.returned:get(), t:live("threads") - w.before
  local limit = w.granted:get() - returned
  if live > limit then
    (clause and t:clause(clause) or t):at_most(live, limit, "the backend's threads")
  end
end

---Checks that a worker has never been seen in another pool.
---@param t pp.Context
---@param w pp.PoolWorld
---@param id integer the thread's
---@param serial integer the pool's
function world.note_worker(t, w, id, serial)
  local slot = id - w.main
  if slot >= 1 and slot <= THREADS_FOLLOWED and not t:has("thread_pool.shared_workers") then
    local employer = w.employers:get(slot)
    t:check(employer == 0 or employer == serial, "one worker serves two pools")
    w.employers:add(slot, serial - employer)
  end
end

return world
