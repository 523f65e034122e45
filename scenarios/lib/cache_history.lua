-- Judges the calls that were made on one cache, by when each began and ended on a logical clock. A
-- call may take effect at any moment in between, so only what no such order explains is a failure.
local history = {}

---@class pp.CacheCall
---@field call "get"|"release"|"remove"|"stampede"
---@field from? integer when it began. A release has none, and is logged before it begins
---@field time integer when it ended
---@field key? string|integer of a get; in thread scope it names the thread too
---@field device? integer absent for a clear
---@field id? integer of the entry; absent if the get failed
---@field begun? integer which build made the entry; for a removal, how many had begun before it
---@field held? boolean the entry is pinned until its release is logged
---@field refused? boolean the get's own build failed
---@field excused? boolean the get may fail, whatever else happened
---@field builds? integer by the threads of a stampede

---@class pp.CachePromises
---@field hits boolean it has no cause to drop a pinned entry, or to serve one that it does not keep
---@field once boolean

local function check_errors(t, calls)
  local refusals = {}
  for _, call in ipairs(calls) do
    refusals[#refusals + 1] = call.refused and call or nil
  end
  for _, get in ipairs(calls) do
    if get.call == "get" and not (get.id or get.refused or get.excused) then
      local waited = false
      for _, other in ipairs(refusals) do
        waited = waited or other.key == get.key and other.from < get.time and get.from < other.time
      end
      t:clause("cache.failure"):check(waited, "a request failed, though no build of it did")
    end
  end
end

---Calls `begins(call)` and `ends(call)` in the order of the clock.
local function replay(calls, begins, ends)
  local at = {}
  for _, call in ipairs(calls) do
    at[call.from or call.time], at[call.time] = call, call
  end
  for time = 1, #calls > 0 and calls[#calls].time or 0 do
    local call = at[time]
    if call then
      (time == call.time and ends or begins)(call)
    end
  end
end

---A clear need not drop a build that is under way, but an invalidation must.
local function check_removals(t, calls)
  local served, cleared, invalidated = {}, 0, {}
  replay(calls, function(get)
    if get.id and (served[get.id] or math.huge) < cleared then
      t:clause("cache.clear"):fail("an entry from before a clear was served after it")
    elseif get.id and get.begun <= (invalidated[get.device] or 0) then
      t:clause("cache.invalidate"):fail("an entry begun before an invalidation was served after it")
    end
  end, function(call)
    if call.call == "get" and call.id then
      served[call.id] = served[call.id] or call.time
    elseif call.call == "remove" and call.device then
      invalidated[call.device] = math.max(invalidated[call.device] or 0, call.begun)
    elseif call.call == "remove" then
      cleared = math.max(cleared, call.from)
    end
  end)
end

---A cache may drop what nobody holds, so only a pinned entry is known to be resident. Where racing
---misses may each build, either entry may be the one that is kept.
local function check_hits(t, calls, once)
  local asked, served, keys, owners, removed = {}, {}, {}, {}, { all = 0 }
  for _, get in ipairs(calls) do
    if get.call == "get" and get.id then
      asked[get.id] = math.min(asked[get.id] or get.from, get.from)
      served[get.id] = served[get.id] or get.time
    end
  end
  local function undisturbed(device, since)
    return math.max(removed.all, removed[device] or 0) < since
  end

  local function begins(call)
    if call.call == "remove" then
      removed[call.device or "all"] = math.max(removed[call.device or "all"] or 0, call.time)
    elseif call.call == "get" then
      local key = keys[call.key] or { asking = 0, pins = {} }
      keys[call.key], key.asking = key, key.asking + 1
      key.raced = key.raced or key.asking > 1 and call.id and served[call.id] > call.from
    end
  end

  local function got(get)
    local key, id = keys[get.key], get.id
    key.asking = key.asking - 1
    for other in pairs(id and (once or not key.raced) and key.pins or {}) do
      if other ~= id and undisturbed(get.device, math.min(asked[id], asked[other])) then
        local clause = once and asked[id] < served[other] and "cache.once" or "cache.hit"
        t:clause(clause):fail("a request got a second entry while its first was held")
      end
    end
    if id and get.held then
      owners[id], key.pins[id] = key, (key.pins[id] or 0) + 1
    end
  end

  replay(calls, begins, function(call)
    if call.call == "get" then
      got(call)
    elseif call.call == "release" then
      local pins = owners[call.id].pins
      pins[call.id] = pins[call.id] > 1 and pins[call.id] - 1 or nil
    elseif call.call == "stampede" and once and undisturbed(call.device, call.from) then
      t:clause("cache.once"):at_most(call.builds, 1, "builds for racing requests")
    end
  end)
end

---@param t pp.Context
---@param calls pp.CacheCall[] in the order of their `time`
---@param promises pp.CachePromises
function history.judge(t, calls, promises)
  check_errors(t, calls)
  check_removals(t, calls)
  if promises.hits then
    check_hits(t, calls, promises.once)
  end
end

return history
