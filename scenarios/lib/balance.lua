-- Loops in which a run of indexes costs far more than the rest.
local balance = {}

local COSTLY = 48
balance.COSTLY = COSTLY

---Whether more than one thread runs the costly indexes from `first`. Each waits for another thread,
---and longer than the one before, so a pool that shares them ends soon and a busy machine has time.
---@param t pp.Context
---@param pool pp.ThreadPool
---@param count integer
---@param first integer
---@param earlier? pp.Body for the indexes before those
---@param patience? number seconds that each waits, if all are to wait as long
---@return boolean
function balance.is_shared(t, pool, count, first, earlier, patience)
  local begun, shared = t:counter(), t:gate()
  local costly = t:recorder(function() shared:wait(patience or begun:add() * 5e-4) end)
  local watched = t:steps(costly, function()
    if #costly:threads() > 1 then
      shared:open()
    end
  end)
  local body = t:among(first, first + COSTLY - 1, watched)
  pool:parallel_for(count, earlier and t:steps(t:among(1, first - 1, earlier), body) or body)
  return shared:is_open()
end

---@param t pp.Context
---@param pool pp.ThreadPool
---@param count integer
---@param first integer
function balance.expect_shared(t, pool, count, first)
  t:check(balance.is_shared(t, pool, count, first),
    ("one thread ran the %d indexes from %d of %d"):format(COSTLY, first, count))
end

return balance
