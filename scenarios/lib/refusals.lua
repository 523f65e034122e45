-- Has the driver refuse the calls that no sweep fails: those that only ask, enter a context or
-- reset an event.
local refusals = {}

-- Not the calls that put a context or a capture mode back, since nobody can make up for those.
local QUESTIONS = {
  cuda = {
    "cuDeviceGetCount", "cuDeviceGet", "cuDevicePrimaryCtxGetState", "cuCtxGetId",
    "cuCtxGetCurrent", "cuCtxGetDevice", "cuCtxPushCurrent", "cuCtxFromGreenCtx",
    "cuStreamIsCapturing", "query",
  },
  ["level-zero"] = {
    "zeDriverGetApiVersion", "zeDeviceGet", "zeDeviceGetProperties", "zeDeviceGetStatus",
    "zeDeviceGetCommandQueueGroupProperties", "zeContextGetStatus", "zeEventHostReset", "query",
  },
}

-- For one function. A library that fills large pools asks the same thing for each stream.
local MOST_POINTS = 20

---Calls the backend and returns its result. After an error the refusals end, and it calls again.
---@alias pp.Attempt fun(action: function, ...: any): any

---Runs `body` with no refusal, and returns how many calls of each name its attempts made.
local function count_calls(simulator, names, body)
  local counts = {}
  body(function(action, ...)
    for _, name in ipairs(names) do
      counts[name] = (counts[name] or 0) - simulator:calls(name)
    end
    local result = action(...)
    for _, name in ipairs(names) do
      counts[name] = counts[name] + simulator:calls(name)
    end
    return result
  end)
  return counts
end

---Returns a `pp.Attempt` that lets `spared` such calls through, and then refuses the rest.
local function refusing(t, name, spared)
  local simulator, is_over = t:simulator(), false
  return function(action, ...)
    if not is_over then
      local before = simulator:calls(name)
      simulator:fail(name, { after = spared, times = math.maxinteger })
      local served, result = t:try(action, ...)
      simulator:fail(name, { times = 0 })
      spared, is_over = math.max(spared - (simulator:calls(name) - before), 0), not served
      if served then
        return result
      end
    end
    return action(...)
  end
end

---Runs `body` with one function refused from its first call on, then from its second, and so on
---for each function. Calls are refused only within `attempt`. The first runs have no refusal, so
---what a library sets up once for the process is not judged.
---@param t pp.Context
---@param body fun(attempt: pp.Attempt)
function refusals.sweep(t, body)
  local names = QUESTIONS[t:driver():api()]
  body(function(action, ...) return action(...) end)
  local counts = count_calls(t:simulator(), names, body)
  for _, name in ipairs(names) do
    for spared = 0, math.min(counts[name], MOST_POINTS) - 1 do
      body(refusing(t, name, spared))
    end
  end
end

return refusals
