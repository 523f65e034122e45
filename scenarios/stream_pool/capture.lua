-- Somebody is capturing a CUDA stream into a graph.
local capture = require("lib.capture")
local pp = require("poolproof")
local streams = require("lib.stream_pool")

local function lend_and_return(t, registry)
  if t:has("stream_pool.lend") then
    registry:lend():close()
  end
end

-- Takes streams in every way, often enough to meet each one again.
local function takings(t, registry)
  return {
    function()
      streams.everything(t, registry)
      streams.everything(t, registry)
    end,
    function()
      lend_and_return(t, registry)
      lend_and_return(t, registry)
    end,
    function()
      if t:has("stream_pool.host") then
        registry:pick({ place = "host" })
      end
    end,
  }
end

pp.scenario("picks and loans leave a capture intact", {
  covers = { "stream.capture" },
  tags = { "concurrency" },
  matrix = capture.MATRIX,
  run = function(t, p)
    local registry <close> = streams.registry(t, 2)
    capture.expect_intact(t, p, takings(t, registry))
  end,
})

pp.scenario("a stream that was picked or given back may be in the capture", {
  covers = { "stream.capture" },
  tags = { "concurrency" },
  matrix = capture.MATRIX,
  run = function(t, p)
    local registry <close> = streams.registry(t, 2)
    capture.expect_intact(t, p, takings(t, registry), { origin = registry:pick() })
    if t:has("stream_pool.lend") then
      local loan <close> = registry:lend()
      local steps = takings(t, registry)
      table.insert(steps, 1, function()
        loan:close()
      end)
      -- It only joins the capture, since a library may destroy what it is given back.
      capture.expect_intact(t, p, steps, { joined = loan:native() })
    end
  end,
})

pp.scenario("the user's own stream may be in the capture", {
  covers = { "stream.capture" },
  needs = { "stream_pool.user_stream" },
  tags = { "concurrency" },
  matrix = { api = { "cuda" } },
  run = function(t)
    local own <close> = t:driver():stream()
    local registry <close> = streams.registry(t, 2)
    local function pick()
      registry:pick({ place = own })
    end
    capture.expect_intact(t, { thread = "same", mode = "global" }, { pick },
      { origin = own:native() })
  end,
})

pp.scenario("a registry comes and goes during a capture", {
  covers = { "stream.capture.lifetime" },
  tags = { "teardown" },
  matrix = capture.MATRIX,
  run = function(t, p)
    local function live_and_die()
      local registry <close> = streams.registry(t, 2)
      t:driver():launch(registry:pick())
      lend_and_return(t, registry)
    end
    capture.expect_intact(t, p, { live_and_die })
  end,
})

pp.scenario("a stream that is still being captured is not lent to another thread", {
  covers = { "stream.capture.lifetime" },
  needs = { "stream_pool.lend" },
  tags = { "concurrency" },
  matrix = { api = { "cuda" } },
  run = function(t)
    local driver = t:driver()
    local registry <close> = streams.registry(t, 2)
    local loan <close> = registry:lend()
    local under_way <close> = driver:capture({ mode = "thread_local" })
    capture.fork_and_join(t, under_way:stream(), loan:native())
    t:try(loan.close, loan)
    local status = capture.on(t, "other", function()
      local lent, second = t:try(registry.lend, registry)
      return lent and driver:call("cuStreamIsCapturing", second:native()) or 0
    end)
    t:equal(status, 0, "the capture status of the stream that was lent")
  end,
})
