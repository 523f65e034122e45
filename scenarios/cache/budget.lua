local pp = require("poolproof")
local caches = require("lib.cache")

pp.scenario("a stream of keys stays within the budget", {
  covers = { "cache.bounded" },
  tags = { "leak" },
  matrix = { scope = caches.scopes, entries = { 1, 16 } },
  run = function(t, p)
    local largest = t:convolution({ output_channels = 40 })
    local cache <close>, budget = caches.bounded(t, p.scope, p.entries, largest)
    local _ <close> = caches.bounded(t, p.scope, 1000, largest) -- whose budget is its own
    for _ = 1, t:size({ quick = 500, nightly = 20000 }) do
      -- Some are hits, and the sizes differ, so one eviction does not always make room.
      local layer = t:convolution({
        weights = math.random(10),
        output_channels = ({ 1, 2, 20, 40 })[math.random(4)],
        input_width = math.random(5),
        device = math.random(0, 1),
      })
      caches.use(cache, math.random(4) == 1 and "table" or "weights", layer)
      t:at_most(cache:counts().live_bytes, budget, "bytes of unpinned values")
    end
  end,
})

pp.scenario("what pins kept over the budget goes when they do", {
  covers = { "cache.bounded" },
  tags = { "leak" },
  matrix = { scope = caches.scopes, pinned = { "by misses", "by hits" } },
  run = function(t, p)
    local layers = caches.layers(t, 40)
    local cache <close>, budget = caches.bounded(t, p.scope, 8, layers[1])
    local held = {}
    for index, layer in ipairs(layers) do
      if p.pinned == "by hits" then
        caches.use(cache, "weights", layer)
      end
      held[index] = cache:weights(layer)
    end
    while #held > 0 do
      table.remove(held, math.random(#held)):close()
      local unpinned = cache:counts().live_bytes - #held * layers[1]:bytes("weights")
      t:at_most(unpinned, budget, "bytes of unpinned values")
    end
  end,
})

pp.scenario("a pinned entry does not stop the eviction of others", {
  covers = { "cache.bounded" },
  tags = { "leak" },
  run = function(t)
    local layers = caches.layers(t, 100)
    local cache <close>, budget = caches.bounded(t, nil, 8, layers[1])
    local _ <close> = cache:weights(layers[1])
    for _, layer in ipairs(layers) do
      caches.use(cache, "weights", layer)
    end
    t:at_most(cache:counts().live_bytes - layers[1]:bytes("weights"), budget, "unpinned bytes")
  end,
})

pp.scenario("a value larger than the budget is served", {
  covers = { "cache.bounded" },
  tags = { "leak" },
  matrix = { scope = caches.scopes },
  run = function(t, p)
    local cache <close> = t:cache({ scope = p.scope, budget = 1, max_entries = 1 })
    for _, layer in ipairs(caches.layers(t, 4)) do
      caches.infer(t, cache, layer)
      t:at_most(cache:counts().live, 1, "unpinned values")
    end
  end,
})

pp.scenario("the budget holds across threads", {
  covers = { "cache.bounded" },
  tags = { "concurrency", "leak" },
  matrix = { scope = caches.scopes },
  explore = 60,
  run = function(t, p)
    local layers = caches.layers(t, t:size({ quick = 40, controlled = 4 }))
    local cache <close>, budget = caches.bounded(t, p.scope, #layers // 4 + 2, layers[1])
    local count = t:size({ quick = 6, controlled = 2 })
    local idle, leave = t:counter(), t:gate()
    local threads = caches.start(t, count, function(thread)
      for step = 1, t:size({ quick = 400, nightly = 20000, controlled = 3 }) do
        caches.use(cache, "weights", layers[(step + thread) % #layers + 1])
      end
      idle:add()
      leave:wait()
    end)
    idle:wait(count)
    t:at_most(cache:counts().live_bytes, budget, "bytes of unpinned values")
    leave:open()
    caches.join(threads)
  end,
})

pp.scenario("an entry whose release races its eviction still goes", {
  covers = { "cache.bounded" },
  tags = { "concurrency", "leak" },
  matrix = { membarrier = { "allowed", "refused" } },
  explore = true,
  run = function(t, p)
    if p.membarrier == "refused" then
      t:refuse_membarrier()
    end
    -- A table's key is small, so this is room for two of them whatever is counted.
    local layers, together = {}, t:barrier(2)
    for index = 1, 3 do
      layers[index] = t:convolution({ input_width = 20, input_height = 20 + index })
    end
    local budget = layers[3]:bytes("table") * 5 // 2
    local cache <close> = t:cache({ scope = "shared", budget = budget, max_entries = 2 })
    caches.use(cache, "table", layers[1])
    caches.use(cache, "table", layers[2])
    local holder = t:spawn(function()
      local held = cache:table(layers[1])
      together:wait()
      held:close()
    end)
    -- Each has now been used as often, so the held one is the next to go.
    caches.use(cache, "table", layers[2])
    together:wait()
    caches.use(cache, "table", layers[3])
    holder:join()
    t:at_most(cache:counts().live_bytes, budget, "bytes of unpinned values")
  end,
})

-- A server often loads its models, and only then gives up the system calls that it need not make.
pp.scenario("memory stays bounded in a sandbox that is entered late", {
  covers = { "cache.bounded" },
  tags = { "leak" },
  matrix = { by = { "eviction", "clear", "invalidate" } },
  run = function(t, p)
    t:need(p.by == "eviction" and "cache.bounded" or "cache." .. p.by)
    local layer, seed, used, leave = t:convolution(), 0, t:gate(), t:gate()
    local cache <close>, budget = caches.bounded(t, nil, 8, layer)
    local idler = t:spawn(function()
      caches.infer(t, cache, layer)
      caches.infer(t, cache, layer)
      used:open()
      leave:wait()
    end)
    used:wait()
    local function stream(keys)
      for _ = 1, keys do
        seed = seed + 1
        layer:fill("weights", seed)
        caches.use(cache, "weights", layer)
        caches.use(cache, "weights", layer)
        if p.by ~= "eviction" then
          cache[p.by](cache, p.by == "invalidate" and 0 or nil)
        end
      end
    end
    stream(20)
    t:refuse_membarrier()
    t:plateau("bytes", t:size({ quick = 100, nightly = 10000 }), stream, 16384)
    t:at_most(cache:counts().live_bytes, budget, "bytes of unpinned values")
    leave:open()
    idler:join()
  end,
})

pp.scenario("evicted keys leave nothing behind", {
  covers = { "cache.bounded" },
  tags = { "leak" },
  matrix = { scope = caches.scopes, resource = { "blocks", "bytes" } },
  run = function(t, p)
    local layer = t:convolution()
    local cache <close> = caches.bounded(t, p.scope, 8, layer)
    local seed = 0
    t:plateau(p.resource, t:size({ quick = 500, nightly = 20000 }), function(keys)
      for _ = 1, keys do
        seed = seed + 1
        layer:fill("weights", seed)
        caches.use(cache, "weights", layer)
      end
    end, p.resource == "bytes" and 16384 or 64)
  end,
})

---Ways for an entry to end other than by eviction, each with its own accounting.
local endings = {
  ["failed builds"] = function(t, cache, layer)
    t:try(caches.use, cache, "weights", layer, function() return false end)
  end,
  clear = function(_, cache, layer)
    local _ <close> = cache:weights(layer)
    cache:clear()
  end,
  invalidate = function(_, cache, layer)
    local _ <close> = cache:weights(layer)
    cache:invalidate(0)
  end,
}

pp.scenario("the budget holds after entries have ended in other ways", {
  covers = { "cache.bounded" },
  tags = { "leak" },
  matrix = { scope = caches.scopes, by = { "failed builds", "clear", "invalidate" } },
  run = function(t, p)
    if p.by ~= "failed builds" then
      t:need("cache." .. p.by)
    end
    local layers = caches.layers(t, 60)
    local cache <close>, budget = caches.bounded(t, p.scope, 8, layers[1])
    for index, layer in ipairs(layers) do
      caches.use(cache, "weights", layers[index % #layers + 1])
      endings[p.by](t, cache, t:convolution({ weights = 1000 + index }))
      caches.use(cache, "weights", layer)
    end
    for _, layer in ipairs(layers) do
      caches.use(cache, "weights", layer)
      t:at_most(cache:counts().live_bytes, budget, "bytes of unpinned values")
    end
  end,
})

pp.scenario("hits leave nothing behind", {
  covers = { "cache.bounded" },
  tags = { "leak" },
  matrix = { scope = caches.scopes },
  run = function(t, p)
    local layers = caches.layers(t, 2)
    local cache <close> = caches.bounded(t, p.scope, 100, layers[1])
    t:plateau("bytes", t:size({ quick = 2000, nightly = 50000 }), function(hits)
      for hit = 1, hits do
        caches.use(cache, "weights", layers[hit % 2 + 1])
      end
    end, 16384)
  end,
})

pp.scenario("the budget holds after entries were pinned several times over", {
  covers = { "cache.bounded" },
  tags = { "leak" },
  matrix = { scope = caches.scopes },
  run = function(t, p)
    local layers = caches.layers(t, 40)
    local cache <close>, budget = caches.bounded(t, p.scope, 8, layers[1])
    for index, layer in ipairs(layers) do
      local held = {}
      for pin = 1, index % 3 + 2 do
        held[pin] = cache:weights(layer)
      end
      while #held > 0 do
        table.remove(held, math.random(#held)):close()
      end
      t:at_most(cache:counts().live_bytes, budget, "bytes of unpinned values")
    end
  end,
})

pp.scenario("dropped keys leave nothing behind", {
  covers = { "cache.bounded" },
  tags = { "leak" },
  matrix = { scope = caches.scopes, by = { "clear", "invalidate" } },
  run = function(t, p)
    t:need("cache." .. p.by)
    local layer = t:convolution()
    local cache <close> = caches.bounded(t, p.scope, 8, layer)
    local seed = 0
    t:plateau("bytes", t:size({ quick = 500, nightly = 10000 }), function(rounds)
      for _ = 1, rounds do
        layer:fill("weights", seed + 1)
        caches.use(cache, "weights", layer)
        seed = seed + 2
        layer:fill("weights", seed)
        endings[p.by](t, cache, layer)
      end
    end, 16384)
  end,
})

-- What a library charges for an entry is its own affair, so every budget near one entry is tried.
pp.scenario("a budget that an entry fills exactly is kept", {
  covers = { "cache.bounded" },
  tags = { "leak" },
  run = function(t)
    local layers = {}
    for seed = 1, 2 do
      layers[seed] = t:convolution({ weights = seed, kernel_height = 1, kernel_width = 1 })
    end
    local bytes = layers[1]:bytes("weights")
    for budget = bytes - 1, bytes + 512 do
      local cache <close> = t:cache({ budget = budget, max_entries = math.max(budget // bytes, 1) })
      for _, layer in ipairs(layers) do
        caches.use(cache, "weights", layer)
        t:at_most(cache:counts().live_bytes, math.max(budget, bytes), "bytes of unpinned values")
      end
    end
  end,
})

pp.scenario("evicted tables leave no padding behind", {
  covers = { "cache.bounded" },
  tags = { "leak" },
  matrix = { channels = { 100, 256 } },
  run = function(t, p)
    local stride = 0
    local function next_layer()
      stride = stride + 1
      return t:convolution({ input_channels = p.channels, output_channels = 1, kernel_height = 1,
        kernel_width = 1, input_height = 1, input_width = 1, stride_width = 2 + stride })
    end
    local cache <close> = t:cache({ budget = 16 * next_layer():bytes("table"), max_entries = 16 })
    t:plateau("bytes", 40, function(tables)
      for _ = 1, tables do
        caches.use(cache, "table", next_layer())
      end
    end, 16384)
  end,
})
