-- The operations of the stream pool's model that describe a request: a place, a use, a priority and
-- its caller's context. A program has only a few, so that its steps meet in the same pools.
local calls = require("lib.stream_calls")
local draws = require("lib.stream_draws")
local streams = require("lib.stream_pool")

local function draw_kind(d, a)
  local use, ordinary = d:pick(streams.uses), not d:chance(0.4)
  local priority = -d:count(1, math.max((d.setup.priorities or 6) - 1, 2))
  a.use = use ~= "compute" and use or nil
  a.priority = not ordinary and d:has("stream_pool.priority") and priority or nil
  a.current = draws.current(d, a.host and 0.9 or 0.4)
  return a
end

local function with(request, changes)
  local result = {}
  for _, field in ipairs({ "device", "green", "host" }) do
    result[field] = request[field]
  end
  result.use, result.priority, result.current = changes.use, changes.priority, changes.current
  return result
end

---Requests are made where all threads can use them. Green contexts last until the program ends.
local function is_shared(d)
  return d.main and d.runs == 1
end

local function is_shared_on_cuda(d)
  return is_shared(d) and d.parameters.api == "cuda"
end

---@type table<string, pp.OperationFields>
return {
  device = {
    makes = "request", weight = 0.3,
    when = is_shared,
    draw = function(d) return draw_kind(d, { device = draws.device(d) }) end,
    run = function(_, a) return a end,
  },
  host = {
    makes = "request", weight = 0.2, needs = { "stream_pool.host" },
    when = is_shared_on_cuda,
    draw = function(d) return draw_kind(d, { host = true }) end,
    run = function(_, a) return a end,
  },
  green_context = {
    makes = "request", weight = 0.2, needs = { "stream_pool.green" },
    when = is_shared_on_cuda,
    draw = function(d) return draw_kind(d, { device = draws.device(d) }) end,
    run = function(_, a, w) return with({ green = calls.green_context(w, a.device) }, a) end,
  },
  same_place = {
    makes = "request", weight = 0.4,
    when = is_shared,
    draw = function(d) return draw_kind(d, { as = d:one("request") }) end,
    run = function(_, a) return with(a.as, a) end,
  },
  from_green_context = {
    makes = "request", weight = 0.1,
    when = function(d)
      return is_shared_on_cuda(d) and (d:has("simulator") or d:has("stream_pool.green"))
    end,
    draw = function(d) return { request = d:one("request"), device = draws.device(d) } end,
    run = function(_, a, w)
      local request = with(a.request, a.request)
      request.current = calls.green_context(w, a.device)
      return request
    end,
  },
}
