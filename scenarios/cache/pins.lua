-- The harness fails a case as soon as a pinned value is released, or is found to have changed.
local pp = require("poolproof")
local caches = require("lib.cache")

---For each way of pushing entries out: makes a cache, and a function that pushes.
local pressures = {
  eviction = function(t, scope, layers)
    local cache = caches.bounded(t, scope, 3, layers[1])
    return cache, function()
      for index = 2, #layers do
        caches.use(cache, "weights", layers[index])
      end
    end
  end,
  clear = function(t, scope)
    t:need("cache.clear")
    local cache = t:cache({ scope = scope })
    return cache, function() cache:clear() end
  end,
  invalidation = function(t, scope)
    t:need("cache.invalidate")
    local cache = t:cache({ scope = scope })
    return cache, function() cache:invalidate(0) end
  end,
}
local pressure_names = { "eviction", "clear", "invalidation" }

pp.scenario("held entries survive", {
  covers = { "cache.pinned" },
  tags = { "teardown" },
  matrix = { scope = caches.scopes, pressure = pressure_names },
  run = function(t, p)
    local layers = caches.layers(t, 20)
    local cache <close>, push = pressures[p.pressure](t, p.scope, layers)
    local layer = layers[1]
    for _, first_use in ipairs({ true, false }) do
      if not first_use then
        caches.use(cache, "weights", layer)
      end
      local weights <close> = cache:weights(layer)
      local taps <close> = cache:table(layer)
      for _ = 1, 2 do
        push()
        -- This may be a new entry for the same key, whose release must not count for the old.
        caches.infer(t, cache, layer)
        t:equal(t:convolve(layer, weights, taps), layer:direct(), "the output")
      end
    end
  end,
})

