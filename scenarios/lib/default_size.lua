-- What size a pool may choose for itself on a given machine.
local pools = require("lib.thread_pool")

local default_size = {}

---The fewest and the most threads that a default pool may have. Libraries differ on whether a
---core's second CPU counts, and on a part of a CPU.
local function sizes_within(cpus, machine)
  local cores, fewest = {}, 0
  for _, cpu in ipairs(machine.cores and machine.quota and cpus or { 0 }) do
    local core = cpu % (machine.cores or 1)
    fewest, cores[core] = fewest + (cores[core] and 0 or 1), true
  end
  local quota = math.min(machine.quota or math.huge, #cpus)
  return math.max(math.min(fewest, math.floor(quota)), 1), math.ceil(quota)
end

---A library may go by the caller's mask, or keep the first that it read.
local function sizes(t, machine)
  local cpus = t:this_thread().cpus
  local fewest, most = sizes_within(cpus, machine)
  local first_fewest, first_most = sizes_within(t:first_cpus() or cpus, machine)
  return math.min(fewest, first_fewest), math.max(most, first_most)
end

---Makes a pool of the default size, and checks that it is neither too large nor too small.
---@param t pp.Context
---@param machine pp.Machine
---@param patience number seconds for surplus threads to show themselves
---@param faults? boolean calls may fail, so the library may be unable to read its limits
function default_size.check(t, machine, patience, faults)
  local fewest, most = sizes(t, machine)
  local made, begun = t:made("threads"), t:counter()
  local pool <close> = pools.open_sleepy(t, 0)
  local running = t:recorder(function()
    begun:wait(begun:add() + most, patience)
  end)
  pools.run(t, pool, most + 2, running)
  if faults then
    return
  end
  t:at_most(running:peak(), most, "work running at once")
  if t:has("thread_pool.caller") and not t:has("thread_pool.shared_workers") then
    t:at_most(t:made("threads") - made, most - 1, "threads started")
  end
  pools.on_every_thread(t, pool, fewest, t:counter())
end

return default_size
