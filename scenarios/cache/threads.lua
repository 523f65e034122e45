local pp = require("poolproof")
local caches = require("lib.cache")

pp.scenario("each thread builds its own entries, and they go when it exits", {
  covers = { "cache.thread" },
  tags = { "concurrency", "teardown" },
  explore = 50,
  run = function(t)
    local cache <close> = t:cache({ scope = "thread" })
    local layer = t:convolution()
    local threads = t:size({ quick = 8, controlled = 2 })
    local together = t:barrier(threads)
    caches.join(caches.start(t, threads, function()
      caches.infer(t, cache, layer)
      together:wait()
    end))
    t:equal(cache:counts().live, 0, "values left by exited threads")
  end,
})

pp.scenario("a new thread inherits nothing, and its exit takes only its own", {
  covers = { "cache.thread" },
  tags = { "teardown", "leak" },
  run = function(t)
    local cache <close> = t:cache({ scope = "thread" })
    local layer = t:convolution()
    local own <close> = cache:weights(layer)
    for _ = 1, 20 do
      t:spawn(caches.infer, t, cache, layer):join()
      t:equal(cache:counts().live, 1, "live values")
      t:equal(caches.use(cache, "weights", layer), own:id(), "the build")
    end
  end,
})

pp.scenario("an exiting thread leaves every cache that it used", {
  covers = { "cache.thread" },
  tags = { "teardown", "leak" },
  run = function(t)
    local all, layer = {}, t:convolution()
    for index = 1, 40 do
      all[index] = t:cache({ scope = "thread" })
    end
    t:spawn(function()
      for _ = 1, 2 do
        for _, cache in ipairs(all) do
          caches.infer(t, cache, layer)
        end
      end
    end):join()
    for _, cache in ipairs(all) do
      t:at_least(cache:counts().built, 2, "builds")
      t:equal(cache:counts().live, 0, "values left by the exited thread")
    end
  end,
})

pp.scenario("threads outlive a cache and go on to the next", {
  covers = { "cache.thread", "cache.teardown" },
  tags = { "teardown" },
  explore = 30,
  run = function(t)
    local first, second = t:cache({ scope = "thread" }), t:cache({ scope = "thread" })
    local layer, used, destroyed = t:convolution(), t:counter(), t:gate()
    local count = t:size({ quick = 3, controlled = 1 })
    local threads = caches.start(t, count, function()
      caches.infer(t, first, layer)
      caches.infer(t, second, layer)
      used:add()
      destroyed:wait()
      caches.infer(t, second, layer)
      local third <close> = t:cache({ scope = "thread" })
      caches.infer(t, third, layer)
    end)
    used:wait(count)
    first:close()
    destroyed:open()
    caches.join(threads)
  end,
})

pp.scenario("threads exit while the cache is destroyed", {
  covers = { "cache.teardown" },
  tags = { "concurrency", "teardown" },
  matrix = { scope = caches.scopes },
  explore = true,
  run = function(t, p)
    local layer = t:convolution()
    for _ = 1, t:size({ quick = 50, nightly = 2000, controlled = 1 }) do
      local cache, used = t:cache({ scope = p.scope }), t:counter()
      local threads = caches.start(t, 2, function()
        caches.use(cache, "weights", layer)
        used:add()
      end)
      used:wait(2)
      cache:close()
      caches.join(threads)
    end
  end,
})

pp.scenario("a thread exits while two of its caches are destroyed", {
  covers = { "cache.teardown" },
  tags = { "concurrency", "teardown" },
  matrix = { scope = caches.scopes },
  explore = 100,
  run = function(t, p)
    local layer, used = t:convolution(), t:gate()
    local one, two = t:cache({ scope = p.scope }), t:cache({ scope = p.scope })
    local user = t:spawn(function()
      caches.use(one, "weights", layer)
      caches.use(two, "weights", layer)
      used:open()
    end)
    local closer = t:spawn(function()
      used:wait()
      two:close()
    end)
    used:wait()
    one:close()
    caches.join({ user, closer })
  end,
})

pp.scenario("threads that come and go leave nothing in the cache", {
  covers = { "cache.teardown" },
  tags = { "leak" },
  matrix = { scope = caches.scopes },
  run = function(t, p)
    local cache <close> = t:cache({ scope = p.scope })
    local layer = t:convolution()
    t:plateau("blocks", t:size({ quick = 10, nightly = 200 }), function(threads)
      for _ = 1, threads do
        t:spawn(caches.infer, t, cache, layer):join()
      end
    end, 8)
  end,
})

pp.scenario("a thread that has lost entries leaves none when it exits", {
  covers = { "cache.thread" },
  tags = { "teardown", "leak" },
  matrix = { by = { "eviction", "clear", "invalidate", "a failed build" } },
  run = function(t, p)
    t:need(({ clear = "cache.clear", invalidate = "cache.invalidate" })[p.by] or "cache.thread")
    local layers = caches.layers(t, 20)
    local cache <close> = caches.bounded(t, "thread", 8, layers[1])
    for _, builds_again in ipairs({ false, true }) do
      t:spawn(function()
        for index = 2, p.by == "eviction" and #layers or 3 do
          caches.use(cache, "weights", layers[index])
        end
        if p.by == "a failed build" then
          t:try(caches.use, cache, "weights", layers[1], function() return false end)
        elseif p.by ~= "eviction" then
          cache[p.by](cache, p.by == "invalidate" and 0 or nil)
        end
        if builds_again then
          caches.use(cache, "weights", layers[1])
        end
      end):join()
      t:equal(cache:counts().live, 0, "values left by the exited thread")
    end
  end,
})

-- More than a table of threads is likely to have places for. Then the first gives up its place.
-- Threads are dear, so the same ones use both scopes.
pp.scenario("hundreds of threads use a cache at once", {
  covers = { "cache.concurrent" },
  tags = { "concurrency", "teardown" },
  run = function(t)
    local all, layer, served = {}, t:convolution(), t:counter()
    for _, scope in ipairs(caches.scopes) do
      all[scope] = t:has("cache." .. scope) and t:cache({ scope = scope }) or nil
    end
    local function hold(gate)
      local _ <close> = all.shared and all.shared:weights(layer)
      local _ <close> = all.thread and all.thread:weights(layer)
      served:add()
      gate:wait()
    end
    local leave_early, leave, crowd = t:gate(), t:gate(), {}
    local first = t:spawn(hold, leave_early)
    served:wait(1)
    for index = 1, 270 do
      crowd[index] = t:spawn(hold, leave)
    end
    served:wait(#crowd + 1)
    leave_early:open()
    first:join()
    t:spawn(hold, leave_early):join()
    if all.shared and t:has("cache.clear") then
      all.shared:clear()
    end
    leave:open()
    caches.join(crowd)
    if all.thread then
      t:clause("cache.thread"):equal(all.thread:counts().live, 0, "values left by exited threads")
    end
  end,
})
