local pp = require("poolproof")
local streams = require("lib.stream_pool")

pp.scenario("streams are created one at a time, as they are picked", {
  covers = { "stream.lazy" },
  tags = { "leak" },
  run = function(t)
    local made = t:made("streams")
    local registry <close> = streams.registry(t, 3, 2)
    t:equal(t:made("streams"), made, "streams made before a pick")
    for _ = 1, 2 * registry:size() do
      for _, request in ipairs(streams.requests(t)) do
        registry:pick(request)
        t:at_most(t:made("streams") - made, 1, "streams made by one pick")
        made = t:made("streams")
      end
    end
  end,
})

pp.scenario("a pool gives each of its streams in turn", {
  covers = { "stream.rotation" },
  tags = { "leak" },
  matrix = { size = { 1, 2, 3, 33 } },
  run = function(t, p)
    local registry <close> = streams.registry(t, p.size, p.size + 2)
    for _, request in ipairs(streams.requests(t)) do
      local first = streams.lap(registry, request)
      t:equal(streams.distinct(first), registry:size(request.use), "distinct streams")
      for _ = 1, 2 do
        t:equal(streams.lap(registry, request), first, "a later lap")
      end
    end
  end,
})

pp.scenario("pools take their turns independently", {
  covers = { "stream.rotation" },
  needs = { "stream_pool.kinds" },
  tags = { "leak" },
  run = function(t)
    local registry <close> = streams.registry(t, 4)
    local requests, picked = streams.requests(t), {}
    if t:has("stream_pool.priority") then
      requests[#requests + 1] = { priority = select(2, t:driver():priorities()) }
    end
    for _ = 1, 200 do
      local request = requests[math.random(#requests)]
      picked[request] = picked[request] or {}
      table.insert(picked[request], registry:pick(request))
    end
    for request, list in pairs(picked) do
      local size = registry:size(request.use)
      t:equal(streams.distinct(list), math.min(size, #list), "distinct streams")
      for turn = size + 1, #list do
        t:equal(list[turn], list[turn - size], "the stream one lap later")
      end
    end
  end,
})

pp.scenario("the rotation survives a narrow counter's wrap", {
  covers = { "stream.rotation" },
  tags = { "leak" },
  run = function(t)
    -- Three divides no power of two, so a wrap shows as a step out of turn.
    local registry <close> = streams.registry(t, 3)
    local first = streams.lap(registry)
    for turn = 0, t:size({ quick = 1 << 16, nightly = 1 << 24 }) + 8 do
      if registry:pick() ~= first[turn % #first + 1] then
        t:fail(("pick %d was out of turn"):format(#first + turn + 1))
      end
    end
  end,
})

pp.scenario("racing first picks create one pool and share it evenly", {
  covers = { "stream.concurrent" },
  tags = { "concurrency" },
  matrix = { size = { 1, 3 } },
  explore = 150,
  run = function(t, p)
    local count = t:size({ quick = 4, controlled = 2 })
    local laps = t:size({ quick = 50, controlled = 1 })
    for _ = 1, t:size({ quick = 10, nightly = 500, controlled = 1 }) do
      local made = t:made("streams")
      local registry <close> = streams.registry(t, p.size)
      local size, start, threads = registry:size(), t:barrier(count), {}
      for index = 1, count do
        threads[index] = t:spawn(function()
          local picked = {}
          start:wait()
          for turn = 1, laps * size + size do
            picked[turn] = registry:pick()
          end
          return picked
        end)
      end

      local picks, distinct = {}, 0
      for _, thread in ipairs(threads) do
        for _, stream in ipairs(thread:join()) do
          distinct = distinct + (picks[stream] and 0 or 1)
          picks[stream] = (picks[stream] or 0) + 1
        end
      end
      t:at_most(distinct, size, "distinct streams")
      if t:has("stream_pool.lazy") then
        t:at_most(t:made("streams") - made, size, "streams made")
      end
      for stream, times in pairs(picks) do
        streams.facts(t, stream)
        if t:has("stream_pool.rotation") then
          t:equal(times, count * (laps + 1), "picks of one stream")
        end
      end
    end
  end,
})

pp.scenario("a first loan races a first pick", {
  covers = { "stream.concurrent" },
  needs = { "stream_pool.lend" },
  tags = { "concurrency" },
  explore = 60,
  run = function(t)
    for _ = 1, t:size({ quick = 10, nightly = 500, controlled = 1 }) do
      local registry <close> = streams.registry(t, 2)
      local borrower = t:spawn(function() registry:lend():close() end)
      local first = registry:pick()
      borrower:join()
      local distinct = streams.distinct({ first }, streams.lap(registry))
      t:at_most(distinct, registry:size(), "distinct streams")
    end
  end,
})

pp.scenario("racing first picks on different pools keep them apart", {
  covers = { "stream.concurrent" },
  tags = { "concurrency" },
  matrix = { apart = { "uses", "devices" } },
  explore = 80,
  run = function(t, p)
    local last = t:driver():devices() - 1
    local other = p.apart == "uses" and { use = "transfer" } or { place = last }
    for _ = 1, t:size({ quick = 20, nightly = 500, controlled = 1 }) do
      local registry <close> = streams.registry(t, 2)
      local thread = t:spawn(streams.lap, registry, other)
      local mine = streams.lap(registry)
      local theirs = thread:join()
      -- A pool that was lost in the race would be made again here.
      t:at_most(streams.distinct(mine, streams.lap(registry)), #mine, "distinct streams")
      t:at_most(streams.distinct(theirs, streams.lap(registry, other)), #theirs, "distinct streams")
    end
  end,
})

local workloads = {
  picks = function(t, registry)
    streams.everything(t, registry)
  end,
  threads = function(t, registry)
    t:spawn(streams.everything, t, registry):join()
  end,
  loans = function(t, registry)
    for _, request in ipairs(streams.requests(t)) do
      local _ <close> = registry:lend(request)
    end
  end,
  ["threads' loans"] = function(t, registry)
    t:spawn(function() registry:lend():close() end):join()
    -- This one is returned by another thread than its borrower.
    t:spawn(function() return registry:lend() end):join():close()
  end,
  registries = function(t)
    local passing <close> = streams.registry(t, 2)
    streams.everything(t, passing)
  end,
}

pp.scenario("streams do not pile up", {
  covers = { "stream.bounded" },
  tags = { "leak" },
  matrix = { with = { "picks", "threads", "loans", "threads' loans", "registries" } },
  run = function(t, p)
    local registry <close> = streams.registry(t, 2)
    local rounds = math.max(registry:size(), t:size({ quick = 10, nightly = 500 }))
    t:plateau("streams", rounds, function(count)
      for _ = 1, count do
        workloads[p.with](t, registry)
      end
    end)
  end,
})

pp.scenario("the host place and green contexts reuse their streams too", {
  covers = { "stream.bounded" },
  tags = { "leak" },
  matrix = { api = { "cuda" }, place = { "host", "green" } },
  run = function(t, p)
    t:need("stream_pool." .. p.place)
    local green <close> = p.place == "green" and t:driver():green_context(0) or nil
    local registry <close> = streams.registry(t, 2)
    -- A library may size these pools by itself.
    t:plateau("streams", 64, function(count)
      for turn = 1, 2 * count do
        registry:pick({ place = green or "host", use = streams.uses[turn % 2 + 1] })
      end
    end)
  end,
})

pp.scenario("a pool has one rotation, whichever thread picks", {
  covers = { "stream.rotation" },
  tags = { "concurrency" },
  run = function(t)
    local registry <close> = streams.registry(t, 3)
    local function lap_of_threads()
      local picked = {}
      for turn = 1, registry:size() do
        picked[turn] = t:spawn(function() return registry:pick() end):join()
      end
      return picked
    end
    local first = lap_of_threads()
    t:equal(streams.distinct(first), registry:size(), "distinct streams")
    t:equal(lap_of_threads(), first, "a later lap")
    t:equal(streams.lap(registry), first, "a later lap")
  end,
})

pp.scenario("registries take their turns independently", {
  covers = { "stream.rotation" },
  needs = { "stream_pool.registry" },
  tags = { "leak" },
  run = function(t)
    local registry <close> = streams.registry(t, 4)
    local other <close> = streams.registry(t, 4)
    local first = streams.lap(registry)
    for turn = 0, 3 * #first do
      other:pick()
      t:equal(registry:pick(), first[turn % #first + 1], "the stream one lap later")
    end
  end,
})

pp.scenario("first picks race on pools of other priorities", {
  covers = { "stream.concurrent" },
  needs = { "stream_pool.priority" },
  tags = { "concurrency" },
  matrix = { priorities = { "same", "different" } },
  explore = 40,
  run = function(t, p)
    local lowest, highest = t:driver():priorities()
    local request = { priority = highest }
    local other = p.priorities == "same" and request or { priority = lowest }
    for _ = 1, t:size({ quick = 10, nightly = 300, controlled = 1 }) do
      local registry <close> = streams.registry(t, 2)
      local thread = t:spawn(streams.lap, registry, other)
      local mine = streams.lap(registry, request)
      local theirs = thread:join()
      t:at_most(streams.distinct(mine, streams.lap(registry, request)), #mine, "distinct streams")
      t:at_most(streams.distinct(theirs, streams.lap(registry, other)), #theirs, "distinct streams")
    end
  end,
})

pp.scenario("first picks race on green contexts", {
  covers = { "stream.concurrent" },
  needs = { "stream_pool.green" },
  tags = { "concurrency" },
  matrix = { api = { "cuda" }, contexts = { "same", "different" } },
  explore = 40,
  run = function(t, p)
    for _ = 1, t:size({ quick = 10, nightly = 300, controlled = 1 }) do
      local green <close> = t:driver():green_context(0)
      local other <close> = p.contexts == "different" and t:driver():green_context(0) or nil
      local registry <close> = streams.registry(t, 2)
      local thread = t:spawn(streams.lap, registry, { place = other or green })
      local mine = streams.lap(registry, { place = green })
      -- A library may size these pools by itself, so a stream that was lost shows only as a leak.
      streams.expect_working(t, thread:join())
      streams.expect_working(t, mine)
    end
  end,
})
