local pp = require("poolproof")
local streams = require("lib.stream_pool")

---Returns a loan, or nil from a library that lends only so many.
local function lend_if_any(t, registry, request)
  local lent, result = t:try(registry.lend, registry, request)
  if lent then
    return result
  end
  t:equal(result.status, "exhausted", "the error")
  return nil
end

pp.scenario("a lent stream is not lent again until it is returned", {
  covers = { "stream.exclusive" },
  tags = { "leak" },
  matrix = { size = { 1, 4 } },
  run = function(t, p)
    local registry <close> = streams.registry(t, p.size)
    local requests, loans, out = streams.requests(t), {}, {}
    local function borrow(request)
      local loan = lend_if_any(t, registry, request)
      if loan then
        t:check(not out[loan:native()], "a stream was lent twice")
        out[loan:native()] = true
        loans[#loans + 1] = loan
      end
    end

    for _ = 1, 70 do
      borrow(requests[1])
    end
    t:at_least(#loans, 1, "loans")
    for _ = 1, t:size({ quick = 600, nightly = 20000 }) do
      if #loans > 0 and math.random(5) <= 3 then
        local loan = table.remove(loans, math.random(#loans))
        out[loan:native()] = nil
        loan:close()
      else
        borrow(requests[math.random(#requests)])
      end
    end
  end,
})

pp.scenario("a lent stream is not picked", {
  covers = { "stream.exclusive" },
  tags = { "leak" },
  matrix = { pool = { "cold", "warm" } },
  run = function(t, p)
    local registry <close> = streams.registry(t, 3)
    if p.pool == "warm" then
      streams.lap(registry)
    end
    for _ = 1, 3 do
      local loan <close> = registry:lend()
      streams.expect_working(t, { loan:native() })
      for _ = 1, 2 do
        streams.expect_disjoint(t, { loan:native() }, streams.everything(t, registry))
      end
    end
  end,
})

pp.scenario("racing borrowers never hold the same stream", {
  covers = { "stream.exclusive" },
  tags = { "concurrency" },
  explore = 150,
  run = function(t)
    local count = t:size({ quick = 4, controlled = 2 })
    local registry <close> = streams.registry(t, count)
    registry:lend():close()
    local holding, threads = {}, {}
    for index = 1, count do
      holding[index] = t:counter()
    end
    for index = 1, count do
      threads[index] = t:spawn(function()
        for _ = 1, t:size({ quick = 1000, nightly = 100000, controlled = 2 }) do
          local loan <close> = registry:lend()
          holding[index]:set(loan:native())
          for other, held in ipairs(holding) do
            t:check(other == index or held:get() ~= loan:native(), "a stream was lent twice")
          end
          holding[index]:set(0)
        end
      end)
    end
    for _, thread in ipairs(threads) do
      thread:join()
    end
  end,
})

pp.scenario("a broken stream is never lent", {
  covers = { "stream.exclusive" },
  needs = { "simulator" },
  tags = { "leak" },
  -- A Level Zero list cannot break by itself: it is lost with its device, as in reset.lua.
  matrix = { api = { "cuda" }, broken = { "while lent", "after its return" } },
  run = function(t, p)
    local driver, simulator = t:driver(), t:simulator()
    local registry <close> = streams.registry(t, 3)
    local broken = {}
    -- The broken ones come first, last, and side by side among those that wait to be lent.
    for _, victims in ipairs({ { 1 }, { 3 }, { 2 }, { 1, 2, 3 }, {} }) do
      local loans, lent = {}, {}
      for index = 1, 3 do
        loans[index] = registry:lend()
        lent[index] = loans[index]:native()
        t:check(not broken[streams.facts(t, lent[index]).id], "a broken stream was lent")
      end
      streams.expect_working(t, lent)
      local function break_victims()
        for _, index in ipairs(victims) do
          local facts = driver:inspect_stream(lent[index])
          if facts then
            broken[facts.id] = true
            simulator:break_stream(lent[index])
          end
        end
      end
      if p.broken == "while lent" then
        break_victims()
      end
      for _, loan in ipairs(loans) do
        loan:close()
      end
      if p.broken == "after its return" then
        break_victims()
      end
    end
  end,
})
