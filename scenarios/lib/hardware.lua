-- Level Zero devices and drivers other than the simulator's usual one.
local hardware = {}

---@type table<string, pp.Hardware>
local TRAITS = {
  ["one group"] = { queue_groups = 1 },
  ["copying first"] = { queue_groups = 3, compute_groups = 2 },
  ["old driver"] = { old_version = 3 },
}

hardware.MATRIX = {
  api = { "level-zero" },
  hardware = { "one group", "copying first", "old driver" },
}

---Fits that hardware, and calls `open` for the backend's first use of it. Skips the case if the
---backend has already seen the usual one, or refuses an old driver, as it may.
---@generic T
---@param t pp.Context
---@param name string from `hardware.MATRIX`
---@param open fun(): T
---@return T
function hardware.open(t, name, open)
  local fitted = t:simulator():hardware(TRAITS[name])
  for trait, value in pairs(TRAITS[name]) do
    if fitted[trait] ~= value then
      t:skip("the backend has already seen the usual hardware")
    end
  end
  if fitted.old_version == 0 then
    return open()
  end
  local served, result = t:try(open)
  if not served then
    t:skip("the backend refuses an old driver: " .. result.message)
  end
  return result
end

return hardware
