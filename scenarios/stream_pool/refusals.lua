-- The driver refuses to answer a question. That says nothing of what was asked about.
local capture = require("lib.capture")
local pp = require("poolproof")
local refusals = require("lib.refusals")
local streams = require("lib.stream_pool")

pp.scenario("any question to the driver may fail", {
  covers = { "stream.failure" },
  needs = { "simulator" },
  tags = { "leak" },
  run = function(t)
    local driver = t:driver()
    local is_cuda, last = driver:api() == "cuda", driver:devices() - 1
    local green <close> = is_cuda and t:has("stream_pool.green") and driver:green_context(0) or nil
    if is_cuda then
      driver:set_current(last)
    end
    local before = { driver:current() }
    refusals.sweep(t, function(attempt)
      local registry <close> = attempt(streams.registry, t, 1)
      local picked = { attempt(registry.pick, registry), attempt(registry.pick, registry) }
      t:at_most(streams.distinct(picked), registry:size(), "distinct streams")
      if is_cuda and t:has("stream_pool.host") then
        picked[#picked + 1] = attempt(registry.pick, registry, { place = "host" })
        t:clause("stream.place"):equal(streams.facts(t, picked[#picked]).device, last, "the device")
      end
      if green then
        picked[#picked + 1] = attempt(registry.pick, registry, { place = green })
      end
      for _ = 1, t:has("stream_pool.lend") and 2 or 0 do
        local loan <close> = attempt(registry.lend, registry)
        streams.expect_working(t, { loan:native() })
      end
      t:clause("stream.caller"):equal({ driver:current() }, before, "the device and context")
      streams.expect_working(t, picked)
    end)
    if is_cuda then
      driver:set_current(nil)
    end
  end,
})

pp.scenario("a failed question does not hide a reset", {
  covers = { "stream.reset.held" },
  needs = { "simulator", "stream_pool.recovers" },
  tags = { "teardown" },
  matrix = { by = { "pick", "lend" } },
  run = function(t, p)
    refusals.sweep(t, function(attempt)
      local registry <close> = streams.registry(t, 1)
      if p.by == "lend" then
        registry:lend():close()
      else
        registry:pick()
      end
      t:driver():reset(0)
      local taken = attempt(registry[p.by], registry)
      streams.expect_working(t, { p.by == "lend" and taken:native() or taken })
    end)
  end,
})

pp.scenario("a failed question does not get a broken stream lent", {
  covers = { "stream.exclusive" },
  needs = { "simulator" },
  tags = { "leak" },
  matrix = { api = { "cuda" } },
  run = function(t)
    refusals.sweep(t, function(attempt)
      local registry <close> = streams.registry(t, 2)
      local loan = registry:lend()
      local broken = streams.facts(t, loan:native()).id
      t:simulator():break_stream(loan:native())
      attempt(loan.close, loan)
      for _ = 1, 2 do
        local lent = attempt(registry.lend, registry):native()
        t:check(streams.facts(t, lent).id ~= broken, "a broken stream was lent")
      end
    end)
  end,
})

pp.scenario("a failed question does not get a captured stream lent", {
  covers = { "stream.capture.lifetime" },
  needs = { "simulator", "stream_pool.lend" },
  tags = { "concurrency" },
  matrix = { api = { "cuda" } },
  run = function(t)
    local driver = t:driver()
    refusals.sweep(t, function(attempt)
      local registry <close> = streams.registry(t, 2)
      local loan <close> = registry:lend()
      local under_way <close> = driver:capture({ mode = "thread_local" })
      capture.fork_and_join(t, under_way:stream(), loan:native())
      -- A library may refuse either call during a capture, so neither has to work at a retry.
      attempt(t.try, t, loan.close, loan)
      local lent = attempt(capture.on, t, "other", function()
        local served, second = t:try(registry.lend, registry)
        return served and second:native()
      end)
      local status = lent and driver:call("cuStreamIsCapturing", lent) or 0
      t:equal(status, 0, "the capture status of the stream that was lent")
      t:equal(under_way:finish(), 1, "commands in the graph")
    end)
  end,
})
