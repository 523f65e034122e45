-- What the cache's two models share: how steps are drawn, and the ways that an entry can end.
--
-- The steps inside another may see two fields of `d`: `beside`, if other threads of that step are
-- using a cache, and `stalled`, the keys whose builds cannot end until those steps have.
local requests = require("lib.cache_requests")
local watched = require("lib.watched_cache")

local steps = {}

---Whether counts of live values are exact, because no other thread is in a call.
---@param d pp.Drawer
---@return true?
function steps.is_alone(d)
  return d.alone and not d.beside or nil
end

local function add_offered(d, list, ...)
  for _, name in ipairs({ ... }) do
    list[#list + 1] = d:has("cache." .. name) and name or nil
  end
  return list
end

---@param d pp.Drawer
---@return "shared"|"thread"
function steps.scope(d)
  return d:pick(add_offered(d, {}, "shared", "shared", "thread"))
end

---Lists the arguments, and then the removals that may be called here: one may wait for any build.
---@param d pp.Drawer
---@param ... string
---@return string[]
function steps.removals(d, ...)
  return d.stalled and { ... } or add_offered(d, { ... }, "clear", "invalidate")
end

---Draws a cache and a request.
---@param d pp.Drawer
---@param scope? "shared"|"thread" that the step is most telling in, and so most often gets
---@return table
function steps.cache_and_request(d, scope)
  local is_choosy = scope and d:chance(0.7) and d:has("cache." .. scope)
  return {
    cache = d:one("cache", function(cache) return not is_choosy or cache.scope == scope end),
    request = d:one("request", function(request)
      return not (d.stalled and d.stalled[requests.key(request)])
    end),
  }
end

---@alias pp.Ending "release"|"hit"|"refusal"|"exit"|"clear"|"invalidate"

---Draws an ending that needs no other thread.
---@param d pp.Drawer
---@return pp.Ending
function steps.ending(d)
  return d:pick(steps.removals(d, "release", "hit", d.faults and "refusal" or "hit"))
end

---Makes a numbered request, whose entry then meets one of the ends that a cache must account for. A
---removal finds it pinned if the number is odd.
---@param t pp.Context
---@param cache pp.WatchedCache
---@param number integer
---@param ending? pp.Ending "release" if absent
function steps.pass_through(t, cache, number, ending)
  local request = requests.numbered(t, number)
  if not ending or ending == "release" then
    watched.get(t, cache, request)
  elseif ending == "refusal" then
    watched.refuse(t, cache, request)
  elseif ending == "exit" then
    t:spawn(watched.get, t, cache, request):join()
  else
    local pin = watched.get(t, cache, request, { held = ending == "hit" or number % 2 == 1 })
    if ending == "hit" then
      watched.get(t, cache, requests.numbered(t, number, 2))
    else
      watched.remove(cache, ending --[[@as "clear"|"invalidate"]], request.device)
    end
    watched.release(pin)
  end
end

return steps
