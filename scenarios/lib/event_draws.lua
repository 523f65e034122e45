-- How the event pool model chooses arguments. Those that are the default are left out, so that a
-- printed program shows only what matters.
local calls = require("lib.event_calls")
local events = require("lib.event_pool")

local draws = {}

---The least backlog at the driver's limit with which steps may hold events.
draws.ROOM_TO_HOLD = 32

---@param d pp.Drawer
---@return integer
function draws.slack(d)
  return d:bound("event_pool.slack") or 256
end

---How many launches a step may make. The scheduler makes each dear.
---@param d pp.Drawer
---@return integer
function draws.fuel(d)
  return d.scheduled and math.min(d.fuel, 70) or d.fuel
end

---Whether a step may change the device for a while, and count the driver's objects.
---@param d pp.Drawer
---@return boolean
function draws.undisturbed(d)
  return d.main and d.alone and d.runs == 1 and not (d.nested or d.mixed or d.faults)
end

---Most mistakes show only while work is pending, so that is the usual state.
---@param d pp.Drawer
---@return integer
function draws.lag(d)
  local never = events.UNTIL_AWAITED
  return d:pick({ never, never, never, calls.CHOSEN, 0, false }) or d:count(1, 200)
end

---@param d pp.Drawer
---@param arguments table
---@return table arguments with a queue's `order` and `profiling`
function draws.queue_options(d, arguments)
  arguments.order = d:chance(d:has("event_pool.out_of_order") and 0.5 or 0) and "out" or nil
  arguments.profiling = d:chance(d:has("event_pool.profiling") and 0.4 or 0) or nil
  return arguments
end

---Whether the events of one queue may be in the other's wait lists.
---@param one table
---@param other table
---@return boolean
function draws.are_neighbours(one, other)
  return one.pool == other.pool and one.device == other.device
end

---Inside a step that gives `near`, only the neighbours of that queue are used.
---@param d pp.Drawer
---@param where? fun(queue: table): any
---@return table
function draws.queue(d, where)
  return d:one("queue", function(queue)
    return (not d.near or draws.are_neighbours(queue, d.near)) and (not where or where(queue))
  end)
end

---@param d pp.Drawer
---@param among? string[]
---@return string? kind nil for a kernel
function draws.kind(d, among)
  ---@type (string|false)[]
  local kinds = { false, false }
  for _, kind in ipairs(among or { "fill", "barrier", "wait" }) do
    kinds[#kinds + 1] = d:has("event_pool." .. kind) and kind or nil
  end
  return d:pick(kinds) or nil
end

---@param d pp.Drawer
---@return string? use nil for no output event
function draws.use(d)
  return d:pick({ false, "released", "chained" }) or nil
end

---A queue, and a command for it with its wait list.
---@param d pp.Drawer
---@return table arguments
---@return integer most how many such commands the step can afford
function draws.command(d)
  local queue, kind = draws.queue(d), draws.kind(d)
  local parts = d:pick(kind == "wait" and { 1, 1, 2, 3 } or { 0, 0, 0, 1, 1, 2, 3 })
  local command, length = { queue = queue, kind = kind, after = parts > 0 and {} or nil }, 0
  for part = 1, parts do
    command.after[part] = d:one("events", function(other)
      return draws.are_neighbours(other.queue, queue) and (other.count or 1) <= 8 * d.fuel
    end)
    length = length + (command.after[part].count or 1)
  end
  if parts > 1 and d:chance(0.25) then
    command.copies = d:count(1, math.min(2 * draws.fuel(d), 1000))
  end
  return command, math.max(1, draws.fuel(d) // (1 + (length + (command.copies or 0)) // 4))
end

---Events, and the position of one of them, counted back from the newest.
---@param d pp.Drawer
---@param where? fun(events: table): any
---@return table arguments
function draws.event(d, where)
  local made = d:one("events", where)
  local back = d:count(0, (made.count or 1) - 1)
  return { events = made, back = back > 0 and back or nil }
end

---@param d pp.Drawer
---@return string
function draws.way_to_await(d)
  return d:pick({ "wait", "finish", "polling" })
end

return draws
