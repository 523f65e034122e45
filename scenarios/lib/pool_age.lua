-- The operations that make a pool or an environment old. Age changes nothing: narrow counters wrap,
-- callers come and go, and memory does not grow. They are dear, so they have a model of their own.
local calls = require("lib.pool_calls")
local nesting = require("lib.pool_nesting")
local world = require("lib.pool_world")

local age = {}

---The deep states that they reach.
age.states = { "65,536 calls on one pool" }

---Enough lives for the leak check to meet a leak that one in 500 has.
age.LIVES = 520

---The `setup` of such a model.
---@param kind "pool"|"session"
---@return pp.SetupFields
function age.setup(kind)
  local young = world.setup(kind)
  return {
    draw = function(d)
      local a = young.draw(d)
      a.machine, a._small = nil, true
      return a
    end,
    run = function(t, a)
      local w = young.run(t, a, {})
      w.aged, w.leak_clause =
        t:counter(), kind == "pool" and "pool.destroy.joins" or "session.lifetime"
      return w
    end,
  }
end

---Makes an operation of which each program runs only the first.
---@param fields pp.OperationFields
---@return pp.OperationFields
function age.operation(fields)
  local run = fields.run
  function fields.when(d)
    return d.main and d.runs == 1
  end
  function fields.run(t, a, w)
    if w.aged:add() == 1 then
      run(t, a, w)
    end
  end
  return fields
end

---Nearly always `most`, but it shrinks.
---@param d pp.Drawer
---@param most integer
---@return integer
function age.draw_times(d, most)
  return d:chance(0.9) and most or d:count(1, most, { 256 })
end

---Repeats some calls, on pools that nothing else is using, and checks that the heap does not grow.
---@param t pp.Context
---@param w table the world
---@param times integer
---@param batch integer how many calls each round has in progress at once
---@param round fun(number: integer)
---@return integer rounds that there was time for
function age.wear(t, w, times, batch, round)
  local done = 0
  local function run(rounds)
    for _ = 1, rounds do
      if (done < 1000 or done % 16 == 0) and world.is_late(t, w) then
        return
      end
      done = done + 1
      round(done)
    end
  end
  if times >= 10 and t:has("heap_ledger") then
    local shared, threads, peak = t:has("thread_pool.shared_workers"), t:live("threads"), nil
    -- Each thread may keep a cache of the blocks that a batch needs. Workers that belong to the
    -- process may become more at any time, and may free a pool a little after its destroy.
    local function slack()
      return (8 * batch + 16) * (math.max(threads, shared and t:live("threads") or 0) + 4)
    end
    t:clause(w.leak_clause):plateau("blocks", times // 10, function(rounds)
      run(rounds)
      peak = peak or t:peak("blocks")
      for _ = 1, shared and 50 or 0 do
        if t:live("blocks") > peak + slack() then
          t:gate():wait(0.01)
        end
      end
    end, slack)
  end
  run(times - done)
  if done * batch > 1 << 16 then
    t:reached(age.states[1])
  end
  return done
end

local LOOPS =
  { ["is left to itself"] = 66000, ["needs every thread"] = 520, ["has a new caller"] = 140 }

---@type table<string, pp.OperationFields>
age.operations = {}

age.operations.many_loops = age.operation({
  clause = "pool.for.parallel",
  needs = { "thread_pool.parallel_for" },
  weight = 2,
  draw = function(d)
    local a, threads = nesting.target(d, "loop")
    d:require(threads >= 2 and threads <= 4)
    a.each = d:pick({
      "needs every thread",
      "has a new caller",
      "needs every thread",
      "has a new caller",
      "is left to itself",
    })
    a.times = age.draw_times(d, LOOPS[a.each])
    return a
  end,
  run = function(t, a, w)
    local handle, lane, threads, visits =
      a.on.handle, { a.lane }, calls.crew(a).threads, t:counter()
    local body = a.each == "is left to itself" and visits or t:steps(visits, t:barrier(threads))
    local function loop()
      handle:parallel_for(threads, body, table.unpack(lane))
    end
    calls.meet(t, w, a)
    local done = age.wear(t, w, a.times, 1, a.each == "has a new caller" and function()
      t:spawn(loop):join()
    end or loop)
    t:clause("pool.for.once"):equal(visits:get(), done * threads, "indexes run")
    calls.meet(t, w, a)
  end,
})

age.operations.many_tasks = age.operation({
  clause = "pool.submit.once",
  needs = { "thread_pool.submit" },
  draw = function(d)
    local a, _, workers = nesting.target(d, "wait")
    d:require(workers >= 1 and workers <= 2)
    -- Odd batches, so that some tasks are queued on either side of a wrap.
    a.batch = d:chance(0.2) and d:pick({ 1, 7 }) or 199
    a.times = age.draw_times(d, a.batch < 199 and 300 or 335 * workers)
    return a
  end,
  run = function(t, a, w)
    local handle, lane, ran = a.on.handle, { a.lane }, t:counter()
    local batch = math.min(a.batch, calls.crew(a).room)
    age.wear(t, w, a.times, batch, function(round)
      for _ = 1, batch do
        handle:submit(ran, table.unpack(lane))
      end
      ran:wait(round * batch)
    end)
  end,
})

return age
