-- Right uses that give the API the same values as a slip would.
local pp = require("poolproof")

pp.scenario("further results of a last call are not surplus", {
  run = function(t)
    local text = "a text"
    local function forward(...)
      return t:check(...)
    end
    t:check(text:find("text"))
    t:check(text:find("(t)(e)"))
    t:check(pcall(math.max, 1, 2))
    t:check(t:try(table.unpack, { {}, 2, 3 }))
    t:equal("a next", text:gsub("text", "next", 1))
    t:equal(table.unpack({ 1, 1 }))
    t:counter():add(text:find("text"))
    t:check(t:try(t.check, t, text:find("text")))
    forward(text:find("(text)"))
  end,
})

pp.scenario("nor is nil, nor what Lua itself passes", {
  run = function(t)
    local pool <close> = t:thread_pool({ threads = 2 }, nil)
    pool:wait(nil)
    local counter = t:counter(3)
    for value in counter.get, counter, "first" do
      if counter:add(-1) == 0 then
        return t:equal(value, 1)
      end
    end
  end,
})

pp.scenario("an error object is a note", {
  run = function(t)
    local made, problem = t:try(t.thread_pool, t, { threads = 2, affinity = "x" })
    t:check(not made, problem)
  end,
})

pp.scenario("a finalizer runs once, where it was made, and may use handles", {
  explore = 20,
  sweep = { "malloc" },
  run = function(t)
    local pool, runs = t:thread_pool({ threads = 2 }), t:counter()
    local shared = { __gc = function() runs:add() end }
    local object = setmetatable({}, shared)
    t:spawn(function(metatable, copy)
      t:check(metatable.__gc and getmetatable(copy) == metatable)
      setmetatable({}, metatable)
    end, shared, object):join()
    t:equal(runs:get(), 1)
    setmetatable({ object }, { __gc = function() pool:parallel_for(2, t:counter()) end })
  end,
})
