-- Costs are counted, never timed, and a library is only ever compared with itself. Code that is not
-- instrumented shows its locks but not its loops.
local pp = require("poolproof")
local caches = require("lib.cache")

local FEW, MANY = 16, 1024
-- A search tree is 2.5 times as deep with MANY entries as with FEW.
local GROWTH = 3

---@param t pp.Context
---@param work pp.Work?
---@param usual pp.Work?
---@param what string
local function expect_like(t, work, usual, what)
  if work and usual then
    t:at_most(work.steps, GROWTH * usual.steps, "steps " .. what)
  end
end

---A library may take a lock now and then for its upkeep, such as to empty a log of hits.
local function expect_no_more_locks(t, work, usual, hits, what)
  if work and usual then
    t:at_most(work.locks, usual.locks + hits // 4, ("locks for %d hits %s"):format(hits, what))
  end
end

---The work of `hits` warm hits that go round the caches.
local function hit_work(t, hits, all, kind, layer)
  local function go_round()
    for hit = 1, hits do
      caches.use(all[hit % #all + 1], kind, layer)
    end
  end
  go_round()
  go_round()
  return t:work(go_round)
end

---What pin number `index` is to hold: a small entry of device 1.
local function small_layer(t, spread, index)
  return t:convolution({ device = 1, input_channels = 1, output_channels = 1, tile = 1,
    kernel_height = 1, kernel_width = 1, weights = spread == "one entry" and 1 or index })
end

---Some are got by a miss, and some by a hit.
local function take_pins(t, cache, count, spread)
  local pins = {}
  for index = 1, count do
    local layer = small_layer(t, spread, index)
    if index % 2 == 0 then
      caches.use(cache, "weights", layer)
    end
    pins[index] = cache:weights(layer)
  end
  return pins
end

local function release(pins)
  for _, pin in ipairs(pins) do
    pin:close()
  end
end

local spreads = { "one entry", "an entry each" }

pp.scenario("a hit costs the same however many caches are in use", {
  covers = { "cache.hit.cost" },
  tags = { "concurrency" },
  matrix = { scope = caches.scopes },
  explore = 1,
  run = function(t, p)
    local hits, layer, all = 260, t:convolution(), { t:cache({ scope = p.scope }) }
    local usual = hit_work(t, hits, all, "table", layer)
    local function compare(chosen, what)
      local work = hit_work(t, hits, chosen, "table", layer)
      expect_no_more_locks(t, work, usual, hits, what)
      expect_like(t, work, usual, "for hits " .. what)
    end
    for index = 2, hits do
      all[index] = t:cache({ scope = p.scope })
    end
    compare({ all[1], all[2] }, "on two caches")
    compare(all, "on as many caches")
  end,
})

-- A library may keep its tables in another way than its weights, so only weights are compared.
pp.scenario("a hit takes the same locks for any size of key", {
  covers = { "cache.hit.cost" },
  tags = { "concurrency" },
  explore = 1,
  run = function(t)
    local hits, one = 16, { t:cache() }
    local function work_on(floats)
      local layer = t:convolution({ input_channels = floats, output_channels = 1, tile = 1,
        kernel_height = 1, kernel_width = 1, bias = floats % 2 == 0 and 1 })
      return hit_work(t, hits, one, "weights", layer)
    end
    local usual = work_on(1)
    for _, floats in ipairs({ 5, 24, 100, 1100 }) do
      expect_no_more_locks(t, work_on(floats), usual, hits, ("on %d weights"):format(floats))
    end
  end,
})

pp.scenario("a hit costs the same however many pins are held", {
  covers = { "cache.hit.cost" },
  tags = { "concurrency" },
  explore = 1,
  run = function(t)
    local layer = t:convolution()
    ---Hits overlap, as those of a layer's weights and table do.
    local function work_beside(count)
      local cache <close> = t:cache()
      caches.use(cache, "table", layer)
      local pins = take_pins(t, cache, count, "one entry")
      return t:work(function()
        for _ = 1, 16 do
          local _ <close> = cache:table(layer)
          release({ table.remove(pins, 1), cache:table(layer) })
          pins[#pins + 1] = cache:table(layer)
        end
      end)
    end
    local usual, work = work_beside(FEW), work_beside(MANY)
    expect_no_more_locks(t, work, usual, 48, "beside many pins")
    expect_like(t, work, usual, "for hits beside many pins")
  end,
})

-- With an entry for each pin, a hash that ignores the keys of some size makes each hit a search.
pp.scenario("a hit costs the same however many entries are pinned", {
  covers = { "cache.hit.cost" },
  tags = { "concurrency" },
  matrix = { weights = { 1, 8 } },
  explore = 1,
  run = function(t, p)
    local function work_among(count)
      local cache <close> = t:cache()
      local layers, pins = {}, {}
      for index = 1, count do
        layers[index] = t:convolution({ weights = index, input_channels = p.weights,
          output_channels = 1, tile = 1, kernel_height = 1, kernel_width = 1 })
        pins[index] = cache:weights(layers[index])
      end
      local function hit()
        for index = count, 1, -count // FEW do
          caches.use(cache, "weights", layers[index])
        end
      end
      hit()
      local work = t:work(hit)
      for _, pin in ipairs(pins) do
        pin:close()
      end
      return work
    end
    local usual = work_among(FEW)
    expect_like(t, work_among(MANY // 4), usual, "for hits among many pinned entries")
  end,
})

pp.scenario("eviction costs the same however many pins are or were held", {
  covers = { "cache.removal.cost" },
  tags = { "concurrency" },
  needs = { "cache.bounded" },
  matrix = { pins = spreads },
  explore = 1,
  run = function(t, p)
    local layers = caches.layers(t, 24)
    local function work_beside(count)
      local cache <close> = caches.bounded(t, nil, 8, layers[1])
      local function evict()
        for _, layer in ipairs(layers) do
          caches.use(cache, "weights", layer)
        end
      end
      -- The first round may pay once for each pin or release that came before it.
      local pins = take_pins(t, cache, count, p.pins)
      evict()
      local held = t:work(evict)
      release(pins)
      evict()
      return held, t:work(evict)
    end
    local usual_held, usual_released = work_beside(FEW)
    local held, released = work_beside(MANY)
    expect_like(t, held, usual_held, "to evict while many pins are held")
    expect_like(t, released, usual_released, "to evict once many pins have been released")
  end,
})

-- A library may look at every entry to find those of one device, so both caches get the same ones.
-- It may not keep those that nobody holds, so the steps are for each that it has.
pp.scenario("dropping entries costs the same however many pins are or were held", {
  covers = { "cache.removal.cost" },
  tags = { "concurrency" },
  matrix = { by = { "clear", "invalidate" }, pins = spreads },
  explore = 1,
  run = function(t, p)
    t:need("cache." .. p.by)
    local layers = caches.layers(t, 32)
    local function work_if(pinned)
      local cache <close> = t:cache()
      local function drop()
        for _, layer in ipairs(layers) do
          caches.use(cache, "weights", layer)
        end
        local live = math.max(cache:counts().live, 1)
        local work = t:work(function() cache[p.by](cache, p.by == "invalidate" and 0 or nil) end)
        return work and { steps = work.steps / live, locks = work.locks / live }
      end
      local pins = {}
      for index = 1, MANY // 4 do
        pins[index] = cache:weights(small_layer(t, p.pins, index))
        if not pinned then
          pins[index]:close()
        end
      end
      local held = drop()
      release(pins)
      return held, drop()
    end
    local usual_held, usual_released = work_if(false)
    local held, released = work_if(true)
    expect_like(t, held, usual_held, "to " .. p.by .. " while many pins are held")
    expect_like(t, released, usual_released, "to " .. p.by .. " once many pins have been released")
  end,
})
