-- What a cache must do, for programs that the harness draws. Every request and removal goes through
-- lib/watched_cache.lua, so each clause is judged over the whole history, whichever steps made it.
-- No step calls a cache from inside a build: the contract does not promise that one may.
local pp = require("poolproof")
local requests = require("lib.cache_requests")
local watched = require("lib.watched_cache")

-- The steps inside another may see two fields: `beside`, if other threads of that step are using a
-- cache, and `stalled`, the keys whose builds cannot end until those steps have.

---Whether counts of live values are exact, because no other thread is in a call.
local function is_alone(d)
  return d.alone and not d.beside or nil
end

local function offered(d, names)
  local list = {}
  for _, name in ipairs(names) do
    list[#list + 1] = d:has("cache." .. name) and name or nil
  end
  return list
end

---A removal may wait for any build, so it is not drawn while one is stalled.
local function removals(d, ...)
  local list, others = d.stalled and {} or offered(d, { "clear", "invalidate" }), { ... }
  return table.move(list, 1, #list, #others + 1, others)
end

local function is_shared(cache)
  return cache.scope == "shared"
end

local function draw_get(d, where)
  return { cache = d:one("cache", where), request = d:one("request", function(request)
    return not (d.stalled and d.stalled[requests.key(request)])
  end) }
end

local function join(threads)
  for _, thread in ipairs(threads) do
    thread:join()
  end
end

local operations = {}

-- Budgets run from less than one value to more than 32 bits hold.
operations.cache = {
  makes = "cache", clause = "cache.teardown", weight = 0.4, anywhere = true,
  draw = function(d)
    local a = { scope = d:pick(offered(d, { "shared", "shared", "thread" })) }
    if d:has("cache.bounded") and d:chance(0.55) then
      a.max_entries = d:count(1, d.scheduled and 4 or 70, { 20 })
      a.budget = a.max_entries * d:pick({ 320, 80, 160, 1, 1000 })
      if not d.scheduled and d:chance(0.1) then
        a.budget = (1 << d:pick({ 31, 32, 62 })) + d:count(0, 2) - 1
        a.max_entries = a.budget
      end
    end
    return a
  end,
  run = function(t, a, world)
    local cache = watched.open(t, a)
    if world.caches and world.made:add() <= 6 then
      world.caches:add(cache)
    end
    return cache
  end,
}

-- A request is drawn as a near neighbour of the smallest one, or of an earlier one.
operations.request = {
  makes = "request", weight = 0.6, anywhere = true,
  draw = function(d)
    if d:chance(0.4) then
      return requests.vary(d, d:one("request"))
    end
    local smallest = { kind = d:pick(requests.kinds) }
    return d:chance(0.5) and requests.vary(d, smallest) or smallest
  end,
  run = function(t, a)
    return requests.make(t, a)
  end,
}

-- A request is served what an uncached build gives. A copy, at another address and for another
-- image, is the same request.
operations.use = {
  clause = "cache.concurrent", weight = 3, anywhere = true,
  draw = function(d)
    local a = draw_get(d)
    a.copy = d:chance(0.2) or nil
    return a
  end,
  run = function(t, a)
    watched.get(t, a.cache, a.copy and requests.make(t, a.request.fields, 2) or a.request)
  end,
}

-- An entry stays as it is until it is released, and meanwhile equal requests hit it.
operations.hold = {
  makes = "pins", owner = "cache", clause = "cache.pinned", weight = 2, anywhere = true,
  draw = function(d)
    local a = draw_get(d)
    a.times = d:chance(0.25) and d:count(2, d.fuel) or nil
    return a
  end,
  run = function(t, a)
    local pins = {}
    for _ = 1, a.times or 1 do
      pins[#pins + 1] = watched.get(t, a.cache, a.request, { held = true })
    end
    return pins
  end,
}

-- So do any number of entries, whatever the budget.
operations.hoard = {
  makes = "pins", owner = "cache", clause = "cache.pinned", weight = 0.5, anywhere = true,
  draw = function(d)
    return { cache = d:one("cache"), keys = d:count(1, d.fuel // 2), by_hits = d:chance(0.5) or nil }
  end,
  run = function(t, a)
    local pins = {}
    for number = 1, a.keys do
      local request = requests.numbered(t, number)
      if a.by_hits then
        watched.get(t, a.cache, request)
      end
      pins[#pins + 1] = watched.get(t, a.cache, request, { held = true })
    end
    if a.keys > (a.cache.max_entries or math.huge) then
      t:reached("pins over the budget")
    end
    return pins
  end,
}

-- A failed build is an error that leaves no entry.
operations.refuse = {
  clause = "cache.failure", anywhere = true,
  draw = draw_get,
  run = function(t, a)
    watched.refuse(t, a.cache, a.request)
    watched.get(t, a.cache, a.request)
  end,
}

-- What has been cleared, or built for a device before its invalidation, is never served again. The
-- repeats bring a narrow generation back to where it was.
for _, by in ipairs({ "clear", "invalidate" }) do
  operations[by] = {
    clause = "cache." .. by, anywhere = true,
    when = function(d) return not d.stalled end,
    draw = function(d)
      local a = draw_get(d)
      if not d.scheduled and d:chance(0.2) then
        a.times = d:pick({ 2, math.min(4 * d.fuel, 256), d.fuel >= 2000 and 65536 or 16 })
      end
      a.between_uses = d:chance(a.times and 1 or 0.4) or nil
      return a
    end,
    run = function(t, a)
      if a.between_uses then
        watched.get(t, a.cache, a.request)
      end
      watched.remove(a.cache, by, a.request.device, a.times)
      if a.between_uses then
        watched.get(t, a.cache, a.request)
      end
    end,
  }
end

---Asks for a numbered request, and lets its entry end in one of the ways that a cache must account for.
local function pass_through(t, cache, number, ending)
  local request = requests.numbered(t, number)
  if ending == "refusal" then
    watched.refuse(t, cache, request)
  elseif ending == "exit" then
    t:spawn(watched.get, t, cache, request):join()
  elseif ending then
    local pin = watched.get(t, cache, request, { held = true })
    if ending ~= "hit" and number % 2 == 0 then
      watched.release(pin)
      pin = nil
    end
    if ending == "hit" then
      watched.get(t, cache, request)
    else
      watched.remove(cache, ending, request.device)
    end
    watched.release(pin)
  else
    watched.get(t, cache, request)
  end
end

local function draw_ending(d)
  return d:chance(0.5) and d:pick(removals(d, "hit", "refusal", d.main and "exit" or "hit")) or nil
end

-- However many entries come and go, the budget is neither exceeded nor used up. A second pass finds
-- no stale entry, and adds no second value for a key.
operations.stream = {
  clause = "cache.concurrent", anywhere = true,
  draw = function(d)
    local a = { cache = d:one("cache"), ending = draw_ending(d), alone = is_alone(d) }
    a.keys = d:count(1, d.fuel // (a.ending == "exit" and 6 or 2), { a.cache.max_entries })
    a.again_after = d:chance(0.5) and d:pick(removals(d, "nothing")) or nil
    return a
  end,
  run = function(t, a)
    local cache, before = a.cache, a.cache.handle:counts().live
    for pass = 1, a.again_after and 2 or 1 do
      if pass == 2 and a.again_after ~= "nothing" then
        watched.remove(cache, a.again_after, a.keys % 3)
      end
      for number = 1, a.keys do
        pass_through(t, cache, number, pass == 1 and a.ending or nil)
        if a.alone then
          watched.audit(t, cache)
        end
      end
    end
    if a.keys > (cache.max_entries or math.huge) then
      t:reached("budget full")
    end
    if a.alone and a.again_after == "nothing" and not a.ending and not cache.budget then
      t:clause("cache.hit"):at_most(cache.handle:counts().live - before, a.keys, "new values")
    end
    if a.alone and watched.expect_retained(t, cache, requests.numbered(t, a.keys + 1)) then
      t:reached("ample room")
    end
  end,
}

-- A full cache's own memory does not grow with new keys, hits, failures, removals or threads.
operations.age = {
  clause = "cache.bounded", needs = { "heap_ledger" }, weight = 0.5,
  when = function(d) return is_alone(d) and d.fuel >= 300 and not (d.mixed or d.faults or d.scheduled) end,
  draw = function(d)
    local a = { ending = draw_ending(d), same_key = d:chance(0.25) or nil }
    a.cache = d:one("cache", function(cache)
      return cache.budget and cache.max_entries <= 20 and cache.budget <= 6400
    end)
    return a
  end,
  run = function(t, a)
    local number, few = 2000, a.ending == "exit"
    -- Each round of 140 has every size of numbered request. Threads are too dear for so many.
    t:plateau(few and "blocks" or "bytes", few and 12 or 140, function(count)
      for _ = 1, count do
        number = a.same_key and number or number + 1
        pass_through(t, a.cache, number, a.ending)
      end
    end, few and 64 or 16384)
  end,
}

local function draw_on_unbounded(d)
  d:require(is_alone(d) and not (d.scheduled or d.faults))
  return d:one("cache", function(cache) return not cache.budget end)
end

-- Shapes that differ in any size never share an entry: here in each size in turn, or in a grid of two.
operations.shapes = {
  clause = "cache.key", weight = 1.5,
  draw = function(d)
    local a = { cache = draw_on_unbounded(d), kind = d:pick({ "table", "table", "weights" }) }
    local sizes = requests.sizes[a.kind]
    if d:chance(0.25) then
      a.along, a.across, a.rows = { d:pick(sizes) }, d:pick(sizes), d:count(2, 8)
      a.length = d:count(2, math.min(d.fuel, 300))
    else
      a.along, a.length = sizes, d:pick({ 3, math.min(d.fuel // 2, 270), math.min(d.fuel // 2, 140) })
      a.step = a.length == 3 and 1 << d:pick({ 0, 4, 8, 8, 10, 12, 15 }) or nil
    end
    a.from, a.padded = d:chance(0.4) and d:count(2, 3) or nil, d:chance(0.3) or nil
    return a
  end,
  run = function(t, a)
    local handle = a.cache.handle
    requests.each_shape(t, a, function(convolution)
      handle[a.kind](handle, convolution):close()
    end)
  end,
}

-- Nor do weights or biases that differ in any bit, though they lie at one address.
operations.contents = {
  clause = "cache.key",
  draw = function(d)
    local a = { cache = draw_on_unbounded(d), array = d:pick({ "weights", "bias" }) }
    a.floats = d:chance(0.1) and math.min(32 * d.fuel, 65536) or d:count(1, 140)
    a.places, a.apart = math.max(3, math.min(a.floats, 20000 // a.floats)), d:pick({ 1, 2, 8, 32, 64 })
    return a
  end,
  run = function(t, a)
    local fields = { kind = "weights", kernel_width = 1, input_channels = 1, output_channels = a.floats }
    local convolution = requests.make(t, fields).convolution
    requests.each_content(convolution, a.array, a.places, a.apart, function()
      a.cache.handle:weights(convolution):close()
    end)
  end,
}

---Starts threads that each make the request, and hold its entry until all of them have an answer.
local function start_askers(t, a, count, options)
  local cache, request, answered, threads = a.cache, a.request, t:counter(), {}
  for index = 1, count do
    threads[index] = t:spawn(function()
      local pin = watched.get(t, cache, request, options)
      answered:add()
      answered:wait(count)
      watched.release(pin)
    end)
  end
  return threads
end

-- Racing misses all get a whole value, and in a cache that promises it they build once.
operations.stampede = {
  clause = "cache.concurrent",
  when = function(d) return d.main end,
  draw = function(d)
    local a = draw_get(d)
    a.threads = d:count(2, math.min(d.fuel // 4, d.scheduled and 3 or 17))
    return a
  end,
  run = function(t, a)
    local builds, from = t:counter(), a.cache.log:now()
    join(start_askers(t, a, a.threads, { held = true, on_build = builds }))
    a.cache.log:add({ call = "stampede", from = from, device = a.request.device, builds = builds:get() })
  end,
}

-- While a build is under way, which may then fail, other threads wait for it and this one goes on.
-- Every waiter wakes. A cache that builds once holds up no other key, so there the build may be
-- `stalled` until the steps end; otherwise they may be waiting for it, and it soon goes on.
operations.during_build = {
  clause = "cache.concurrent", weight = 1.5,
  when = function(d) return d.main and d.runs <= 4 end,
  draw = function(d)
    local a, stalled = draw_get(d), {}
    a.waiters, a.fails = d:count(0, d.scheduled and 2 or 5), d:chance(0.3) or nil
    a.stalled = d.alone and is_shared(a.cache) and d:has("cache.once") and d:chance(0.35) or nil
    a.removal = not a.stalled and d:chance(0.6) and d:pick(removals(d, "nothing")) or nil
    for key in pairs(d.stalled or {}) do
      stalled[key] = true
    end
    stalled[requests.key(a.request)] = a.stalled
    a.steps = d:steps({ inline = true, beside = true, stalled = next(stalled) and stalled,
      size = a.stalled and 3 })
    return a
  end,
  run = function(t, a)
    local cache, request, fails, patience = a.cache, a.request, a.fails, not a.stalled and 0.002 or nil
    local entered, resume, refusals = t:counter(), t:gate(), t:counter()
    local builder = t:spawn(function()
      watched.get(t, cache, request, { background = true, refusals = refusals, on_build = function()
        entered:add()
        resume:wait(patience)
        refusals:add(fails and 1 or 0)
        return not fails
      end })
      entered:add()
      -- In thread scope only this thread can be served what it built.
      resume:wait()
      watched.get(t, cache, request, { background = true })
    end)
    entered:wait(1)
    local waiters = start_askers(t, a, a.waiters, { held = true, background = true })
    if a.waiters > 0 and entered:get() == 1 then
      t:reached("requests wait for a build")
      t:gate():wait(0.0002)
    end
    if a.removal and a.removal ~= "nothing" then
      watched.remove(cache, a.removal, request.device)
    end
    if a.steps then
      a.steps()
    end
    resume:open()
    builder:join()
    join(waiters)
  end,
}

-- A hit is whole, however it meets the removal or eviction of its entry, or the growth of the cache.
operations.during_hits = {
  clause = "cache.pinned", weight = 1.5,
  when = function(d) return d.main end,
  draw = function(d)
    local a = draw_get(d)
    a.threads, a.by = d:pick({ 1, 1, 2 }), d:pick(removals(d, "new keys"))
    a.rounds = d:count(1, d.scheduled and 3 or d.fuel // 4)
    a.filled = a.by == "new keys" and d:count(0, math.min(d.fuel, 33), { 4, 12 }) or nil
    return a
  end,
  run = function(t, a)
    local cache, request, rounds, threads = a.cache, a.request, a.rounds, {}
    local start, filled = t:barrier(a.threads + 1), a.filled or 0
    for number = 1, filled do
      pass_through(t, cache, number)
    end
    for index = 1, a.threads do
      threads[index] = t:spawn(function()
        for _ = 1, rounds do
          watched.get(t, cache, request)
          start:wait()
          watched.get(t, cache, request)
        end
      end)
    end
    for round = 1, rounds do
      start:wait()
      if a.filled then
        pass_through(t, cache, filled + round)
      else
        watched.remove(cache, a.by, request.device)
      end
    end
    join(threads)
  end,
}

-- New threads use a cache, and exit: at once, which in thread scope releases all that they built, or
-- while the cache is being destroyed, or afterwards.
operations.visit = {
  clause = "cache.teardown",
  when = function(d) return d.main and d.runs <= 16 end,
  draw = function(d)
    local a = draw_get(d)
    a.threads = d:count(1, d.scheduled and 2 or math.min(d.fuel // 8, 65))
    a.stay_until = d.runs == 1 and d:chance(0.5) and d:pick({ "closing", "closed" }) or nil
    a.alone, a.steps = is_alone(d), d:steps({ runs = a.threads })
    return a
  end,
  run = function(t, a, world)
    local caches = a.alone and not a.stay_until and (world.caches and world.caches:entries() or { a.cache }) or {}
    local before, idle, threads = {}, t:counter(), {}
    for index, cache in ipairs(caches) do
      before[index] = not is_shared(cache) and cache.handle:counts().live
    end
    for index = 1, a.threads do
      threads[index] = t:spawn(function()
        watched.get(t, a.cache, a.request)
        if a.steps then
          a.steps()
        end
        idle:add()
        if a.stay_until then
          a.cache[a.stay_until]:wait()
        end
      end)
      if a.stay_until then
        a.cache.idlers:add({ thread = threads[index] })
      end
    end
    idle:wait(a.threads)
    join(a.stay_until and {} or threads)
    for index, cache in ipairs(caches) do
      local limit = before[index] or math.huge
      t:clause("cache.thread"):at_most(cache.handle:counts().live, limit, "values after threads exit")
    end
  end,
}

-- Caches come and go, several at a time, and leave each other alone.
operations.other_caches = {
  clause = "cache.teardown", weight = 0.4, anywhere = true,
  draw = function(d)
    local count = d:count(1, d.fuel // 2)
    return { request = d:one("request"), scope = d:pick(offered(d, { "shared", "thread" })),
      count = count, at_once = d:count(1, math.min(count, 70)) }
  end,
  run = function(t, a)
    local open, request = {}, a.request
    for index = 1, a.count + a.at_once do
      local oldest = open[index - a.at_once]
      if oldest then
        oldest[request.kind](oldest, request.convolution):close()
        oldest:close()
      end
      if index <= a.count then
        open[index] = t:cache({ scope = a.scope })
        open[index][request.kind](open[index], request.convolution):close()
      end
    end
  end,
}

pp.model("programs", {
  needs = { "cache" },
  covers = { "cache.concurrent" },
  faults = { malloc = "cache.failure", mmap = "cache.failure", signal = true },
  states = { "budget full", "pins over the budget", "ample room", "requests wait for a build" },
  timeout = 5,
  operations = operations,
  setup = {
    draw = function(d)
      return { mixed = d.mixed or nil }
    end,
    -- Among other models' steps, a cache may be in use at any time.
    run = function(t, a)
      return { caches = not a.mixed and t:log() or nil, made = t:counter() }
    end,
  },
  invariant = function(t, world)
    for _, cache in ipairs(world.caches and world.caches:entries() or {}) do
      watched.audit(t, cache)
    end
  end,
  objects = {
    cache = { clause = "cache.teardown", passes = true, most = 3, close = watched.close },
    pins = {
      clause = "cache.pinned",
      passes = function(pins) return is_shared(pins.cache) end,
      -- From both ends in turn.
      close = function(_, pins)
        for turn = 1, #pins do
          watched.release(pins[turn % 2 == 1 and (turn + 1) // 2 or #pins + 1 - turn // 2])
        end
      end,
    },
  },
})
