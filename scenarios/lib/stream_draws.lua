-- Draws the arguments that several operations of the stream pool's model take.
local calls = require("lib.stream_calls")
local streams = require("lib.stream_pool")

local draws = {}

---Picks that are taken to fill any small pool, and one whose size the library chooses.
draws.WARM_UP = calls.CHOSEN_SIZE

---Draws a device. Without the simulator their number is not known yet, so it wraps round later.
---@param d pp.Drawer
---@return integer
function draws.device(d)
  local last = (d.setup.devices or 4) - 1
  return d:count(0, last, { last })
end

---Draws a device for the caller to have current, or nil.
---@param d pp.Drawer
---@param probability number
---@return integer?
function draws.current(d, probability)
  local has_one, device = d:chance(probability), draws.device(d)
  return has_one and d.parameters.api == "cuda" and device or nil
end

---Large pools are only for a library that does not fill them at once.
local function size(d)
  local roomy = d:has("stream_pool.lazy") and d:has("simulator") and not d.scheduled
  local most = d:pick({ 3, 5, d.scheduled and 3 or 35, roomy and 300 or 4, roomy and 1 << 17 or 2 })
  return d:count(1, most, { 32, 256, 1024, 1 << 16 })
end

---Draws those of a registry's options that the library honours.
---@param d pp.Drawer
---@return pp.StreamRegistryOptions
function draws.options(d)
  local options = {}
  if d:has("stream_pool.sized") then
    options.compute, options.transfer = size(d), size(d)
  end
  options.blocking = d:has("stream_pool.flags") and d:chance(0.4) or nil
  return options
end

---Whether `WARM_UP` picks fill any of the registry's pools.
---@param registry { _sizes: integer[] }
---@return boolean
function draws.is_small(registry)
  return math.max(table.unpack(registry._sizes)) <= draws.WARM_UP
end

---Whether no library may refuse to make the registry.
---@param registry { _sizes: integer[], compute: integer? }
---@return boolean
function draws.is_modest(registry)
  return math.max(table.unpack(registry._sizes)) <= calls.MODEST_SIZE or not registry.compute
end

---Describes a new registry. Those that share the process's pools cannot differ in their options.
---@param d pp.Drawer
---@return table
function draws.registry(d)
  local options = d.setup._options or draws.options(d)
  local a = { compute = options.compute, transfer = options.transfer, blocking = options.blocking }
  a.current, a._sizes = draws.current(d, 0.3), {}
  for index, use in ipairs(streams.uses) do
    a._sizes[index] = options[use] or d:bound(("stream_pool.%s_streams"):format(use)) or 4
  end
  d:require(not d.warming or draws.is_small(a))
  return a
end

---Draws an open handle, to a registry whose pools will fill if that is awaited.
---@param d pp.Drawer
---@return table
function draws.handle(d)
  return d:one("registry", d.warming and draws.is_small or nil)
end

---@param registry table
---@return boolean
function draws.is_owner(registry)
  return not registry.from
end

---Whether the step may change the whole driver, which would upset other threads and other models.
---@param d pp.Drawer
---@return boolean
function draws.has_driver(d)
  return d.alone and not d.mixed
end

---Whether work may be left for destroy to wait for. On Level Zero that wait takes a submission, so
---a library whose submissions are made to fail cannot be blamed for the work in flight.
---@param d pp.Drawer
---@return boolean
function draws.may_leave_work(d)
  return not d.faults or d.parameters.api == "cuda"
end

---Draws work for streams. Level Zero wants the appends to a list serialised, and a wait of the
---program's own would break a capture.
---@param d pp.Drawer
---@param is_shared boolean other threads may be given the same streams
---@return "pending"|"finished"|nil
function draws.work(d, is_shared)
  local work = d:pick({ false, false, draws.may_leave_work(d) and "pending", "finished" })
  local is_safe = d.alone or not is_shared or d.parameters.api == "cuda"
  return is_safe and not d.capturing and work or nil
end

return draws
