-- What the stream pool's scenarios share. The harness checks that every stream given out is alive
-- and of the place asked for, so merely picking one tests that.
local streams = {}

streams.uses = { "compute", "transfer" }

---Makes a registry with pools of these sizes, or of the library's own if it takes no others.
---@param t pp.Context
---@param compute integer
---@param transfer? integer
---@return pp.StreamRegistry
function streams.registry(t, compute, transfer)
  if t:has("stream_pool.sized") then
    return t:stream_registry({ compute = compute, transfer = transfer or compute })
  end
  return t:stream_registry()
end

---Returns what the driver knows of a stream, which must be alive.
---@param t pp.Context
---@param stream integer
---@return pp.StreamFacts
function streams.facts(t, stream)
  return t:driver():inspect_stream(stream) or error("a stream that should be alive is not", 2)
end

---Picks as many times as the pool has streams.
---@param registry pp.StreamRegistry
---@param request? pp.StreamRequest
---@return integer[]
function streams.lap(registry, request)
  local picked = {}
  for turn = 1, registry:size(request and request.use) do
    picked[turn] = registry:pick(request)
  end
  return picked
end

---Returns a request for each use on each of the first two devices.
---@param t pp.Context
---@return pp.StreamRequest[]
function streams.requests(t)
  local requests = {}
  for device = 0, math.min(t:driver():devices(), 2) - 1 do
    for _, use in ipairs(streams.uses) do
      requests[#requests + 1] = { place = device, use = use }
    end
  end
  return requests
end

---Picks a lap of each of those pools, and of one of another priority.
---@param t pp.Context
---@param registry pp.StreamRegistry
---@return integer[]
function streams.everything(t, registry)
  local all, requests = {}, streams.requests(t)
  if t:has("stream_pool.priority") then
    requests[#requests + 1] = { place = 0, priority = select(2, t:driver():priorities()) }
  end
  for _, request in ipairs(requests) do
    local lap = streams.lap(registry, request)
    table.move(lap, 1, #lap, #all + 1, all)
  end
  return all
end

---Counts the different values in the lists.
---@param ... any[]
---@return integer
function streams.distinct(...)
  local seen, count = {}, 0
  for _, list in ipairs({ ... }) do
    for _, value in ipairs(list) do
      count = count + (seen[value] and 0 or 1)
      seen[value] = true
    end
  end
  return count
end

---Checks that no stream is in both lists.
---@param t pp.Context
---@param first integer[]
---@param second integer[]
function streams.expect_disjoint(t, first, second)
  local shared = streams.distinct(first) + streams.distinct(second)
    - streams.distinct(first, second)
  t:equal(shared, 0, "streams in common")
end

---Checks that each stream runs a command.
---@param t pp.Context
---@param list integer[]
function streams.expect_working(t, list)
  local driver = t:driver()
  for _, stream in ipairs(list) do
    local command = driver:launch(stream)
    driver:synchronize(stream)
    t:check(command:done(), "a command on the stream must run")
  end
end

return streams
