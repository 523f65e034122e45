local pp = require("poolproof")
local caches = require("lib.cache")

---The two calls that drop entries share their scenarios.
local removals = {
  { name = "invalidation", clause = "cache.invalidate", method = "invalidate" },
  { name = "a clear", clause = "cache.clear", method = "clear" },
}

for _, removal in ipairs(removals) do
  local function remove(cache, device)
    cache[removal.method](cache, removal.method == "invalidate" and device or nil)
  end

  pp.scenario("no earlier entry is served after " .. removal.name, {
    covers = { removal.clause },
    tags = { "teardown" },
    matrix = { scope = caches.scopes, held = { false, true } },
    run = function(t, p)
      local cache <close> = t:cache({ scope = p.scope })
      for _, device in ipairs({ 0, 1, 0 }) do
        local requests = {}
        for index = 1, 40 do
          local kind = index % 2 == 0 and "table" or "weights"
          local layer = t:convolution({ device = device, weights = index, input_width = index })
          local entry = cache[kind](cache, layer)
          requests[index] = { kind = kind, layer = layer, entry = entry }
          if not p.held then
            entry:close()
          end
        end
        local newest = cache:counts().built
        remove(cache, device)
        for _, request in ipairs(requests) do
          t:at_least(caches.use(cache, request.kind, request.layer), newest + 1, "the build")
          -- Releasing a stale entry must not bring it back.
          request.entry:close()
          t:at_least(caches.use(cache, request.kind, request.layer), newest + 1, "the build")
        end
      end
    end,
  })

  pp.scenario("no entry comes back when " .. removal.name .. " is repeated", {
    covers = { removal.clause },
    tags = { "teardown" },
    matrix = { scope = caches.scopes },
    run = function(t, p)
      local cache <close> = t:cache({ scope = p.scope })
      local layer = t:convolution()
      -- Each brings a generation of that many values back to where it was.
      for _, times in ipairs({ 2, 1 << 8, 1 << 16 }) do
        local before = caches.use(cache, "weights", layer)
        for _ = 1, times do
          remove(cache, 0)
        end
        t:not_equal(caches.use(cache, "weights", layer), before, "the build")
      end
    end,
  })

  pp.scenario("no held entry comes back as the cache grows after " .. removal.name, {
    covers = { removal.clause },
    tags = { "teardown" },
    matrix = { scope = caches.scopes },
    run = function(t, p)
      local cache <close> = t:cache({ scope = p.scope })
      local layers = caches.layers(t, 100)
      local stale <close> = cache:weights(layers[1])
      remove(cache, 0)
      for index = #layers, 1, -1 do
        t:not_equal(caches.use(cache, "weights", layers[index]), stale:id(), "the build")
      end
    end,
  })

  pp.scenario(removal.name .. " reaches other threads", {
    covers = { removal.clause },
    tags = { "concurrency" },
    matrix = { scope = caches.scopes },
    explore = 20,
    run = function(t, p)
      local cache <close> = t:cache({ scope = p.scope })
      local layer, used, removed = t:convolution({ device = 1 }), t:counter(), t:gate()
      local threads = caches.start(t, 2, function()
        caches.use(cache, "weights", layer)
        local before = caches.use(cache, "weights", layer)
        used:add()
        removed:wait()
        t:not_equal(caches.use(cache, "weights", layer), before, "the build")
      end)
      used:wait(2)
      remove(cache, 1)
      removed:open()
      caches.join(threads)
    end,
  })

  pp.scenario(removal.name .. " reaches every entry of a large cache, on any device", {
    covers = { removal.clause },
    tags = { "teardown" },
    run = function(t)
      local cache <close> = t:cache()
      local devices, layers = { 0, 3, 8, 17, 33, 64 }, {}
      for index = 1, 1800 do
        layers[index] = t:convolution({ weights = index, device = devices[index % #devices + 1] })
      end
      for turn, device in ipairs(devices) do
        for _, layer in ipairs(layers) do
          caches.use(cache, "weights", layer)
        end
        local newest = cache:counts().built
        remove(cache, device)
        for index, layer in ipairs(layers) do
          if index % #devices + 1 == turn then
            t:at_least(caches.use(cache, "weights", layer), newest + 1, "the build")
          end
        end
      end
    end,
  })

  pp.scenario("the waiters on a build wake though " .. removal.name .. " dropped it", {
    covers = { "cache.once" },
    needs = { removal.clause },
    tags = { "concurrency" },
    explore = 30,
    run = function(t)
      local cache <close> = t:cache({ scope = "shared" })
      local layer, building, removed = t:convolution(), t:counter(), t:gate()
      local threads = caches.start(t, 3, function()
        caches.use(cache, "weights", layer, function()
          building:add()
          -- A library may make the removal wait for this build.
          removed:wait(0.05)
        end)
      end)
      building:wait(1)
      -- Time for the other requests to start waiting. No check depends on it.
      t:gate():wait(0.005)
      remove(cache, 0)
      removed:open()
      caches.join(threads)
    end,
  })

  pp.scenario(removal.name .. " races with a failing build", {
    covers = { "cache.failure" },
    needs = { removal.clause },
    tags = { "concurrency" },
    explore = 50,
    run = function(t)
      local cache <close> = t:cache({ scope = "shared" })
      for _, layer in ipairs(caches.layers(t, t:size({ quick = 20, controlled = 1 }))) do
        local building, removed = t:counter(), t:gate()
        local builder = t:spawn(function()
          t:try(caches.use, cache, "weights", layer, function()
            building:add()
            -- A library may make the removal wait for this build.
            removed:wait(0.01)
            return false
          end)
        end)
        building:wait(1)
        remove(cache, 0)
        removed:open()
        local _ <close> = cache:weights(layer)
        builder:join()
        caches.use(cache, "weights", layer)
      end
    end,
  })
end

pp.scenario("a build that began before invalidation is not kept", {
  covers = { "cache.invalidate" },
  tags = { "concurrency" },
  matrix = { scope = caches.scopes },
  explore = 50,
  run = function(t, p)
    local cache <close> = t:cache({ scope = p.scope })
    local layer, building, invalidated = t:convolution(), t:counter(), t:gate()
    local builder = t:spawn(function()
      local stale = caches.use(cache, "weights", layer, function()
        -- A library may make invalidation wait for this build, or may build again.
        if building:add() == 1 then
          invalidated:wait(0.2)
        end
      end)
      invalidated:wait()
      if building:get() == 1 then
        t:not_equal(caches.use(cache, "weights", layer), stale, "the build")
      end
    end)
    building:wait(1)
    cache:invalidate(0)
    invalidated:open()
    builder:join()
  end,
})

pp.scenario("a request after invalidation does not join an earlier build", {
  covers = { "cache.invalidate" },
  tags = { "concurrency" },
  explore = 20,
  run = function(t)
    local cache <close> = t:cache({ scope = "shared" })
    local layer, building, served = t:convolution(), t:counter(), t:gate()
    local builder = t:spawn(caches.use, cache, "weights", layer, function()
      -- A library may make the invalidation or the request wait for this build.
      if building:add() == 1 then
        served:wait(0.05)
      end
    end)
    building:wait(1)
    cache:invalidate(0)
    local _ <close> = cache:weights(layer, building)
    t:at_least(building:get(), 2, "builds begun")
    served:open()
    builder:join()
  end,
})
