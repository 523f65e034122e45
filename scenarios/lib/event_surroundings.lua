-- What the event pool model varies around a program: the hardware, its clock and its lag.
local calls = require("lib.event_calls")
local draws = require("lib.event_draws")
local events = require("lib.event_pool")

---@type table<string, pp.OperationFields>
local operations = {}

-- The device falls behind, or catches up.
operations.lag = {
  needs = { "simulator" }, weight = 0.5,
  when = function(d) return d.main and not (d.steady or d.room) end,
  draw = function(d) return { commands = draws.lag(d) } end,
  run = function(_, a, w)
    w.lag:set(a.commands)
    calls.lagging(w, a.commands)
  end,
}

-- It ends its oldest commands, with no call by the backend, and then stands idle for a time.
operations.device_runs = {
  needs = { "simulator" }, weight = 0.7,
  draw = function(d) return { commands = d:count(1, d.fuel), ticks = d:count(0, 1 << 31) } end,
  run = function(_, a, w)
    local _ <close> = w.simulator:pause()
    w.simulator:step(a.commands)
    w.simulator:advance(a.ticks)
  end,
}

-- Whichever device is current on a thread, its calls go to their own.
operations.set_current = {
  weight = 0.1,
  when = function(d) return d.parameters.api == "cuda" and not d.mixed end,
  draw = function(d) return { device = d:pick({ false, 0, 1 }) or nil } end,
  run = function(t, a)
    t:driver():set_current(a.device and a.device % t:driver():devices())
  end,
}

local setup = {}

function setup.draw(d)
  local a = { inspects = d:chance(d:has("event_pool.native") and 0.4 or 0) or nil }
  a.queries = d:chance(0.4) or nil
  if d:has("simulator") then
    local lag = draws.lag(d)
    a.lag, a.reuse_handles = lag ~= events.UNTIL_AWAITED and lag or nil, d:chance(0.5) or nil
    a.devices = not d.mixed and d:chance(0.2) and d:count(1, 9) or nil
    a.clock_bits = d:chance(0.5) and d:pick({ 16, 24, 36, 48, 63, 64 }) or nil
    a.tick = d:chance(0.5) and d:count(1, 10000, { 52, 83 }) or nil
    a.wraps_after = d:chance(0.5) and d:count(1, 1000) or nil
    a.command_ticks = d:chance(0.3) and d:count(2, 1 << 24) or nil
  end
  return a
end

---@return pp.EventWorld
function setup.run(t, a)
  ---@type pp.EventWorld
  local w = {
    log = t:log(), unlogged = t:counter(), trouble = t:counter(), refused = t:counter(),
    lag = t:counter(a.lag or events.UNTIL_AWAITED), inspects = a.inspects, queries = a.queries,
    captures = t:log(), simulator = t:has("simulator") and t:simulator() or nil,
  }
  if w.simulator then
    w.simulator:hardware({ devices = a.devices, clock_bits = a.clock_bits, tick = a.tick })
    w.simulator:set({ reuse_handles = a.reuse_handles, command_ticks = a.command_ticks })
    if a.wraps_after and w.simulator:counts().submitted == 0 then
      w.simulator:set({ clock = -a.wraps_after })
    end
    calls.lagging(w, w.lag:get())
  end
  return w
end

return { setup = setup, operations = operations }
