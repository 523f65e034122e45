-- What a cache must do, for programs that the harness draws. Every request and removal goes through
-- lib/watched_cache.lua, so each clause is judged over the whole history, whichever steps made it.
-- No step calls a cache from inside a build: the contract does not promise that one may.
-- Builds fail only in programs of faults, so a cache that cannot bear it is judged on the rest.
local pp = require("poolproof")
local requests = require("lib.cache_requests")
local steps = require("lib.cache_steps")
local watched = require("lib.watched_cache")

local function is_shared(cache)
  return cache.scope == "shared"
end

---Threads are dear, and under a schedule so is each call.
local function may_start_threads(d)
  return d.main and d.runs <= (d.scheduled and 1 or 3)
end

local function most_calls(d)
  return d.scheduled and math.min(d.fuel // 2, 20) or d.fuel // 2
end

local function note_failures(t, a)
  if a.fails or a.ending == "refusal" then
    t:charge("cache.failure")
  end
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
    local a = { scope = steps.scope(d) }
    if d:has("cache.bounded") and d:chance(0.45) then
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
    local a = steps.cache_and_request(d)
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
    local a = steps.cache_and_request(d)
    a.times = d:chance(0.4) and d:count(2, 2 * most_calls(d)) or nil
    return a
  end,
  run = function(t, a)
    local pins = {}
    for time = 1, a.times or 1 do
      local request = time == 2 and requests.make(t, a.request.fields, 2) or a.request
      pins[#pins + 1] = watched.get(t, a.cache, request, { held = true })
    end
    return pins
  end,
}

-- So do any number of entries, whatever the budget.
operations.hoard = {
  makes = "pins", owner = "cache", clause = "cache.pinned", weight = 0.5, anywhere = true,
  draw = function(d)
    local cache, keys = d:one("cache"), d:count(1, most_calls(d))
    return { cache = cache, keys = keys, by_hits = d:chance(0.5) or nil }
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
  when = function(d) return d.faults end,
  draw = steps.cache_and_request,
  run = function(t, a)
    t:charge("cache.failure")
    watched.refuse(t, a.cache, a.request)
    watched.get(t, a.cache, a.request)
  end,
}

-- What has been cleared, or built for a device before its invalidation, is never served again.
-- If it is still held, its release neither brings it back nor ends its successor.
for _, by in ipairs({ "clear", "invalidate" }) do
  operations[by] = {
    clause = "cache." .. by, anywhere = true,
    when = function(d) return not d.stalled end,
    draw = function(d)
      local a = steps.cache_and_request(d)
      a.between = d:chance(0.6) and d:pick({ "uses", "holds" }) or nil
      return a
    end,
    run = function(t, a)
      local options = { held = a.between == "holds" }
      local dropped = a.between and watched.get(t, a.cache, a.request, options)
      watched.remove(a.cache, by, a.request.device)
      local successor = a.between and watched.get(t, a.cache, a.request, options)
      if options.held then
        watched.release(dropped)
        watched.get(t, a.cache, a.request)
        watched.release(successor)
      end
    end,
  }
end

-- However many entries come and go, the budget is neither exceeded nor used up. A second pass finds
-- no stale entry, and adds no second value for a key.
operations.stream = {
  clause = "cache.concurrent", anywhere = true,
  draw = function(d)
    local a = { cache = d:one("cache"), alone = steps.is_alone(d) }
    a.keys = d:count(1, most_calls(d), { a.cache.max_entries })
    a.ending = d:chance(0.6) and steps.ending(d) or nil
    a.then_hits = not d.faults and a.alone or nil
    a.again_after = d:chance(0.5) and d:pick(steps.removals(d, "nothing")) or nil
    return a
  end,
  run = function(t, a)
    local cache, before = a.cache, a.cache.handle:counts().live
    note_failures(t, a)
    for pass = 1, a.again_after and 2 or 1 do
      if pass == 2 and a.again_after ~= "nothing" then
        watched.remove(cache, a.again_after, requests.numbered(t, a.keys).device)
      end
      for number = 1, a.keys do
        steps.pass_through(t, cache, number, pass == 1 and a.ending or nil)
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
    if a.then_hits and watched.expect_retained(t, cache, requests.numbered(t, a.keys + 1)) then
      t:reached("ample room")
    end
  end,
}

-- An allocation may fail in every request, and so just as any part of the cache has to grow.
operations.starve = {
  clause = "cache.failure", needs = { "heap_ledger" },
  when = function(d) return d.faults and d.runs == 1 and steps.is_alone(d) end,
  draw = function(d)
    return { cache = d:one("cache"), keys = d:pick({ 2, 20, 40 }), call = d:pick({ 1, 2, 3, 4 }) }
  end,
  run = function(t, a)
    for number = 1, a.keys do
      t:inject("malloc", a.call)
      steps.pass_through(t, a.cache, number)
    end
  end,
}

-- Sessions that build different entries at once, as tables ever wider, each get their own whole.
operations.sessions = {
  clause = "cache.concurrent", weight = 1.5, when = may_start_threads,
  draw = function(d)
    return { cache = d:one("cache"), threads = d:pick({ 2, 2, 3 }), tables = d:chance(0.7) or nil,
      keys = d:count(1, d.scheduled and 2 or d.fuel // 8) }
  end,
  run = function(t, a)
    local start, threads = t:barrier(a.threads), {}
    for index = 1, a.threads do
      threads[index] = t:spawn(function()
        start:wait()
        for key = 1, a.keys do
          -- Every fourth numbered request is for a table.
          local number = (a.tables and 4 or 1) * (key * a.threads + index)
          steps.pass_through(t, a.cache, number, "hit")
        end
      end)
    end
    join(threads)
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
  clause = "cache.concurrent", when = may_start_threads,
  draw = function(d)
    local a = steps.cache_and_request(d, "shared")
    a.threads = d:count(2, math.min(d.fuel // 4, d.scheduled and 3 or 17))
    return a
  end,
  run = function(t, a)
    local builds, from = t:counter(), a.cache.log:now()
    join(start_askers(t, a, a.threads, { held = true, on_build = builds }))
    a.cache.log:add({ call = "stampede", from = from, device = a.request.device,
      builds = builds:get() })
  end,
}

-- While a build is under way, which may then fail, other threads wait for it and this one goes on.
-- Every waiter wakes. A cache that builds once holds up no other key, so there the build may be
-- `stalled` until the steps end; otherwise they may be waiting for it, and it soon goes on.
operations.during_build = {
  clause = "cache.concurrent", weight = 1.5, when = may_start_threads,
  draw = function(d)
    local a, stalled = steps.cache_and_request(d, "shared"), {}
    a.waiters, a.fails = d:count(0, d.scheduled and 2 or 3), d.faults and d:chance(0.7) or nil
    a.stalled = d.alone and is_shared(a.cache) and d:has("cache.once") and d:chance(0.35) or nil
    local removals = a.stalled and {} or steps.removals(d)
    a.removal = #removals > 0 and d:chance(0.6) and d:pick(removals) or nil
    a.then_ask = a.removal and d:chance(0.5) or nil
    for key in pairs(d.stalled or {}) do
      stalled[key] = true
    end
    stalled[requests.key(a.request)] = a.stalled
    a.steps = d:steps({ inline = true, beside = true, stalled = next(stalled) and stalled,
      size = a.stalled and 3 })
    return a
  end,
  run = function(t, a)
    local cache, request, fails = a.cache, a.request, a.fails
    local patience = not a.stalled and 0.002 or nil
    local entered, refusals, resume, woken = t:counter(), t:counter(), t:gate(), t:gate()
    note_failures(t, a)
    local builder = t:spawn(function()
      watched.get(t, cache, request, { background = true, refusals = refusals, on_build = function()
        entered:add()
        resume:wait(patience)
        refusals:add(fails and 1 or 0)
        return not fails
      end })
      entered:add()
      -- In thread scope only this thread can ask again. Any sooner, that might wake the waiters.
      woken:wait()
      watched.get(t, cache, request, { background = true })
    end)
    entered:wait(1)
    local waiters = start_askers(t, a, a.waiters, { held = true, background = true })
    if a.waiters > 0 and entered:get() == 1 then
      t:reached("requests wait for a build")
      t:gate():wait(0.0002)
    end
    if a.removal then
      watched.remove(cache, a.removal, request.device)
    end
    if a.then_ask then
      watched.get(t, cache, request)
    end
    if a.steps then
      a.steps()
    end
    resume:open()
    join(waiters)
    woken:open()
    builder:join()
  end,
}

-- A hit is whole, however it meets the removal or eviction of its entry, or the cache's growth.
operations.during_hits = {
  clause = "cache.pinned", weight = 1.5, when = may_start_threads,
  draw = function(d)
    local a = steps.cache_and_request(d)
    a.threads, a.by = d:pick({ 1, 1, 2 }), d:pick(steps.removals(d, "new keys"))
    a.rounds = d:count(1, d.scheduled and 3 or math.min(d.fuel // 4, 100))
    a.filled = a.by == "new keys" and d:count(0, math.min(d.fuel, 33), { 4, 12 }) or nil
    return a
  end,
  run = function(t, a)
    local cache, request, rounds, threads = a.cache, a.request, a.rounds, {}
    local start, filled = t:barrier(a.threads + 1), a.filled or 0
    for number = 1, filled do
      steps.pass_through(t, cache, number)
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
        steps.pass_through(t, cache, filled + round)
      else
        watched.remove(cache, a.by, request.device)
      end
    end
    join(threads)
  end,
}

-- New threads use a cache, may lose entries, and exit: at once, which in thread scope releases all
-- that they built, or while the cache is being destroyed, or afterwards.
operations.visit = {
  clause = "cache.teardown", weight = 1.5, when = may_start_threads,
  draw = function(d)
    local a = steps.cache_and_request(d, "thread")
    a.threads = d:count(1, d.scheduled and 2 or math.min(d.fuel // 16, 65))
    a.keys = d:count(0, d.scheduled and 1 or most_calls(d) // a.threads)
    a.ending = a.keys > 0 and steps.ending(d) or nil
    if d.runs == 1 and d:chance(0.5) then
      a.stay_until = d:pick({ "closing", "closing", "closed" })
    else
      a.alone, a.steps = steps.is_alone(d), d:steps({ runs = a.threads })
    end
    return a
  end,
  run = function(t, a)
    local cache, idle, threads = a.cache, t:counter(), {}
    local before = cache.handle:counts().live
    note_failures(t, a)
    for index = 1, a.threads do
      threads[index] = t:spawn(function()
        for number = 1, a.keys do
          steps.pass_through(t, cache, number, number == 1 and a.ending or nil)
        end
        watched.get(t, cache, a.request)
        if a.steps then
          a.steps()
        end
        idle:add()
        if a.stay_until then
          cache.closing:wait()
          cache.leaving:add()
          cache[a.stay_until]:wait()
        end
      end)
      if a.stay_until then
        cache.idlers:add({ thread = threads[index] })
      end
    end
    idle:wait(a.threads)
    join(a.stay_until and {} or threads)
    if a.alone and not is_shared(cache) then
      local live = cache.handle:counts().live
      t:clause("cache.thread"):at_most(live, before, "values once the threads have exited")
    end
  end,
}

pp.model("programs", {
  needs = { "cache" },
  covers = { "cache.concurrent", "cache.failure" },
  faults = { malloc = "cache.failure", mmap = "cache.failure", signal = true },
  states = { "budget full", "pins over the budget", "ample room", "requests wait for a build" },
  programs = { long = 80, races = 80, faults = 250 },
  timeout = 10,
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
