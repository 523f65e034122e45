local pp = require("poolproof")
local caches = require("lib.cache")

local function refuse()
  return false
end

pp.scenario("a failed build is an error, and can be retried", {
  covers = { "cache.failure" },
  tags = { "leak" },
  matrix = { scope = caches.scopes, kind = { "weights", "table" } },
  run = function(t, p)
    local cache <close> = t:cache({ scope = p.scope })
    local bystander, layer = t:convolution({ device = 1 }), t:convolution()
    local _ <close> = cache[p.kind](cache, bystander)
    local attempts = t:counter()
    for attempt = 1, 3 do
      local served = t:try(caches.use, cache, p.kind, layer, function()
        attempts:add()
        return false
      end)
      t:check(not served, "a request whose build failed must be an error")
      t:at_least(attempts:get(), attempt, "builds tried")
    end
    caches.infer(t, cache, layer)
    caches.infer(t, cache, bystander)
  end,
})

pp.scenario("failed builds leave nothing behind", {
  covers = { "cache.failure" },
  tags = { "leak" },
  run = function(t)
    local cache <close> = t:cache()
    local layer, seed = t:convolution(), 0
    t:plateau("blocks", 50, function(builds)
      for _ = 1, builds do
        seed = seed + 1
        layer:fill("weights", seed)
        t:check(not t:try(caches.use, cache, "weights", layer, refuse), "the request must fail")
      end
    end, 64)
  end,
})

pp.scenario("waiters on a failed build get the error or build again", {
  covers = { "cache.failure" },
  tags = { "concurrency" },
  matrix = { failures = { 1, 3 } },
  explore = true,
  run = function(t, p)
    local cache <close> = t:cache({ scope = "shared" })
    local rounds = t:size({ quick = 20, nightly = 500, controlled = 1 })
    for _, layer in ipairs(caches.layers(t, rounds)) do
      local asking, builds = t:counter(), t:counter()
      local served = caches.join(caches.start(t, 3, function()
        asking:add()
        return (t:try(caches.use, cache, "weights", layer, function()
          asking:wait(3)
          return builds:add() > p.failures
        end))
      end))
      if builds:get() <= p.failures then
        t:equal(served, { false, false, false }, "who was served, though no build succeeded")
      end
      caches.infer(t, cache, layer)
    end
  end,
})

pp.scenario("any allocation may fail", {
  covers = { "cache.failure" },
  tags = { "leak" },
  matrix = { scope = caches.scopes, bounded = { false, true } },
  sweep = { "malloc", "mmap", "thread_start" },
  run = function(t, p)
    local layers = caches.layers(t, 18)
    local cache <close> = p.bounded and caches.bounded(t, p.scope, 4, layers[1])
      or t:cache({ scope = p.scope })
    local held = {}
    for index, layer in ipairs(layers) do
      held[index] = cache:weights(layer)
    end
    caches.infer(t, cache, layers[1])
    caches.infer(t, cache, t:convolution({ input_channels = 40 }))
    for index, entry in ipairs(held) do
      entry:close()
      caches.infer(t, cache, layers[index])
    end
    if t:has("cache.invalidate") then
      cache:invalidate(0)
      caches.infer(t, cache, layers[1])
    end
    if t:has("cache.clear") then
      cache:clear()
    end
    caches.infer(t, cache, layers[1])
  end,
})

pp.scenario("any allocation may fail as threads come and go", {
  covers = { "cache.failure" },
  tags = { "concurrency", "leak" },
  matrix = { scope = caches.scopes },
  sweep = { "malloc", "mmap" },
  run = function(t, p)
    local cache <close> = t:cache({ scope = p.scope })
    local small, large = t:convolution(), t:convolution({ input_channels = 40 })
    caches.join(caches.start(t, 2, function()
      local _ <close> = cache:table(small)
      caches.infer(t, cache, large)
    end))
    caches.infer(t, cache, small)
  end,
})

-- glibc allocates for the values of all keys but the first 32.
pp.scenario("any allocation may fail, a thread key's too", {
  covers = { "cache.failure" },
  tags = { "leak", "teardown" },
  matrix = { scope = caches.scopes },
  sweep = { "malloc" },
  run = function(t, p)
    t:let_thread_keys_fail()
    local cache <close> = t:cache({ scope = p.scope })
    local layer = t:convolution()
    for _ = 1, 2 do
      t:spawn(function()
        local _ <close> = cache:weights(layer)
        caches.use(cache, "weights", layer)
      end):join()
      if p.scope == "thread" then
        t:equal(cache:counts().live, 0, "values left by the exited thread")
      end
    end
  end,
})

-- No retry is asked for, since a library may try only once to make its key.
pp.scenario("the process may have run out of thread keys", {
  covers = { "cache.failure" },
  tags = { "leak" },
  matrix = { scope = caches.scopes },
  run = function(t, p)
    t:use_up_thread_keys()
    local made, cache = t:try(t.cache, t, { scope = p.scope })
    local layer = t:convolution()
    for _ = 1, made and 2 or 0 do
      t:spawn(function() t:try(caches.use, cache, "weights", layer) end):join()
      if p.scope == "thread" then
        t:equal(cache:counts().live, 0, "values left by the exited thread")
      end
    end
  end,
})
