local pp = require("poolproof")
local streams = require("lib.stream_pool")

---Gets a stream by "pick" or by "lend", and returns what the driver knows of it.
local function examine(t, registry, by, request)
  local loan <close> = by == "lend" and registry:lend(request) or nil
  return streams.facts(t, loan and loan:native() or registry:pick(request))
end

pp.scenario("compute and transfer streams are never the same", {
  covers = { "stream.kinds" },
  needs = { "stream_pool.kinds" },
  tags = { "leak" },
  matrix = { by = { "pick", "lend" }, first = streams.uses },
  run = function(t, p)
    local registry <close> = streams.registry(t, 3, 2)
    local second = p.first == "compute" and "transfer" or "compute"
    local urgent = t:has("stream_pool.priority") and select(2, t:driver():priorities()) or 0
    for device = 0, t:driver():devices() - 1 do
      local ids = { compute = {}, transfer = {} }
      for turn, use in ipairs({ p.first, second, p.first, second, p.first, second }) do
        local request = { place = device, use = use, priority = turn > 4 and urgent or 0 }
        for _ = 1, 2 * registry:size(use) do
          table.insert(ids[use], examine(t, registry, p.by, request).id)
        end
      end
      streams.expect_disjoint(t, ids.compute, ids.transfer)
    end
  end,
})

pp.scenario("a stream has the priority asked for, from the first request on", {
  covers = { "stream.kinds" },
  needs = { "stream_pool.priority" },
  tags = { "leak" },
  matrix = { by = { "pick", "lend" }, first = { "highest", "lowest" } },
  run = function(t, p)
    local registry <close> = streams.registry(t, 2)
    local lowest, highest = t:driver():priorities()
    for _, request in ipairs(streams.requests(t)) do
      for _ = 0, registry:size(request.use) do
        for step = 0, lowest - highest do
          request.priority = p.first == "highest" and highest + step or lowest - step
          t:equal(examine(t, registry, p.by, request).priority, request.priority, "the priority")
        end
      end
    end
  end,
})

pp.scenario("a green context's stream has the priority asked for", {
  covers = { "stream.kinds" },
  needs = { "stream_pool.priority", "stream_pool.green" },
  tags = { "leak" },
  matrix = { api = { "cuda" } },
  run = function(t)
    local green <close> = t:driver():green_context(0)
    local registry <close> = t:stream_registry()
    for _, priority in ipairs({ t:driver():priorities() }) do
      local facts = examine(t, registry, "pick", { place = green, priority = priority })
      t:equal(facts.priority, priority, "the priority")
    end
  end,
})

pp.scenario("a stream has the flags of its registry", {
  covers = { "stream.kinds" },
  needs = { "stream_pool.flags" },
  tags = { "leak" },
  matrix = { api = { "cuda" }, by = { "pick", "lend" }, first = { "blocking", "non-blocking" } },
  run = function(t, p)
    local priority = t:has("stream_pool.priority") and select(2, t:driver():priorities()) or 0
    for _, blocking in ipairs({ p.first == "blocking", p.first ~= "blocking" }) do
      local registry <close> = t:stream_registry({ blocking = blocking })
      local _ <close> = t:has("stream_pool.registry")
        and t:stream_registry({ blocking = not blocking }) or nil
      for _, request in ipairs(streams.requests(t)) do
        for turn = 0, 2 * registry:size(request.use) do
          request.priority = turn % 2 * priority
          t:equal(examine(t, registry, p.by, request).non_blocking, not blocking, "non-blocking")
        end
      end
    end
  end,
})
