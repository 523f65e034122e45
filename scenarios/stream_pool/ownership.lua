local pp = require("poolproof")
local streams = require("lib.stream_pool")

pp.scenario("registries share no streams", {
  covers = { "stream.registry" },
  tags = { "teardown" },
  run = function(t)
    local first, second = streams.registry(t, 2), streams.registry(t, 3)
    local of_first, of_second = streams.everything(t, first), streams.everything(t, second)
    streams.expect_disjoint(t, of_first, of_second)
    local twice = streams.distinct(streams.lap(first), streams.lap(first))
    t:at_most(twice, first:size(), "distinct streams beside a larger registry")
    first:close()
    streams.expect_working(t, of_second)
    local third <close> = streams.registry(t, 2)
    streams.expect_disjoint(t, streams.everything(t, third), streams.everything(t, second))
  end,
})

pp.scenario("copies share everything, until the last one goes", {
  covers = { "stream.registry" },
  needs = { "stream_pool.copy" },
  tags = { "teardown" },
  matrix = { copied = { "before use", "after use" }, survivor = { "original", "copy" } },
  run = function(t, p)
    local original = streams.registry(t, 3)
    if p.copied == "after use" then
      streams.lap(original)
    end
    local copy = original:copy()
    for _, request in ipairs(streams.requests(t)) do
      local both = streams.distinct(streams.lap(copy, request), streams.lap(original, request))
      t:at_most(both, original:size(request.use), "distinct streams")
    end
    local picked = streams.everything(t, copy)
    local survivor, other = original, copy
    if p.survivor == "copy" then
      survivor, other = copy, original
    end
    other:close()
    streams.expect_working(t, picked)
    streams.expect_working(t, streams.everything(t, survivor))
  end,
})

pp.scenario("copies are made, used and released at once", {
  covers = { "stream.teardown" },
  needs = { "stream_pool.copy" },
  tags = { "concurrency", "teardown" },
  explore = 150,
  run = function(t)
    for _ = 1, t:size({ quick = 30, nightly = 1000, controlled = 1 }) do
      local original, copied = streams.registry(t, 1), t:counter()
      local function share()
        local own <close> = original:copy()
        copied:add()
        own:pick()
      end
      local one, two = t:spawn(share), t:spawn(share)
      copied:wait(2)
      original:close()
      one:join()
      two:join()
    end
  end,
})

pp.scenario("releasing a borrowed handle leaves the registry as it was", {
  covers = { "stream.borrowed" },
  needs = { "stream_pool.borrow" },
  tags = { "teardown" },
  run = function(t)
    local registry <close> = streams.registry(t, 3)
    registry:borrow():close()
    for _ = 1, 3 do
      local borrowed = registry:borrow()
      local picked = streams.lap(borrowed)
      borrowed:close()
      streams.expect_working(t, picked)
      t:at_most(streams.distinct(picked, streams.lap(registry)), #picked, "distinct streams")
    end
  end,
})

pp.scenario("a user's own stream is only passed through", {
  covers = { "stream.borrowed" },
  needs = { "stream_pool.user_stream" },
  tags = { "teardown" },
  run = function(t)
    local driver = t:driver()
    local one <close> = driver:stream()
    local two <close> = driver:stream({ device = driver:devices() - 1 })
    local own = { one:native(), two:native() }
    for _ = 1, 2 do
      local registry = streams.registry(t, 2)
      for _, use in ipairs(streams.uses) do
        for _, place in ipairs({ one, two }) do
          streams.lap(registry, { place = place, use = use })
        end
      end
      streams.expect_disjoint(t, own, streams.everything(t, registry))
      registry:pick({ place = one })
      registry:close()
      for _, stream in ipairs(own) do
        t:check(driver:inspect_stream(stream), "the user's stream must outlive the registry")
      end
    end
    streams.expect_working(t, own)
  end,
})
