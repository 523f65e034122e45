local pp = require("poolproof")
local streams = require("lib.stream_pool")

local handles = { "fresh", "reused" }

---Returns the driver, after telling the simulator to reuse handle values if the case says so.
local function prepare(t, p)
  if p.handles == "reused" then
    t:simulator():set({ reuse_handles = true })
  end
  return t:driver()
end

---Resets a device, and makes streams of the user's own that may take over the dead handles' values.
local function reset_and_occupy(t, device)
  local driver, own = t:driver(), {}
  driver:reset(device)
  for index = 1, 3 do
    own[index] = driver:stream({ device = device }):native()
  end
  return own
end

---As `t:try`, for a registry that has outlived a reset. An honest error will do, unless the library
---says that it recovers.
local function ask_stale(t, action, ...)
  if t:has("stream_pool.recovers") then
    return true, action(...)
  end
  return t:try(action, ...)
end

pp.scenario("a new registry works for whole rotations after a reset", {
  covers = { "stream.reset" },
  tags = { "teardown" },
  matrix = { handles = handles, device = { "first", "last" } },
  run = function(t, p)
    local driver = prepare(t, p)
    local device = p.device == "first" and 0 or driver:devices() - 1
    local own = {}
    -- A stale pool may be partly filled, and its first pick may happen to be a new stream.
    for _, picks in ipairs({ "one", "all", "all", "all" }) do
      local registry = streams.registry(t, 3, 2)
      if picks == "one" then
        registry:pick({ place = device })
      else
        for _ = 1, 2 do
          local picked = streams.everything(t, registry)
          streams.expect_disjoint(t, picked, own)
          streams.expect_working(t, picked)
        end
      end
      if t:has("stream_pool.lend") then
        local loan <close> = registry:lend({ place = device })
        streams.expect_working(t, { loan:native() })
      end
      registry:close()
      own = reset_and_occupy(t, device)
    end
  end,
})

