local pp = require("poolproof")

local function keys_of(...)
  local keys = {}
  for key in ... do keys[#keys + 1] = key end
  return keys
end

pp.scenario("pairs and next keep one order", { run = function(t)
  local older, younger = { "older" }, { "younger" }
  local ordered = { -1, 1, 1.5, 2, 10, "", "a", "ab", "b", false, true, older, younger }
  local set = {}
  for i = #ordered, 1, -1 do set[ordered[i]] = i end
  t:equal(keys_of(pairs(set)), ordered)
  t:equal(keys_of(next, set), ordered)
  t:equal(t:spawn(function() return keys_of(pairs(set)) end):join(), ordered)
  t:equal(next({}), nil)
end })

pp.scenario("keys may be cleared on the way", { run = function(t)
  for _, walk in ipairs({ pairs, function(set) return next, set end }) do
    local set, seen = { a = 1, b = 2, c = 3, d = 4 }, ""
    for key in walk(set) do
      seen, set[key], set.c = seen .. key, nil, nil
      next(set)
    end
    t:equal({ seen, set }, { "abd", {} })
  end
end })

pp.scenario("a sparse table's length does not size its walk", { run = function(t)
  local sizes = {}
  for power = 30, 0, -1 do sizes[1 << power] = true end
  t:equal(#keys_of(pairs(sizes)), 31)
end })

pp.scenario("__pairs is honoured", { run = function(t)
  local proxy = setmetatable({}, { __pairs = function() return ipairs({ 5, 6 }) end })
  t:equal(keys_of(pairs(proxy)), { 1, 2 })
end })

pp.scenario("checks that hold do nothing", { run = function(t)
  local left, right = {}, {}
  left[1], right[1] = left, right
  t:equal(left, right)
  t:not_equal({ 1 }, { 1, 2 })
  t:near(1.05, 1, 0.1)
  t:at_most(1, 1)
  t:equal(t:size({ quick = 1, nightly = 2, controlled = 3 }), 1)
  t:equal(t:has("thread_pool"), true)
end })
