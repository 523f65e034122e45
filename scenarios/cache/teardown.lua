-- The harness fails a case if a value is released twice or is still there when destroy returns.
local pp = require("poolproof")
local caches = require("lib.cache")

pp.scenario("destroy releases every value", {
  covers = { "cache.teardown" },
  tags = { "teardown", "leak" },
  matrix = { scope = caches.scopes, entries = { 0, 1, 100 } },
  run = function(t, p)
    local cache = t:cache({ scope = p.scope })
    for index = 1, p.entries do
      caches.infer(t, cache, t:convolution({ weights = index, input_width = index % 7 + 1 }))
    end
    cache:close()
    t:equal(cache:counts().live, 0, "live values")
  end,
})

pp.scenario("a cache is destroyed by a thread that never used it", {
  covers = { "cache.teardown" },
  tags = { "teardown" },
  matrix = { scope = caches.scopes },
  run = function(t, p)
    local layer = t:convolution()
    for _ = 1, 2 do
      local cache = t:cache({ scope = p.scope })
      caches.infer(t, cache, layer)
      t:spawn(function() cache:close() end):join()
      t:equal(cache:counts().live, 0, "live values")
    end
  end,
})

pp.scenario("caches come and go beside one in use", {
  covers = { "cache.teardown" },
  tags = { "concurrency", "teardown" },
  matrix = { scope = caches.scopes },
  explore = 80,
  run = function(t, p)
    local layer = t:convolution()
    local rounds = t:size({ quick = 50, nightly = 2000, controlled = 1 })
    local other = t:spawn(function()
      for _ = 1, rounds do
        local passing <close> = t:cache({ scope = p.scope })
        caches.infer(t, passing, layer)
      end
    end)
    local lasting <close> = t:cache({ scope = p.scope })
    local _ <close> = lasting:table(layer)
    other:join()
    caches.infer(t, lasting, layer)
  end,
})

pp.scenario("more caches than there are thread keys come and go", {
  covers = { "cache.teardown" },
  tags = { "leak" },
  matrix = { scope = caches.scopes },
  run = function(t, p)
    local layer = t:convolution()
    t:plateau("thread_keys", 110, function(count)
      for _ = 1, count do
        local cache <close> = t:cache({ scope = p.scope })
        caches.use(cache, "weights", layer)
      end
    end)
  end,
})
