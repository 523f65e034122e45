-- The harness has a coroutine.wrap of its own, which must do all that Lua's does.
local pp = require("poolproof")

pp.scenario("wrap passes values both ways, on any thread", {
  run = function(t)
    local wrap = coroutine.wrap
    local function converse()
      local step = wrap(function(first, second)
        return "end", coroutine.yield(first + second, nil, 3)
      end)
      t:equal(table.pack(step(1, 2)), { 3, nil, 3, n = 3 })
      t:equal({ step("a", "b") }, { "end", "a", "b" })
    end
    converse()
    t:spawn(converse):join()
  end,
})

pp.scenario("wrap closes a coroutine that fails, and passes its error on", {
  run = function(t)
    local thrown, seen = {}, nil
    local _, caught = pcall(coroutine.wrap(function()
      local _ <close> = setmetatable({}, { __close = function(_, problem) seen = problem end })
      error(thrown)
    end))
    t:check(rawequal(caught, thrown) and rawequal(seen, thrown))

    _, caught = pcall(coroutine.wrap(function()
      local _ <close> = setmetatable({}, { __close = function() error("second", 0) end })
      error("first")
    end))
    t:equal(caught, "second")
  end,
})

pp.scenario("wrap refuses to resume a coroutine from inside itself", {
  run = function(t)
    local step
    step = coroutine.wrap(function() return select(2, pcall(step)) end)
    t:equal(step(), "cannot resume non-suspended coroutine")
  end,
})
