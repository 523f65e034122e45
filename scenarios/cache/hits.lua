local pp = require("poolproof")
local caches = require("lib.cache")

pp.scenario("an equal request at another address hits", {
  covers = { "cache.hit" },
  tags = { "leak" },
  matrix = { scope = caches.scopes, kind = { "weights", "table" } },
  run = function(t, p)
    local cache <close> = t:cache({ scope = p.scope })
    for _, options in ipairs({ {}, { bias = false }, { flipped = true, device = 1 } }) do
      local first <close> = cache[p.kind](cache, t:convolution(options))
      for _ = 1, 8 do
        t:equal(caches.use(cache, p.kind, t:convolution(options)), first:id(), "the build")
      end
    end
  end,
})

pp.scenario("a key outlasts the memory that it was made from", {
  covers = { "cache.hit" },
  tags = { "leak" },
  run = function(t)
    local cache <close> = t:cache()
    local original, twin = t:convolution(), t:convolution()
    -- NaN is not equal to itself, unless it is compared by its bytes.
    original:set("weights", 2, 0 / 0)
    twin:set("weights", 2, 0 / 0)
    local first <close> = cache:weights(original)
    original:fill("weights", 2)
    original:fill("bias", 2)
    t:equal(caches.use(cache, "weights", twin), first:id(), "the build")
  end,
})

pp.scenario("one table serves every input", {
  covers = { "cache.hit" },
  tags = { "leak" },
  matrix = { scope = caches.scopes },
  run = function(t, p)
    local cache <close> = t:cache({ scope = p.scope })
    local convolution = t:convolution()
    local _ <close> = cache:weights(convolution)
    local _ <close> = cache:table(convolution)
    for seed = 1, 50 do
      convolution:fill("input", seed)
      caches.infer(t, cache, convolution)
      caches.infer(t, cache, t:convolution({ input = seed }))
    end
    t:equal(cache:counts().built, 2, "builds")
  end,
})

pp.scenario("entries are found again as the cache grows", {
  covers = { "cache.hit" },
  tags = { "leak" },
  matrix = { scope = caches.scopes },
  run = function(t, p)
    local cache <close> = t:cache({ scope = p.scope })
    local layers = caches.layers(t, t:size({ quick = 1000, nightly = 50000 }))
    for _ = 1, 2 do
      for _, layer in ipairs(layers) do
        caches.use(cache, "weights", layer)
      end
      -- A library may drop what nobody holds, but never keeps two values for one request.
      t:at_most(cache:counts().live, #layers, "live values")
    end
  end,
})

pp.scenario("entries are found again after their neighbours go", {
  covers = { "cache.hit" },
  needs = { "cache.invalidate" },
  tags = { "leak" },
  run = function(t)
    local cache <close> = t:cache()
    local held = {}
    for seed = 1, 300 do
      local layer = t:convolution({ weights = seed })
      caches.use(cache, "weights", t:convolution({ weights = seed, device = 2 }))
      held[layer] = cache:weights(layer)
    end
    cache:invalidate(2)
    for layer, entry in pairs(held) do
      t:equal(caches.use(cache, "weights", layer), entry:id(), "the build")
      entry:close()
    end
  end,
})

pp.scenario("the end of a dropped entry leaves its successor alone", {
  covers = { "cache.hit" },
  tags = { "teardown" },
  matrix = { scope = caches.scopes, by = { "clear", "invalidate" } },
  run = function(t, p)
    t:need("cache." .. p.by)
    local cache <close> = t:cache({ scope = p.scope })
    local layer = t:convolution()
    local dropped = cache:weights(layer)
    cache[p.by](cache, p.by == "invalidate" and 0 or nil)
    local successor <close> = cache:weights(layer)
    dropped:close()
    t:equal(caches.use(cache, "weights", layer), successor:id(), "the build")
  end,
})

pp.scenario("threads hit what another built", {
  covers = { "cache.hit" },
  tags = { "concurrency" },
  explore = 100,
  run = function(t)
    local cache <close> = t:cache({ scope = "shared" })
    local layer = t:convolution()
    local first <close> = cache:weights(layer)
    local others = caches.layers(t, t:size({ quick = 300, controlled = 6 }))
    local readers = caches.start(t, 2, function()
      for _ = 1, t:size({ quick = 300, controlled = 1 }) do
        t:equal(caches.use(cache, "weights", layer), first:id(), "the build")
      end
    end)
    for _, other in ipairs(others) do
      caches.use(cache, "weights", other)
    end
    caches.join(readers)
  end,
})

---A library may admit an entry only once it has been asked for a few times.
local function expect_resident(t, cache, layer)
  local ids = {}
  for use = 1, 32 do
    ids[use] = caches.use(cache, "weights", layer)
  end
  t:equal(ids[32], ids[31], "the build")
end

pp.scenario("the budget is not used up by entries that have gone", {
  covers = { "cache.retains" },
  tags = { "leak" },
  matrix = { scope = caches.scopes },
  run = function(t, p)
    local layers = caches.layers(t, 400)
    local cache <close> = caches.bounded(t, p.scope, 100, layers[1])
    for round = 1, 4 do
      for _, layer in ipairs(layers) do
        caches.use(cache, "weights", layer)
      end
      if round % 2 == 0 and t:has("cache.invalidate") then
        cache:invalidate(0)
      elseif round % 2 == 1 and t:has("cache.clear") then
        cache:clear()
      end
    end
    expect_resident(t, cache, layers[1])
  end,
})

pp.scenario("the budget is not used up by failed builds or threads that have gone", {
  covers = { "cache.retains" },
  tags = { "leak" },
  matrix = { by = { "failed builds", "threads" } },
  run = function(t, p)
    local layers = caches.layers(t, 61)
    local scope = p.by == "threads" and "thread" or nil
    local cache <close> = caches.bounded(t, scope, 20, layers[1])
    for index = 2, #layers do
      if p.by == "threads" then
        t:spawn(caches.use, cache, "weights", layers[index]):join()
      else
        t:try(caches.use, cache, "weights", layers[index], function() return false end)
      end
    end
    expect_resident(t, cache, layers[1])
  end,
})

-- Eviction in order of arrival never lets an entry outlast a whole cache of others. The entry has
-- many tries, so a library that admits late, or evicts by chance or by samples, passes.
pp.scenario("an entry in constant use outlasts keys that are used once", {
  covers = { "cache.retains" },
  tags = { "leak" },
  matrix = { scope = caches.scopes },
  run = function(t, p)
    local hot, cold, entries = t:convolution(), t:convolution(), 100
    local cache <close> = caches.bounded(t, p.scope, entries, hot)
    local build, built_at, most_live = nil, 0, 1
    for key = 1, 200 * entries do
      cold:fill("weights", key + 1)
      caches.use(cache, "weights", cold)
      most_live = math.max(most_live, cache:counts().live)
      local latest = caches.use(cache, "weights", hot)
      if latest ~= build then
        build, built_at = latest, key
      elseif key - built_at > 2 * math.min(most_live, entries) then
        return
      end
    end
    t:fail("the entry was built again and again, though it was used after every other key")
  end,
})