pp.scenario("a reset leaves other devices alone", {
  covers = { "stream.reset" },
  needs = { "stream_pool.lazy" },
  tags = { "teardown" },
  run = function(t)
    local driver = t:driver()
    if driver:devices() < 2 then
      t:skip("needs 2 devices")
    end
    local bystander <close> = streams.registry(t, 3)
    local before = streams.lap(bystander, { place = 1 })
    for _ = 1, 2 do
      local passing = streams.registry(t, 3)
      streams.expect_working(t, streams.lap(passing))
      passing:close()
      driver:reset(0)
    end
    streams.expect_working(t, before)
    t:at_most(streams.distinct(before, streams.lap(bystander, { place = 1 })), #before, "streams")
  end,
})

pp.scenario("a registry is destroyed after a reset that it never saw", {
  covers = { "stream.reset.held" },
  tags = { "teardown" },
  matrix = { handles = handles, device = { "idle", "in use again" } },
  run = function(t, p)
    local driver = prepare(t, p)
    local registry = streams.registry(t, 3, 2)
    streams.everything(t, registry)
    if t:has("stream_pool.lend") then
      local _ = registry:lend()
      registry:lend():close()
    end
    local own = {}
    if p.device == "idle" then
      driver:reset(0)
    else
      own = reset_and_occupy(t, 0)
    end
    registry:close()
    streams.expect_working(t, own)
  end,
})

pp.scenario("a new registry works beside one that a reset left stale", {
  covers = { "stream.reset.held" },
  tags = { "teardown" },
  matrix = { handles = handles },
  run = function(t, p)
    local driver = prepare(t, p)
    local stale = streams.registry(t, 2)
    streams.everything(t, stale)
    driver:reset(0)
    local successor <close> = streams.registry(t, 2)
    local picked = streams.everything(t, successor)
    streams.expect_working(t, picked)
    stale:close()
    streams.expect_working(t, picked)
    streams.expect_working(t, streams.everything(t, successor))
  end,
})

pp.scenario("a registry is used after resets that it never saw", {
  covers = { "stream.reset.held" },
  tags = { "teardown" },
  matrix = { handles = handles },
  sweep = { "malloc", "mmap", "driver" },
  run = function(t, p)
    local driver = prepare(t, p)
    local registry <close> = streams.registry(t, t:size({ quick = 3, controlled = 1 }))
    local last = driver:devices() - 1
    streams.everything(t, registry)
    for round = 1, t:size({ quick = 4, controlled = 1 }) do
      local device = round % 2 == 0 and last or 0
      local spared, untouched = t:try(streams.lap, registry, { place = last - device })
      untouched = spared and last > 0 and untouched or {}
      local own = reset_and_occupy(t, device)
      local served, picked = ask_stale(t, streams.everything, t, registry)
      if served then
        streams.expect_disjoint(t, picked, own)
        streams.expect_working(t, picked)
      end
      streams.expect_working(t, own)
      streams.expect_working(t, untouched)
    end
  end,
})

pp.scenario("a registry is used while a device is down, and after its reset", {
  covers = { "stream.reset.held" },
  needs = { "simulator" },
  tags = { "teardown" },
  matrix = { api = { "level-zero" }, device = { "hung", "resetting" } },
  run = function(t, p)
    local registry <close> = streams.registry(t, 2)
    local half_filled <close> = streams.registry(t, 2)
    local lender <close> = t:has("stream_pool.lend") and streams.registry(t, 2)
    local spared = streams.lap(registry, { place = 1 })
    -- Each answer is judged alone, since the very first may be the only stale one.
    local function use_device_0()
      for _, each in ipairs({ registry, registry, half_filled }) do
        local served, picked = t:try(each.pick, each)
        streams.expect_working(t, { served and picked or nil })
      end
      if lender then
        local served, loan = t:try(lender.lend, lender)
        local _ <close> = served and loan
        streams.expect_working(t, { served and loan:native() or nil })
      end
    end
    use_device_0()
    t:simulator():stop_device(0, p.device)
    for _ = 1, 2 do
      use_device_0()
      local served, again = t:try(streams.lap, registry, { place = 1 })
      t:at_most(streams.distinct(spared, served and again or {}), #spared, "the other's streams")
      streams.expect_working(t, spared)
      t:driver():reset(0)
    end
  end,
})

pp.scenario("a loan comes back after a reset", {
  covers = { "stream.reset.held" },
  needs = { "stream_pool.lend" },
  tags = { "teardown" },
  matrix = { handles = handles, returned = { "at once", "after a new loan" } },
  run = function(t, p)
    prepare(t, p)
    local registry <close> = streams.registry(t, 4)
    local stale = registry:lend()
    registry:lend():close()
    local own = reset_and_occupy(t, 0)
    if p.returned == "at once" then
      stale:close()
    end
    for _ = 1, 3 do
      local served, loan = ask_stale(t, registry.lend, registry)
      if served then
        streams.expect_disjoint(t, { loan:native() }, own)
        streams.expect_working(t, { loan:native() })
      end
      stale:close()
    end
    streams.expect_working(t, own)
  end,
})

pp.scenario("a registry that recovers serves the first request to an idle device", {
  covers = { "stream.reset.held" },
  needs = { "stream_pool.recovers" },
  tags = { "teardown" },
  matrix = { by = { "pick", "lend" } },
  run = function(t, p)
    local registry <close> = streams.registry(t, 2)
    for _ = 1, 2 do
      local loan <close> = p.by == "lend" and registry:lend() or nil
      streams.expect_working(t, { loan and loan:native() or registry:pick() })
      t:driver():reset(0)
    end
  end,
})

pp.scenario("threads race to notice a reset", {
  covers = { "stream.reset.held" },
  tags = { "concurrency" },
  explore = 150,
  run = function(t)
    local registry <close> = streams.registry(t, 2)
    streams.lap(registry)
    -- A real device takes up to a second to come back.
    local resets = t:has("simulator") and { quick = 20, nightly = 200, controlled = 1 }
      or { quick = 3, nightly = 12, controlled = 1 }
    for _ = 1, t:size(resets) do
      t:driver():reset(0)
      local other = t:spawn(function() return ask_stale(t, streams.lap, registry) end)
      local served, mine = ask_stale(t, streams.lap, registry)
      local also_served, theirs = other:join()
      if served and also_served then
        t:at_most(streams.distinct(mine, theirs), registry:size(), "distinct streams")
        streams.expect_working(t, mine)
        streams.expect_working(t, theirs)
      end
    end
  end,
})

pp.scenario("a new registry serves the host place after a reset", {
  covers = { "stream.reset" },
  needs = { "stream_pool.host" },
  tags = { "teardown" },
  matrix = { api = { "cuda" }, handles = handles },
  run = function(t, p)
    local driver, own = prepare(t, p), {}
    local device = driver:devices() - 1
    for _ = 1, 3 do
      driver:set_current(device)
      local registry = streams.registry(t, 3)
      local picked = streams.lap(registry, { place = "host" })
      streams.expect_disjoint(t, picked, own)
      streams.expect_working(t, picked)
      registry:close()
      driver:set_current(nil)
      own = reset_and_occupy(t, device)
    end
  end,
})

pp.scenario("a new registry serves a new green context after a reset", {
  covers = { "stream.reset" },
  needs = { "stream_pool.green" },
  tags = { "teardown" },
  matrix = { api = { "cuda" }, handles = handles },
  run = function(t, p)
    local driver, own = prepare(t, p), {}
    for _ = 1, 3 do
      local green = driver:green_context(0)
      local registry = streams.registry(t, 3)
      local picked = streams.lap(registry, { place = green })
      streams.expect_disjoint(t, picked, own)
      streams.expect_working(t, picked)
      registry:close()
      green:close()
      own = reset_and_occupy(t, 0)
    end
  end,
})
