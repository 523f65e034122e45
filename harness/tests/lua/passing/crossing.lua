local pp = require("poolproof")

local function scenario(name, run)
  pp.scenario(name, { run = run })
end

scenario("values keep their types", function(t)
  local values = { 1, 1.0, math.mininteger, "a\0b", true, false, math.huge, -0.5 }
  local back = t:spawn(function() return values end):join()
  t:equal(back, values)
  t:check(back ~= values)
  t:equal(math.type(back[2]), "float")
end)

scenario("arguments and results keep their nils", function(t)
  local results = table.pack(t:spawn(function(...) return select("#", ...), ... end, 1, nil):join())
  t:equal(results, { 2, 1, nil, n = 3 })
end)

scenario("an argument is the same copy as the upvalue that it was", function(t)
  local list = {}
  t:check(t:spawn(function(given) return given == list end, list):join())
end)

scenario("cycles and sharing survive", function(t)
  local ring, leaf = {}, {}
  ring.next, ring.left, ring.right, ring[leaf] = ring, leaf, leaf, "key"
  t:spawn(function()
    t:check(ring.next == ring and ring.left == ring.right)
    t:equal(ring[ring.left], "key")
  end):join()
end)

scenario("a long list does not overflow the stack", function(t)
  local list
  for _ = 1, 50000 do list = { list } end
  t:equal(t:spawn(function()
    local length, node = 0, list
    while node do length, node = length + 1, node[1] end
    return length
  end):join(), 50000)
end)

scenario("metatables and recursive functions come along", function(t)
  local function factorial(n) return n == 0 and 1 or n * factorial(n - 1) end
  local object = setmetatable({}, { __index = function(_, n) return factorial(n) end })
  t:equal(t:spawn(function() return object[5] end):join(), 120)
end)

scenario("closures that shared an upvalue still do", function(t)
  local add, get = t:spawn(function()
    local total = 0
    return function(n) total = total + n end, function() return total end
  end):join()
  add(3)
  t:equal(get(), 3)
end)

scenario("globals come along, through two threads", function(t)
  _G.double = function(n) return 2 * n end
  local random, format = math.random, string.format
  t:equal(t:spawn(function()
    return t:spawn(function() return format("%d", _ENV.double(random(4, 4))) end):join()
  end):join(), "8")
end)

scenario("a copy is taken when the function is handed over", function(t)
  local value, gate = 1, t:gate()
  local thread = t:spawn(function() gate:wait() return value end)
  value = 2
  gate:open()
  t:equal(thread:join(), 1)
end)

scenario("a function may write to what it makes, and capture a NaN", function(t)
  local nan = 0 / 0
  t:spawn(function()
    local own = { nan }
    own[2] = 1
    t:equal(#own, 2)
  end):join()
end)

scenario("handles are shared, and are the same keys", function(t)
  local counter = t:counter()
  local names = { [counter] = "counter" }
  local back = t:spawn(function() counter:add(5) return counter end):join()
  t:equal(names[back], "counter")
  t:equal(counter:get(), 5)
end)

scenario("a coroutine may be captured but not used", function(t)
  local resume = coroutine.wrap(print)
  local _, message = t:spawn(function() return pcall(function() resume() end) end):join()
  t:check(message:find("cannot cross threads"), message)
end)

scenario("threads run Lua at the same time", function(t)
  local turn = t:counter()
  local function play(parity)
    for step = parity, 5, 2 do
      while turn:get() ~= step do t:now() end
      turn:add()
    end
  end
  local other <close> = t:spawn(play, 1)
  play(0)
  other:join()
  t:equal(turn:get(), 6)
end)
