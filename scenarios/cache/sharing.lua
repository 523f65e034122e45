local pp = require("poolproof")
local caches = require("lib.cache")

pp.scenario("parallel sessions compute what a direct convolution does", {
  covers = { "cache.concurrent" },
  tags = { "concurrency" },
  matrix = { scope = caches.scopes, models = { "same", "different" } },
  explore = 100,
  run = function(t, p)
    local cache <close> = t:cache({ scope = p.scope })
    local sessions = t:size({ quick = 4, nightly = 16, controlled = 2 })
    local start = t:barrier(sessions)
    caches.join(caches.start(t, sessions, function(session)
      local model = p.models == "same" and 0 or session
      start:wait()
      for layer = 1, t:size({ quick = 60, nightly = 400, controlled = 1 }) do
        caches.infer(t, cache, t:convolution({
          weights = 1000 * model + layer,
          input_channels = 1 + (layer + model) % 24,
          input_width = 2 + layer % 5,
          input_height = 2,
          input = session,
        }))
      end
    end))
  end,
})

pp.scenario("look-ups race with the cache's growth", {
  covers = { "cache.concurrent" },
  tags = { "concurrency" },
  matrix = { scope = caches.scopes },
  explore = 100,
  run = function(t, p)
    local cache <close> = t:cache({ scope = p.scope })
    local layers = caches.layers(t, t:size({ quick = 1000, nightly = 20000, controlled = 5 }))
    local start = t:barrier(2)
    caches.join(caches.start(t, 2, function(thread)
      start:wait()
      for step = 1, #layers do
        caches.use(cache, "weights", layers[thread == 1 and step or #layers + 1 - step])
      end
    end))
    -- An insertion that was lost in the race shows here, or as a value left at teardown.
    for _, layer in ipairs(layers) do
      caches.use(cache, "weights", layer)
    end
  end,
})

pp.scenario("racing misses build once", {
  covers = { "cache.once" },
  tags = { "concurrency" },
  matrix = { threads = { 2, 3 } },
  explore = true,
  run = function(t, p)
    local cache <close> = t:cache({ scope = "shared" })
    local layers = caches.layers(t, t:size({ quick = 300, nightly = 20000, controlled = 1 }))
    local together = t:barrier(p.threads)
    caches.join(caches.start(t, p.threads, function()
      for _, layer in ipairs(layers) do
        local _ <close> = cache:weights(layer)
        together:wait()
      end
    end))
    t:equal(cache:counts().built, #layers, "builds")
  end,
})

pp.scenario("waiters on different keys all wake", {
  covers = { "cache.once" },
  tags = { "concurrency" },
  explore = true,
  run = function(t)
    local cache <close> = t:cache({ scope = "shared" })
    local layers = caches.layers(t, 2)
    local each = t:size({ quick = 4, controlled = 2 })
    local asking, building, done = t:counter(), t:counter(), t:counter()
    local gates = { t:gate(), t:gate() }
    local threads = caches.start(t, 2 * each, function(thread)
      local key = thread % 2 + 1
      asking:add()
      local _ <close> = cache:weights(layers[key], t:steps(building, gates[key]))
      done:add()
      done:wait(key * each)
    end)
    -- Both builds are under way at once, and the first to end wakes all its own waiters.
    building:wait(2)
    asking:wait(2 * each)
    gates[1]:open()
    done:wait(each)
    gates[2]:open()
    caches.join(threads)
    t:equal(building:get(), 2, "builds")
  end,
})

pp.scenario("a slow build does not hold up other keys", {
  covers = { "cache.once" },
  tags = { "concurrency" },
  explore = 20,
  run = function(t)
    local cache <close> = t:cache({ scope = "shared" })
    local layers = caches.layers(t, t:size({ quick = 300, controlled = 3 }))
    local building, finish = t:counter(), t:gate()
    caches.use(cache, "weights", layers[2])
    local slow = t:spawn(caches.use, cache, "weights", layers[1], t:steps(building, finish))
    building:wait(1)
    for index = 2, #layers do
      caches.infer(t, cache, layers[index])
    end
    finish:open()
    slow:join()
  end,
})