pp.scenario("the last of many pins still holds", {
  covers = { "cache.pinned" },
  tags = { "teardown" },
  matrix = { pressure = pressure_names },
  run = function(t, p)
    local layers = caches.layers(t, 8)
    local cache <close>, push = pressures[p.pressure](t, nil, layers)
    local held = {}
    for index = 1, 300 do
      held[index] = cache:weights(layers[1])
    end
    while #held > 0 do
      push()
      table.remove(held, math.random(#held)):close()
    end
    caches.infer(t, cache, layers[1])
  end,
})

pp.scenario("a pin outlives the thread that got it", {
  covers = { "cache.pinned" },
  tags = { "teardown" },
  matrix = { pressure = pressure_names },
  run = function(t, p)
    local layers = caches.layers(t, 8)
    local cache <close>, push = pressures[p.pressure](t, "shared", layers)
    caches.use(cache, "weights", layers[1])
    local entry = t:spawn(function() return cache:weights(layers[1]) end):join()
    t:spawn(caches.infer, t, cache, layers[2]):join()
    push()
    t:spawn(function() entry:close() end):join()
    push()
  end,
})

pp.scenario("hits race with removal", {
  covers = { "cache.pinned" },
  tags = { "concurrency" },
  matrix = { scope = caches.scopes, pressure = pressure_names },
  explore = true,
  run = function(t, p)
    local layers = caches.layers(t, 5)
    local cache <close>, push = pressures[p.pressure](t, p.scope, layers)
    local rounds = t:size({ quick = 500, nightly = 50000, controlled = 1 })
    local count = t:size({ quick = 2, controlled = 1 })
    local start = t:barrier(count + 1)
    local readers = caches.start(t, count, function()
      caches.use(cache, "weights", layers[1])
      start:wait()
      for _ = 1, 2 * rounds do
        caches.use(cache, "weights", layers[1])
      end
    end)
    start:wait()
    for _ = 1, rounds do
      push()
    end
    caches.join(readers)
  end,
})

pp.scenario("one hit races one removal, again and again", {
  covers = { "cache.pinned" },
  tags = { "concurrency" },
  matrix = { pressure = pressure_names },
  explore = 150,
  run = function(t, p)
    local layers, start = caches.layers(t, 5), t:barrier(2)
    local cache <close>, push = pressures[p.pressure](t, "shared", layers)
    local rounds = t:size({ quick = 50, nightly = 20000, controlled = 3 })
    local reader = t:spawn(function()
      for _ = 1, rounds do
        caches.use(cache, "weights", layers[1])
        start:wait()
        caches.use(cache, "weights", layers[1])
      end
    end)
    for _ = 1, rounds do
      start:wait()
      push()
    end
    reader:join()
  end,
})

-- A cache that leans on membarrier has other code for when it is refused, with fences of its own.
pp.scenario("hits race with removal in a sandbox", {
  covers = { "cache.pinned" },
  tags = { "concurrency" },
  matrix = { pressure = pressure_names, reader = { "new", "warm" } },
  explore = 300,
  run = function(t, p)
    t:refuse_membarrier()
    local layers, start = caches.layers(t, 5), t:barrier(2)
    local cache <close>, push = pressures[p.pressure](t, "shared", layers)
    caches.use(cache, "weights", layers[1])
    local reader = t:spawn(function()
      if p.reader == "warm" then
        caches.use(cache, "weights", layers[1])
      end
      start:wait()
      caches.use(cache, "weights", layers[1])
    end)
    start:wait()
    push()
    reader:join()
  end,
})

pp.scenario("an entry is removed before its waiter wakes", {
  covers = { "cache.pinned" },
  tags = { "concurrency" },
  matrix = { pressure = pressure_names },
  explore = 40,
  run = function(t, p)
    local layers = caches.layers(t, 5)
    local cache <close>, push = pressures[p.pressure](t, "shared", layers)
    local building = t:counter()
    local waiter = t:spawn(function()
      building:wait(1)
      caches.use(cache, "weights", layers[1])
    end)
    caches.use(cache, "weights", layers[1], function()
      building:add()
      -- Time for the other request to start waiting. No check depends on it.
      t:gate():wait(0.005)
    end)
    push()
    waiter:join()
  end,
})

pp.scenario("hits race with growth and then removal", {
  covers = { "cache.pinned" },
  needs = { "cache.clear" },
  tags = { "concurrency" },
  -- A first table of 16 places grows on the next insertion at one of these usual loads.
  matrix = { filled = { 4, 8, 12 } },
  explore = 200,
  run = function(t, p)
    local layers = caches.layers(t, p.filled + t:size({ quick = 200, controlled = 1 }))
    local cache <close> = t:cache({ scope = "shared" })
    for index = 1, p.filled do
      caches.use(cache, "weights", layers[index])
    end
    local reader = t:spawn(function()
      for _ = 1, t:size({ quick = 500, controlled = 6 }) do
        caches.use(cache, "weights", layers[1])
      end
    end)
    for index = p.filled + 1, #layers do
      caches.use(cache, "weights", layers[index])
    end
    cache:clear()
    reader:join()
  end,
})

pp.scenario("hits race with entries moving in a sandbox", {
  covers = { "cache.pinned" },
  needs = { "cache.invalidate" },
  tags = { "concurrency" },
  -- With these, a small table is about to grow, or has entries that collide.
  matrix = { filled = { 4, 8, 15 } },
  explore = true,
  run = function(t, p)
    t:refuse_membarrier()
    local layers, start = {}, t:barrier(2)
    for index = 1, p.filled + 1 do
      layers[index] = t:convolution({ weights = index, device = index <= p.filled // 2 and 0 or 1 })
    end
    local cache <close> = t:cache({ scope = "shared" })
    for index = 1, p.filled do
      caches.use(cache, "weights", layers[index])
    end
    local reader = t:spawn(function()
      caches.use(cache, "weights", layers[1])
      start:wait()
      for index = 1, p.filled do
        caches.use(cache, "weights", layers[index])
      end
    end)
    start:wait()
    caches.use(cache, "weights", layers[#layers])
    cache:invalidate(0)
    reader:join()
  end,
})

pp.scenario("the last two pins are released at once", {
  covers = { "cache.teardown" },
  tags = { "concurrency", "teardown" },
  matrix = { pressure = pressure_names },
  explore = 80,
  run = function(t, p)
    local layers = caches.layers(t, 5)
    local cache <close>, push = pressures[p.pressure](t, "shared", layers)
    local together = t:barrier(2)
    caches.join(caches.start(t, 2, function(thread)
      for _ = 1, t:size({ quick = 200, nightly = 20000, controlled = 1 }) do
        local _ <close> = cache:weights(layers[1])
        together:wait()
        if thread == 1 then
          push()
        end
        together:wait()
      end
    end))
  end,
})
