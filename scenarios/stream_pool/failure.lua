local pp = require("poolproof")
local streams = require("lib.stream_pool")

pp.scenario("a pool of no streams is an error", {
  covers = { "stream.failure" },
  needs = { "stream_pool.sized" },
  tags = { "leak" },
  matrix = { use = streams.uses },
  run = function(t, p)
    local served = t:try(function()
      local registry <close> = t:stream_registry({ [p.use] = 0 })
      registry:pick({ use = p.use })
    end)
    t:check(not served, "creation or the first pick must fail")
    local registry <close> = t:stream_registry({ [p.use] = 1 })
    streams.expect_working(t, streams.lap(registry, { use = p.use }))
  end,
})

pp.scenario("any allocation or driver call may fail", {
  covers = { "stream.failure" },
  tags = { "leak" },
  sweep = { "malloc", "mmap", "thread_start", "driver" },
  run = function(t)
    local registry <close> = streams.registry(t, 2, 1)
    for _, request in ipairs(streams.requests(t)) do
      -- Three laps, since a slot that a failure left empty may come round late.
      local picked = {}
      for lap = 1, 3 do
        picked[lap] = streams.lap(registry, request)
        streams.expect_working(t, picked[lap])
      end
      local size, distinct = registry:size(request.use), streams.distinct(table.unpack(picked))
      t:at_most(distinct, size, "distinct streams")
    end
    for _ = 1, t:has("stream_pool.lend") and 2 or 0 do
      local one <close> = registry:lend()
      local two <close> = registry:lend()
      t:not_equal(one:native(), two:native(), "the second loan")
      streams.expect_working(t, { one:native(), two:native() })
    end
  end,
})

pp.scenario("a driver with no room is an error, until it has room", {
  covers = { "stream.failure" },
  needs = { "simulator", "stream_pool.lazy" },
  tags = { "leak" },
  matrix = { room = { 0, 1 } },
  run = function(t, p)
    local simulator = t:simulator()
    local registry <close> = streams.registry(t, 3)
    simulator:set({ max_streams = p.room })
    for _ = 1, 3 * registry:size() do
      -- It may fall back on a stream that it has, which the harness checks like any other.
      t:try(registry.pick, registry)
      if t:has("stream_pool.lend") then
        t:try(function() registry:lend():close() end)
      end
    end
    simulator:set({ max_streams = 1000 })
    local picked = streams.lap(registry)
    streams.expect_working(t, picked)
    if t:has("stream_pool.rotation") then
      local distinct = streams.distinct(picked, streams.lap(registry))
      t:equal(distinct, registry:size(), "distinct streams")
    end
  end,
})

pp.scenario("one of two racing first picks fails", {
  covers = { "stream.failure" },
  needs = { "simulator", "stream_pool.lazy" },
  tags = { "concurrency" },
  explore = 100,
  run = function(t)
    for _ = 1, t:size({ quick = 20, nightly = 500, controlled = 1 }) do
      local registry <close> = streams.registry(t, 1)
      local function pick()
        t:try(registry.pick, registry)
      end
      t:simulator():fail("create_stream")
      local other = t:spawn(pick)
      pick()
      other:join()
      t:simulator():fail("create_stream", { times = 0 })
      streams.expect_working(t, streams.lap(registry))
    end
  end,
})

pp.scenario("a device that does not exist is an error", {
  covers = { "stream.failure" },
  tags = { "leak" },
  run = function(t)
    local registry <close> = t:stream_registry()
    for _, device in ipairs({ t:driver():devices(), 256, 1 << 30 }) do
      t:check(not t:try(registry.pick, registry, { place = device }), "the pick must fail")
    end
    streams.expect_working(t, streams.lap(registry))
  end,
})

pp.scenario("a failed call leaves the caller's context as it was", {
  covers = { "stream.failure", "stream.caller" },
  tags = { "teardown" },
  matrix = { api = { "cuda" } },
  sweep = { "malloc", "mmap", "driver" },
  run = function(t)
    local driver = t:driver()
    driver:set_current(driver:devices() - 1)
    local before = { driver:current() }
    local green <close> = t:has("stream_pool.green") and driver:green_context(0) or nil
    local registry = streams.registry(t, 1)
    registry:pick()
    registry:pick({ place = green })
    registry:pick({ place = t:has("stream_pool.host") and "host" or nil })
    if t:has("stream_pool.lend") then
      registry:lend():close()
    end
    registry:close()
    t:clause("stream.caller"):equal({ driver:current() }, before, "the device and context")
    driver:set_current(nil)
  end,
})

pp.scenario("any allocation may fail while handles are shared", {
  covers = { "stream.failure" },
  tags = { "teardown", "leak" },
  sweep = { "malloc", "mmap" },
  run = function(t)
    local own <close> = t:driver():stream()
    local registry = streams.registry(t, 1)
    if t:has("stream_pool.borrow") then
      local borrowed <close> = registry:borrow()
      borrowed:pick()
    end
    if t:has("stream_pool.user_stream") then
      registry:pick({ place = own })
    end
    if t:has("stream_pool.copy") then
      local copy = registry:copy()
      registry:close()
      registry = copy
    end
    streams.expect_working(t, streams.lap(registry))
  end,
})
