-- What a cache must do at scale and with age. Each step makes thousands of calls, on a cache of its
-- own, so they are kept apart from model.lua, whose programs must be cheap to be many.
local pp = require("poolproof")
local requests = require("lib.cache_requests")
local steps = require("lib.cache_steps")
local watched = require("lib.watched_cache")

local operations = {}

local function is_seldom_repeated(d)
  return d.runs <= 3
end

local function is_large(d)
  return d.fuel >= 300
end

-- Shapes that differ never share an entry: along each size in turn, or in a grid of any two.
operations.shapes = {
  clause = "cache.key", weight = 1.5, when = is_seldom_repeated,
  draw = function(d)
    local a = { scope = steps.scope(d), kind = d:pick({ "table", "table", "weights" }) }
    local sizes = requests.sizes[a.kind]
    if not is_large(d) then
      a.along, a.length, a.step = sizes, 3, 1 << d:pick({ 0, 4, 8, 10, 12, 15 })
    elseif d:chance(0.25) then
      a.along, a.across, a.rows = { d:pick(sizes) }, d:pick(sizes), d:count(2, 8)
      a.length = d:count(2, 270)
    else
      a.along, a.length = sizes, d:pick({ 20, 140, 140, 140 })
    end
    a.from, a.padded = d:chance(0.4) and d:count(2, 3) or nil, d:chance(0.3) or nil
    return a
  end,
  run = function(t, a)
    local cache <close> = t:cache({ scope = a.scope })
    requests.each_shape(t, a, function(convolution)
      cache[a.kind](cache, convolution):close()
    end)
  end,
}

-- Nor do weights that differ in any bit, though they lie at one address, or in how they are packed.
operations.contents = {
  clause = "cache.key", when = is_seldom_repeated,
  draw = function(d)
    local floats = d.fuel > 2000 and d:chance(0.5) and 33000 or d:count(1, math.min(d.fuel, 140))
    return { scope = steps.scope(d), array = d:pick({ "weights", "bias" }), floats = floats,
      apart = floats <= 140 and d:pick({ 1, 2, 8, 32, 64 }) or nil }
  end,
  run = function(t, a)
    local cache <close> = t:cache({ scope = a.scope })
    local function get(convolution)
      cache:weights(convolution):close()
    end
    local function make(flipped, bias)
      local fields = { kind = "weights", input_channels = 1, flipped = flipped, bias = bias }
      fields[a.array == "bias" and "output_channels" or "input_channels"] = a.floats
      return requests.make(t, fields).convolution
    end
    get(make(true, 1))
    get(make(false, false))
    requests.each_content(make(false, 1), a.array, a.apart and 24 or 4, a.apart, get)
  end,
}

-- Nor do keys whose hashes collide, as some of 300,000 do in any 32 bits.
operations.flood = {
  clause = "cache.key", weight = 0.2,
  when = function(d) return d.nightly and d.fuel > 2000 end,
  run = function(t)
    local cache <close> = t:cache()
    local fields = { kind = "weights", output_channels = 1, tile = 1 }
    local convolution = requests.make(t, fields).convolution
    for seed = 1, 300000 do
      convolution:fill("weights", seed)
      cache:weights(convolution):close()
    end
  end,
}

-- A removal reaches any number of entries, and no number of removals brings one back, though it
-- brings a narrow generation round again.
operations.removals = {
  clause = "cache.concurrent", weight = 0.7, when = is_seldom_repeated,
  draw = function(d)
    local a = { scope = steps.scope(d), by = d:pick(steps.removals(d)), keys = 1, times = 1 }
    if not is_large(d) then
      a.keys, a.times = d:count(1, d.fuel), 1 << d:pick({ 0, 1, 4, 8 })
    elseif d:chance(0.5) then
      a.keys = d:pick({ 900, 1100 })
    else
      a.times = 1 << 16
    end
    return a
  end,
  run = function(t, a)
    local cache = watched.open(t, { scope = a.scope })
    for pass = 1, 2 do
      if pass == 2 then
        watched.remove(cache, a.by, requests.numbered(t, a.keys).device, a.times)
      end
      for number = 1, a.keys do
        steps.pass_through(t, cache, number)
      end
    end
    watched.close(t, cache)
  end,
}

-- However its entries end, and however many have, a full cache neither exceeds its budget nor loses
-- any of it, whatever another cache's is. Its own memory grows neither with them nor with hits.
operations.age = {
  clause = "cache.bounded", needs = { "cache.bounded" },
  when = function(d) return steps.is_alone(d) and d.runs == 1 end,
  draw = function(d)
    local a = { scope = steps.scope(d), endings = { "release" } }
    for _, ending in ipairs(steps.removals(d, "hit", "refusal", "exit")) do
      a.endings[#a.endings + 1] = d:chance(ending == "exit" and 0.15 or 0.5) and ending or nil
    end
    a.spell, a.measured = d:pick({ 1, 5, 25 }), is_large(d) and d:has("heap_ledger") or nil
    a.other, a.then_sandboxed = d:pick({ 1, 1 << 20 }), d:chance(0.3) or nil
    d:require(a.measured or d:chance(0.3))
    return a
  end,
  run = function(t, a)
    if table.concat(a.endings):find("refusal") then
      t:charge("cache.failure")
    end
    local cache, number = watched.open(t, { scope = a.scope, budget = 3200, max_entries = 20 }), 0
    local _ <close> = t:cache({ scope = a.scope, budget = a.other, max_entries = a.other })
    if a.then_sandboxed then
      t:refuse_membarrier()
    end
    local function pass(count)
      for _ = 1, count do
        number = number + 1
        steps.pass_through(t, cache, number, a.endings[number // a.spell % #a.endings + 1])
        watched.audit(t, cache)
      end
    end
    local hot = requests.make(t, { kind = "weights" })
    if a.measured then
      t:plateau("bytes", 70, pass, 16384)
      t:plateau("bytes", 400, function(hits)
        for _ = 1, hits do
          cache.handle:weights(hot.convolution):close()
        end
      end, 16384)
    else
      pass(150)
    end
    for _ = 1, 60 do
      number = number + 1
      steps.pass_through(t, cache, number)
      watched.audit(t, cache)
    end
    watched.expect_retained(t, cache, hot)
    watched.close(t, cache)
  end,
}

-- Caches come and go, several at a time, leaving nothing behind and each other alone.
operations.caches = {
  clause = "cache.teardown", weight = 0.7, when = is_seldom_repeated,
  draw = function(d)
    local count = is_large(d) and d:pick({ 70, 1100, 1100 }) or d:count(1, d.fuel)
    return { scope = steps.scope(d), number = d:count(1, 4), count = count,
      at_once = d:count(1, math.min(count, 70)) }
  end,
  run = function(t, a)
    local open, request = {}, requests.numbered(t, a.number)
    for index = 1, a.count + a.at_once do
      local oldest = open[index - a.at_once]
      if oldest then
        oldest[request.kind](oldest, request.convolution):close()
        oldest:close()
      end
      if index <= a.count then
        open[index] = t:cache({ scope = a.scope })
        open[index][request.kind](open[index], request.convolution):close()
      end
    end
  end,
}

pp.model("programs", {
  needs = { "cache" },
  covers = { "cache.concurrent" },
  programs = { long = 30, races = 0 },
  timeout = 20,
  operations = operations,
})
