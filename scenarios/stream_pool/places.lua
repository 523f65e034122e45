local hardware = require("lib.hardware")
local pp = require("poolproof")
local streams = require("lib.stream_pool")

pp.scenario("each device's streams are its own", {
  covers = { "stream.place" },
  tags = { "leak" },
  matrix = { first = { "lowest", "highest" } },
  run = function(t, p)
    local registry <close> = streams.registry(t, 3, 2)
    local last = t:driver():devices() - 1
    for _ = 1, 2 * registry:size() do
      for step = 0, last do
        local device = p.first == "lowest" and step or last - step
        for _, use in ipairs(streams.uses) do
          local request = { place = device, use = use }
          streams.expect_working(t, { registry:pick(request) })
          if t:has("stream_pool.lend") then
            registry:lend(request):close()
          end
        end
      end
    end
  end,
})

pp.scenario("the current context does not decide a device's streams", {
  covers = { "stream.place" },
  tags = { "leak" },
  matrix = { api = { "cuda" }, current = { "another device", "a green context" } },
  run = function(t, p)
    local driver = t:driver()
    local last = driver:devices() - 1
    local green <close> = p.current == "a green context" and driver:green_context(0) or nil
    local registry <close> = streams.registry(t, 2)
    for device = 0, last do
      driver:set_current(green or last - device)
      streams.lap(registry, { place = device })
    end
    driver:set_current(nil)
  end,
})

pp.scenario("the host place follows each thread's current device", {
  covers = { "stream.place" },
  needs = { "stream_pool.host" },
  tags = { "concurrency" },
  matrix = { api = { "cuda" } },
  explore = 50,
  run = function(t)
    local driver = t:driver()
    local registry <close> = streams.registry(t, 2)
    local function wander(start)
      for step = start, start + t:size({ quick = 50, controlled = 1 }) do
        local device = step % driver:devices()
        driver:set_current(device)
        local stream = registry:pick({ place = "host", use = streams.uses[step // 2 % 2 + 1] })
        t:equal(streams.facts(t, stream).device, device, "the stream's device")
      end
      driver:set_current(nil)
    end
    local other = t:spawn(wander, 1)
    wander(0)
    other:join()
  end,
})

pp.scenario("each green context's streams are its own", {
  covers = { "stream.place" },
  needs = { "stream_pool.green" },
  tags = { "teardown" },
  matrix = { api = { "cuda" } },
  run = function(t)
    local driver = t:driver()
    local last = driver:devices() - 1
    local one <close> = driver:green_context(last)
    local two <close> = driver:green_context(last)
    local three <close> = driver:green_context(0)
    local registry <close> = streams.registry(t, 3)
    for _ = 1, 2 do
      for _, place in ipairs({ one, last, two, 0, three }) do
        streams.expect_working(t, streams.lap(registry, { place = place }))
        if t:has("stream_pool.lend") then
          -- A library may lend only a whole device's streams.
          t:try(function() registry:lend({ place = place }):close() end)
        end
      end
    end
    streams.lap(registry, { place = one, use = "transfer" })
  end,
})

pp.scenario("the caller's context is left as it was", {
  covers = { "stream.caller" },
  tags = { "teardown" },
  matrix = { api = { "cuda" }, current = { "nothing", "device 0", "last device", "green" } },
  run = function(t, p)
    local driver = t:driver()
    local green <close> = p.current == "green" and driver:green_context(0) or nil
    local devices = { ["device 0"] = 0, ["last device"] = driver:devices() - 1 }
    driver:set_current(green or devices[p.current])
    local before = { driver:current() }
    local function expect_unchanged(call)
      local now = { driver:current() }
      if p.current == "nothing" and now[1] == 0 then
        t:equal(now[2], driver:context(0), "the context after " .. call)
      else
        t:equal(now, before, "the device and context after " .. call)
      end
    end

    local registry = streams.registry(t, 1)
    expect_unchanged("create")
    for _, request in ipairs(streams.requests(t)) do
      for _ = 1, 2 do
        registry:pick(request)
        expect_unchanged("pick")
        if t:has("stream_pool.lend") and request.use == "compute" then
          registry:lend(request):close()
          expect_unchanged("a loan")
        end
      end
    end
    registry:close()
    expect_unchanged("destroy")
    driver:set_current(nil)
  end,
})

pp.scenario("a green context inherits nothing from an earlier one with its handle", {
  covers = { "stream.place" },
  needs = { "simulator", "stream_pool.green", "stream_pool.registry" },
  tags = { "teardown" },
  matrix = { api = { "cuda" } },
  run = function(t)
    t:simulator():set({ reuse_handles = true })
    local driver = t:driver()
    for round = 0, 7 do
      local green <close> = driver:green_context(round // 4 % driver:devices())
      local registry <close> = streams.registry(t, 2)
      streams.expect_working(t, streams.lap(registry, { place = green }))
    end
  end,
})

pp.scenario("other Level Zero hardware serves every use", {
  covers = { "stream.place" },
  needs = { "simulator" },
  tags = { "leak" },
  matrix = hardware.MATRIX,
  run = function(t, p)
    local registry <close> = hardware.open(t, p.hardware, function()
      -- A library may first need a newer driver for another use, or to drain.
      local first = streams.registry(t, 1)
      streams.everything(t, first)
      first:close()
      return streams.registry(t, 1)
    end)
    streams.expect_working(t, streams.everything(t, registry))
  end,
})
