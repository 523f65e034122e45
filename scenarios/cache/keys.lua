-- The harness fails a case as soon as a request is given another request's value.
local pp = require("poolproof")
local caches = require("lib.cache")

local shape = {
  device = 0,
  input_channels = 2,
  output_channels = 3,
  kernel_height = 2,
  kernel_width = 3,
  dilation_height = 1,
  dilation_width = 2,
  tile = 4,
  input_height = 6,
  input_width = 9,
  stride_height = 3,
  stride_width = 4,
  padding_height = 1,
  padding_width = 2,
}

local function variant(t, changes)
  local options = {}
  for _, source in ipairs({ shape, changes }) do
    for field, value in pairs(source) do
      options[field] = value
    end
  end
  return t:convolution(options)
end

local function infer_twice(t, cache, convolutions)
  for _ = 1, 2 do
    for _, convolution in ipairs(convolutions) do
      caches.infer(t, cache, convolution)
    end
  end
end

pp.scenario("every field is part of the key", {
  covers = { "cache.key" },
  tags = { "leak" },
  matrix = { scope = caches.scopes },
  run = function(t, p)
    local convolutions = {
      variant(t, {}),
      variant(t, { flipped = true }),
      variant(t, { bias = 2 }),
      variant(t, { bias = false }),
    }
    -- The larger steps vanish from a key that gives the field too few bits.
    for field, value in pairs(shape) do
      for _, step in ipairs({ 1, 2, 16, 256 }) do
        local changes = { [field] = value + step }
        local grows = field:match("^kernel_(.*)") or field:match("^dilation_(.*)")
        if grows then
          local input = { ["input_" .. grows] = 600 }
          input["stride_" .. grows] = 600
          convolutions[#convolutions + 1] = variant(t, input)
          input[field] = value + step
          changes = input
        end
        convolutions[#convolutions + 1] = variant(t, changes)
      end
    end
    local cache <close> = t:cache({ scope = p.scope })
    infer_twice(t, cache, convolutions)
  end,
})

pp.scenario("fields that trade values make another key", {
  covers = { "cache.key" },
  tags = { "leak" },
  run = function(t)
    -- Sums, products and exclusive-ors of the fields stay the same, and often the weights too.
    local base = { input_height = 30, input_width = 31 }
    local convolutions = { variant(t, base) }
    for first, first_value in pairs(shape) do
      for second, second_value in pairs(shape) do
        local tradable = first_value > 0 and second_value > 0 and not (base[first] or base[second])
        if first < second and tradable then
          local changes = { input_height = 30, input_width = 31 }
          changes[first], changes[second] = second_value, first_value
          convolutions[#convolutions + 1] = variant(t, changes)
        end
      end
    end
    convolutions[#convolutions + 1] = variant(t, { input_height = 31, input_width = 30 })
    local cache <close> = t:cache()
    for _, convolution in ipairs(convolutions) do
      caches.use(cache, "weights", convolution)
      caches.use(cache, "table", convolution)
    end
  end,
})

---Asks for the weights with `values` written at their indexes, then puts the array back.
local function use_with(cache, convolution, array, values)
  local before = {}
  for index, value in pairs(values) do
    before[index] = convolution:get(array, index)
    convolution:set(array, index, value)
  end
  caches.use(cache, "weights", convolution)
  for index, value in pairs(before) do
    convolution:set(array, index, value)
  end
end

pp.scenario("every weight and bias is part of the key", {
  covers = { "cache.key" },
  tags = { "leak" },
  matrix = { channels = { 1, 7, 65 } },
  run = function(t, p)
    local cache <close> = t:cache()
    local convolution = t:convolution({ input_channels = 1, output_channels = p.channels })
    caches.use(cache, "weights", convolution)
    for _, array in ipairs({ "weights", "bias" }) do
      for index = 1, convolution:count(array) do
        use_with(cache, convolution, array, { [index] = 1000 })
      end
    end
  end,
})

pp.scenario("large weights are not sampled", {
  covers = { "cache.key" },
  tags = { "leak" },
  run = function(t)
    local cache <close> = t:cache()
    local convolution = t:convolution({ input_channels = 127, output_channels = 63 })
    local count = convolution:count("weights")
    caches.use(cache, "weights", convolution)
    for _, index in ipairs({ 1, 17, 1025, 16385, 65537, count // 2, count - 1, count }) do
      use_with(cache, convolution, "weights", { [index] = 1000 })
    end
    for _ = 1, t:size({ quick = 8, nightly = 100 }) do
      use_with(cache, convolution, "weights", { [math.random(count)] = 1000 })
    end
  end,
})

pp.scenario("contents that fool a weak hash are told apart", {
  covers = { "cache.key" },
  tags = { "leak" },
  matrix = { array = { "weights", "bias" } },
  run = function(t, p)
    local cache <close> = t:cache()
    local convolution = t:convolution({ input_channels = 1, output_channels = 70 })
    -- Equal sums, exclusive-ors, magnitudes or whole parts; the lowest bit; the sign of zero.
    local twins = { { 1, 4 }, { 4, 1 }, { 2, 3 }, { -1, -4 }, { 5, 5 }, { 6, 6 }, { 1.5, 4 } }
    table.move({ { 1 + 2 ^ -23, 4 }, { 0.0, 0.0 }, { -0.0, 0.0 }, { 0.0, 1 } }, 1, 4, 8, twins)
    for _, distance in ipairs({ 1, 2, 32, 64 }) do
      for _, twin in ipairs(twins) do
        use_with(cache, convolution, p.array, { [3] = twin[1], [3 + distance] = twin[2] })
      end
    end
  end,
})

-- Among 200,000 keys, any 32-bit hash has a collision 99 times in 100.
local function flood(t, weights, change, deadline)
  local cache <close> = t:cache()
  local convolution = t:convolution({
    input_channels = weights,
    output_channels = 1,
    kernel_height = 1,
    kernel_width = 1,
    tile = 1,
  })
  for seed = 1, t:size({ quick = 200000, nightly = 600000 }) do
    change(convolution, seed)
    cache:weights(convolution):close()
    if deadline and seed % 1000 == 0 and t:now() > deadline then
      break
    end
  end
end

pp.scenario("keys whose hashes collide are told apart", {
  covers = { "cache.key" },
  tags = { "leak" },
  timeout = 120,
  run = function(t)
    flood(t, 3, function(convolution, seed) convolution:fill("weights", seed) end)
  end,
})

pp.scenario("longer keys whose hashes collide are told apart by either end", {
  covers = { "cache.key" },
  tags = { "leak" },
  matrix = { place = { 1, 17 } },
  timeout = 120,
  run = function(t, p)
    local function change(convolution, seed) convolution:set("weights", p.place, seed) end
    -- A cache may hash only part of a key. Then these all collide, and each takes longer.
    flood(t, 17, change, t:now() + 10)
  end,
})

pp.scenario("weights rewritten in place are a new request", {
  covers = { "cache.key.address" },
  tags = { "leak" },
  matrix = { scope = caches.scopes, held = { false, true } },
  run = function(t, p)
    local cache <close> = t:cache({ scope = p.scope })
    local convolution = t:convolution({ input_channels = 8 })
    local _ <close> = p.held and cache:weights(convolution) or nil
    caches.infer(t, cache, convolution)
    for _, array in ipairs({ "weights", "bias" }) do
      convolution:set(array, convolution:count(array), 1000)
      caches.infer(t, cache, convolution)
      for _, seed in ipairs({ 2, 3, 1 }) do
        convolution:fill(array, seed)
        caches.infer(t, cache, convolution)
      end
    end
  end,
})

pp.scenario("fields that run together make another key", {
  covers = { "cache.key" },
  tags = { "leak" },
  run = function(t)
    -- Alike as decimal or hexadecimal digits with nothing between, or in a hash of base 31 or 33.
    local twins = { { 1, 11 }, { 11, 1 }, { 1, 17 }, { 17, 1 }, { 2, 1 }, { 1, 32 }, { 1, 34 } }
    local cache <close> = t:cache()
    for first in pairs(shape) do
      for second in pairs(shape) do
        for _, twin in ipairs(first ~= second and twins or {}) do
          local changes = { input_height = 40, input_width = 40, dilation_width = 1 }
          changes.kernel_height, changes.kernel_width = 1, 1
          changes.stride_height, changes.stride_width = 40, 40
          changes[first], changes[second] = twin[1], twin[2]
          -- A kernel may have outgrown its input.
          local fits = changes.kernel_height <= changes.input_height
            and changes.kernel_width <= changes.input_width
          local convolution = variant(t, fits and changes or {})
          caches.use(cache, "weights", convolution)
          caches.use(cache, "table", convolution)
        end
      end
    end
  end,
})
