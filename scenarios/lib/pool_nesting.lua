-- Which pool or session a step of a generated program may use, so that no correct backend
-- deadlocks.
--
-- Each has a `_rank`, and work may wait only for a higher rank than its own. Sessions that are
-- `_global` have the same pools and rank, and among them `_turn` does the same job: a session can
-- be called during its release only from its own work. An inter-op lane ranks just below its
-- intra-op one. A pool whose loops do not nest may hold its one lock for the whole of a loop.
--
-- Steps see these fields of the blocks around them:
--   inside     the pool or session whose work they are; `level` is the highest rank of lane so far
--   looping    that work is in one of its loops
--   in_a_loop  it is, or may run, inside a loop of any pool
--   busy       some workers are being held
--   blocked    the pool or session whose workers are held until these steps end
--   locked     they are held in a loop
local nesting = {}

---The rank of the global pools.
nesting.GLOBAL = 2

---@param d pp.Drawer
---@return integer rank for new pools, which the work that makes them may wait for
function nesting.rank(d)
  return (d.inside and d.inside._rank or 0) + d:pick({ 1, 3, 4 })
end

---@param d pp.Drawer
---@param call "parallel_for"|"submit"|"wait"
---@return boolean
function nesting.offers(d, call)
  if d.setup._kind == "pool" then
    return d:has("thread_pool." .. call)
  end
  return call == "parallel_for" or d:has("session." .. call)
end

---Whether calls on one pool or session may overlap. Otherwise its callers take turns, so none may
---wait for another, and its own work can only start nested loops.
---@param d pp.Drawer
---@return boolean
function nesting.has_many_callers(d)
  return d.setup._kind ~= "pool" or d:has("thread_pool.many_callers")
end

---Whether the step is outside all work, where it may be blocked.
---@param d pp.Drawer
---@return boolean
function nesting.is_outside(d)
  return not d.inside
end

---Whether nothing else will use the pools, once the program has settled.
---@param d pp.Drawer
---@return boolean
function nesting.is_quiet(d)
  return d.main and not d.busy and d.runs <= 8
end

---Whether the step runs seldom enough to make pools.
---@param d pp.Drawer
---@return boolean
function nesting.may_start_threads(d)
  return d.runs <= (d.scheduled and 2 or 4) and d.fuel >= 4
end

---Whether the step may make a pool and run a loop on it.
---@param d pp.Drawer
---@return boolean
function nesting.may_use_new_pool(d)
  return nesting.may_start_threads(d) and nesting.may_loop(d)
end

---Whether the program is one of races, whose few schedules are wasted on what has none.
---@param d pp.Drawer
---@return boolean
function nesting.is_racing(d)
  return d.scheduled and not d.faults
end

---Whether a loop may start here, on a pool that nothing around it uses.
---@param d pp.Drawer
---@return boolean
function nesting.may_loop(d)
  return not d.in_a_loop or d:has("thread_pool.nested")
end

local function level_of(host, lane)
  return 2 * host._rank + (lane and 0 or 1)
end

local function shares_pools(host, other)
  return other and (host == other or host._global and other._global)
end

local function may_use(d, host, lane, use)
  if shares_pools(host, d.blocked) and (host ~= d.blocked or use ~= "queue" or d.locked) then
    return false
  elseif use ~= "queue" and not nesting.may_loop(d) then
    return false
  elseif not d.inside or host._rank > d.inside._rank then
    return true
  elseif
    use == "wait"
    or use == "queue" and not nesting.has_many_callers(d)
    or host ~= d.inside and not (shares_pools(host, d.inside) and host._turn > d.inside._turn)
  then
    return false
  end
  local level, nests = level_of(host, lane), d:has("thread_pool.nested")
  if use == "loop" then
    return level > d.level or level == d.level and nests
  end
  return level > d.level or nests or not d.looping
end

---@param d pp.Drawer
---@return pp.Lane? lane nil for the intra-op one
function nesting.lane(d)
  return d:has("session.inter_op") and d:chance(d.setup._inter_op_share) and "inter_op" or nil
end

---Begins a step's arguments with where its work goes.
---@param d pp.Drawer
---@param use "loop"|"queue"|"wait" a task that the step does not wait for is only queued
---@param where? fun(host: table): any
---@return table a
---@return integer threads of that pool
---@return integer workers
function nesting.target(d, use, where)
  local lane = nesting.lane(d)
  local host = d:one(d.setup._kind, function(host)
    return may_use(d, host, lane, use) and (not where or where(host))
  end)
  local sizes = host._sizes or host
  local threads = lane and sizes.inter_op_threads or sizes.threads
  return { on = host, lane = lane }, threads, d:has("thread_pool.caller") and threads - 1 or threads
end

---Draws the steps of a task or a loop. They count as inside all the work around them too, since a
---task may run on the thread that submits it.
---@param d pp.Drawer
---@param a table from `target`
---@param fields table for `d:steps`
---@return table?
function nesting.work(d, a, fields)
  if a.on == d.blocked then
    return nil
  end
  fields.inside, fields.level = a.on, math.max(d.level or 0, level_of(a.on, a.lane))
  fields.in_a_loop = fields.looping or d.in_a_loop
  fields.looping = fields.looping or d.looping and shares_pools(a.on, d.inside) or false
  return d:steps(fields)
end

return nesting
