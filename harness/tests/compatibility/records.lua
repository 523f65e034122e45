-- Cases for the baseline of release 0.2.0, from which its journal was made too.
local pp = require("poolproof")

pp.scenario("undecided", {
  covers = { "cache.hit" },
  run = function(t) t:inconclusive("no idea") end,
})

pp.scenario("accepted", { covers = { "cache.pinned" }, run = function(t) t:fail("wrong") end })

pp.scenario("accepted by a pattern", {
  covers = { "cache.clear" },
  run = function(t) t:at_most(2, 1, "entries") end,
})

pp.scenario("new", { covers = { "cache.key" }, run = function(t) t:fail("wrong") end })

pp.model("sums", {
  programs = { long = 20, races = 0 },
  states = { "large" },
  operations = {
    add = {
      clause = "cache.bounded",
      draw = function(d) return { amount = d:count(0, 1000) } end,
      run = function(t, a)
        if a.amount > 100 then
          t:reached("large")
          t:fail("too much")
        end
      end,
    },
  },
})
