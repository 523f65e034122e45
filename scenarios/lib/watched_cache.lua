-- A cache whose calls are logged, and judged when it is closed. Any thread may use one. The harness
-- itself checks each value as it is handed out and released: its key, contents, zeros and pins.
local history = require("lib.cache_history")

local watched = {}

---@class pp.WatchedCache: pp.CacheOptions
---@field handle pp.Cache
---@field log pp.Log
---@field exceeded pp.Tally at 1 if it has been over `budget`, and at 2 if over `max_entries`
---@field idlers pp.Log threads that have used it, and exit as it is destroyed
---@field closing pp.Gate
---@field leaving pp.Counter of the idlers that have passed `closing`
---@field closed pp.Gate

---@class pp.Pin
---@field entry? pp.CacheEntry absent if it was not held
---@field id integer
---@field log pp.Log

---@param t pp.Context
---@param options pp.CacheOptions
---@return pp.WatchedCache
function watched.open(t, options)
  return { handle = t:cache(options), scope = options.scope, budget = options.budget,
    max_entries = options.max_entries, log = t:log(), exceeded = t:tally(2), idlers = t:log(),
    closing = t:gate(), leaving = t:counter(), closed = t:gate() }
end

---@param t pp.Context
---@param cache pp.WatchedCache
function watched.close(t, cache)
  -- A cache that is short of memory may serve a value without keeping it.
  local hits = not cache.budget and t:injected() == 0
  local once = cache.scope == "shared" and t:has("cache.once")
  history.judge(t, cache.log:entries(), { hits = hits, once = once })
  local idlers = cache.idlers:entries()
  cache.closing:open()
  cache.leaving:wait(#idlers)
  cache.handle:close()
  cache.closed:open()
  for _, idler in ipairs(idlers) do
    idler.thread:join()
  end
end

---@class pp.GetOptions
---@field held? boolean keep the entry pinned, where by default it is released at once
---@field on_build? function|pp.NativeBody
---@field refusals? pp.Counter of the builds that `on_build` has failed
---@field background? boolean the main thread goes on meanwhile, and may inject fault after fault

---@param t pp.Context
---@param cache pp.WatchedCache
---@param request pp.Request
---@param options? pp.GetOptions
---@return pp.Pin? pin nil if the request failed
function watched.get(t, cache, request, options)
  options = options or {}
  local handle, log, key = cache.handle, cache.log, request.key
  if cache.scope == "thread" then
    key = key .. " on " .. t:this_thread().id
  end
  local call = { call = "get", key = key, device = request.device, held = options.held }
  call.from = log:now()
  local served, entry = t:try(handle[request.kind], handle, request.convolution, options.on_build)
  call.refused = options.refusals and options.refusals:get() > 0
  if not served then
    call.excused = options.background and t:injected() > 1
    log:add(call)
    return nil
  end
  call.id, call.begun = entry:id(), entry:begun()
  log:add(call)
  if not options.held then
    entry:close()
  end
  return { entry = options.held and entry or nil, id = call.id, log = log }
end

---@param pin? pp.Pin
function watched.release(pin)
  if pin and pin.entry then
    pin.log:add({ call = "release", id = pin.id })
    pin.entry:close()
  end
end

---Makes a request whose build, if it needs one, fails.
---@param t pp.Context
---@param cache pp.WatchedCache
---@param request pp.Request
function watched.refuse(t, cache, request)
  local refusals = t:counter()
  watched.get(t, cache, request, { refusals = refusals, on_build = function()
    refusals:add()
    return false
  end })
end

---@param cache pp.WatchedCache
---@param by "clear"|"invalidate"
---@param device integer
---@param times? integer
function watched.remove(cache, by, device, times)
  local handle = cache.handle
  local call = { call = "remove", device = by == "invalidate" and device or nil,
    begun = handle:counts().begun, from = cache.log:now() }
  for _ = 1, times or 1 do
    handle[by](handle, call.device)
  end
  cache.log:add(call)
end

---Checks the budget, while no call is in progress. A library may count in either unit, but cannot
---be over each in turn. One value may stay although it is larger than the budget.
---@param t pp.Context
---@param cache pp.WatchedCache
function watched.audit(t, cache)
  if not cache.budget then
    return
  end
  local counts, exceeded = cache.handle:counts(), cache.exceeded
  local values, bytes = counts.live - counts.pinned, counts.live_bytes - counts.pinned_bytes
  local over_budget = exceeded:add(1, values > 1 and bytes > cache.budget and 1 or 0) > 0
  local over_entries = exceeded:add(2, values > cache.max_entries and 1 or 0) > 0
  if over_budget and over_entries then
    local text = "neither limit has been kept, and now %d unpinned values take %d bytes"
    t:clause("cache.bounded"):fail(text:format(values, bytes))
  end
end

---Checks, while no other call is in progress, that an entry with ample room becomes resident. A
---library may charge for pinned entries, and admit only what is asked for several times.
---@param t pp.Context
---@param cache pp.WatchedCache
---@param request pp.Request
---@return boolean checked
function watched.expect_retained(t, cache, request)
  local room = 20 * math.max(request.convolution:bytes(request.kind), 150)
  local ample = cache.budget and cache.budget >= room and cache.max_entries >= 20
  if not ample or cache.handle:counts().pinned > 0 or #cache.idlers:entries() > 0 then
    return false
  end
  local latest
  for _ = 1, 32 do
    local pin = watched.get(t, cache, request)
    if not pin or pin.id == latest or t:injected() > 0 then
      return true
    end
    latest = pin.id
  end
  t:clause("cache.retains"):fail("an entry with ample room was built for 32 requests in a row")
  return true
end

return watched
