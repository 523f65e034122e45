-- How one pool shares its threads out, whatever it has done before: no chain of tasks keeps them,
-- and no run of costly indexes is left to one. Each step takes thousands of calls, so they are kept
-- apart from model.lua.
local balance = require("lib.balance")
local chain = require("lib.chains")
local pools = require("lib.thread_pool")
local pp = require("poolproof")

---@type table<string, pp.OperationFields>
local operations = {}

local function is_single(d)
  return d.main and d.runs == 1
end

-- The size of the pool says what its chains must get past. Only a program's first such step runs.
operations.chains = {
  clause = "pool.submit.chains", needs = { "thread_pool.many_callers" }, weight = 2,
  when = is_single,
  draw = function(d)
    local threads, most_leaves = d.setup.threads, chain.most_leaves(d)
    if threads == 1 and d:chance(0.5) then
      return { leaves = d:chance(0.8) and most_leaves or d:count(1, most_leaves) }
    elseif pools.workers(d, threads) == 2 and d:chance(0.8) then
      return { threads = threads, turns = d:count(1, 100), many = d:chance(0.3) or nil }
    end
    return { count = d:count(1, 3) }
  end,
  run = function(t, a, w)
    if w.chains:add() > 1 then
      return
    elseif a.leaves then
      chain.fanning_out(t, w.pool, a.leaves)
    elseif a.turns then
      chain.beside_a_full_queue(t, w.pool, a)
    else
      chain.beside_a_task(t, w.pool, a.count)
    end
  end,
}

operations.skewed_loop = {
  clause = "pool.for.balanced", needs = { "thread_pool.rebalances" },
  when = function(d) return is_single(d) and d.setup.threads > 1 end,
  draw = function(d)
    local count = (3 * balance.COSTLY << d:pick({ 0, 1, 2, 3, 5, 7, 9 })) + d:count(0, 100)
    local last = count - balance.COSTLY + 1
    return { count = count, first = 1 + (last - 1) * d:pick({ 11, 11, 0, 1, 3, 4, 6, 7, 9 }) // 11 }
  end,
  run = function(t, a, w) balance.expect_shared(t, w.pool, a.count, a.first) end,
}

pp.model("programs", {
  needs = { "thread_pool" },
  programs = { long = 20, races = 0 },
  timeout = 30,
  setup = {
    draw = function(d)
      local a = { threads = d:pick({ 1, 2, 3, 1, 3, 1, 5 }) }
      if d:has("thread_pool.spin") then
        a.spin = d:chance(0.5)
      end
      return a
    end,
    run = function(t, a) return { pool = t:thread_pool(a), chains = t:counter() } end,
  },
  operations = operations,
})
