-- The harness reads the zeros behind each table as it is handed out and as it is released.
local pp = require("poolproof")
local caches = require("lib.cache")

local function with_channels(t, channels)
  return t:convolution({
    input_channels = channels,
    output_channels = 1,
    input_height = 2,
    input_width = 2,
  })
end

pp.scenario("small tables work after larger ones", {
  covers = { "cache.padding" },
  tags = { "teardown" },
  matrix = { scope = caches.scopes, held = { false, true } },
  run = function(t, p)
    local cache <close> = t:cache({ scope = p.scope })
    local seen, held = {}, {}
    for _, channels in ipairs({ 1, 3, 16, 17, 33, 64, 65, 300, 1025, 5000 }) do
      seen[#seen + 1] = with_channels(t, channels)
      if p.held then
        held[#held + 1] = cache:table(seen[#seen])
      end
      for index = #seen, 1, -1 do
        caches.infer(t, cache, seen[index])
      end
    end
    for _, entry in ipairs(held) do
      entry:close()
    end
  end,
})

pp.scenario("the first table may be the largest", {
  covers = { "cache.padding" },
  tags = { "teardown" },
  run = function(t)
    for _, channels in ipairs({ 5, 129, 4097, 40000 }) do
      local cache <close> = t:cache()
      caches.infer(t, cache, with_channels(t, channels))
      caches.infer(t, cache, with_channels(t, 2))
    end
  end,
})

pp.scenario("tables of different sizes are built at once", {
  covers = { "cache.padding" },
  tags = { "concurrency" },
  matrix = { scope = caches.scopes },
  explore = 150,
  run = function(t, p)
    local layers = { with_channels(t, 2), with_channels(t, 40), with_channels(t, 130) }
    for _ = 1, t:size({ quick = 30, nightly = 1000, controlled = 1 }) do
      local cache <close> = t:cache({ scope = p.scope })
      caches.join(caches.start(t, 2, function(thread)
        local _ <close> = cache:table(layers[thread])
        caches.use(cache, "table", layers[thread + 1])
      end))
    end
  end,
})

pp.scenario("a table's zeros outlive the thread that built it", {
  covers = { "cache.padding" },
  tags = { "teardown" },
  run = function(t)
    local cache <close> = t:cache({ scope = "shared" })
    local layer = with_channels(t, 24)
    t:spawn(caches.infer, t, cache, layer):join()
    caches.infer(t, cache, layer)
  end,
})

pp.scenario("a dropped table that is held keeps its zeros as larger ones are built", {
  covers = { "cache.padding" },
  tags = { "teardown" },
  matrix = { scope = caches.scopes, by = { "clear", "invalidate" } },
  run = function(t, p)
    t:need("cache." .. p.by)
    local cache <close> = t:cache({ scope = p.scope })
    for _, channels in ipairs({ 3, 40, 600 }) do
      local layer = with_channels(t, channels)
      local weights <close> = cache:weights(layer)
      local taps <close> = cache:table(layer)
      cache[p.by](cache, p.by == "invalidate" and 0 or nil)
      caches.infer(t, cache, with_channels(t, 8 * channels))
      t:equal(t:convolve(layer, weights, taps), layer:direct(), "the output")
    end
  end,
})
