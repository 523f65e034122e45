local balance = require("lib.balance")
local pp = require("poolproof")
local pools = require("lib.thread_pool")

local COSTLY, is_shared = balance.COSTLY, balance.is_shared

pp.scenario("costly indexes after cheap ones are shared out", {
  covers = { "pool.for.balanced" },
  tags = { "concurrency" },
  matrix = { threads = { 2, 4 } },
  run = function(t, p)
    local pool <close> = pools.open(t, p)
    for _, count in ipairs({ 150, 300, 600, 1200, 5000 }) do
      local first = count - COSTLY + 1
      if not is_shared(t, pool, count, first) then
        -- Fixed parts or chunks are a design: with even costs they would not be shared either.
        if not is_shared(t, pool, count, first, t:burn(5e-5)) then
          return
        end
        -- A chunk may hold only the first few, whose waits are too short for a worker that is late.
        t:check(
          is_shared(t, pool, count, first, nil, 0.05),
          ("one thread ran the last %d of %d indexes"):format(COSTLY, count)
        )
      end
    end
  end,
})

pp.scenario("costly indexes are shared out wherever they lie", {
  covers = { "pool.for.balanced" },
  tags = { "concurrency" },
  needs = { "thread_pool.rebalances" },
  matrix = { spin = pools.spins },
  explore = 100,
  run = function(t, p)
    local pool <close> = pools.open(t, { threads = 2, spin = p.spin })
    for round in pools.rounds(t, { quick = 12, nightly = 2000, controlled = 1 }) do
      local count = t:size({ quick = 1000 << round % 8, controlled = 800 })
      local first = t:size({ quick = math.random(count - COSTLY), controlled = 502 })
      balance.expect_shared(t, pool, count, first)
    end
  end,
})

pp.scenario("a caller that waits for its loop joins one inside it", {
  covers = { "pool.for.balanced" },
  tags = { "concurrency" },
  needs = { "thread_pool.rebalances", "thread_pool.nested", "thread_pool.caller" },
  explore = 300,
  run = function(t)
    local pool <close> = pools.open_sleepy(t, 2)
    local caller, both = t:this_thread().id, t:barrier(2)
    pool:parallel_for(2, t:steps(both, function()
      if t:this_thread().id ~= caller then
        pool:parallel_for(2, both)
      end
    end))
  end,
})

pp.scenario("a caller that waits for its loop joins those at any depth inside it", {
  covers = { "pool.for.balanced" },
  tags = { "concurrency" },
  needs = { "thread_pool.rebalances", "thread_pool.nested", "thread_pool.caller" },
  matrix = { deeper = { "helper", "caller" } },
  run = function(t, p)
    local pool <close> = pools.open_sleepy(t, 2)
    local both = t:barrier(2)
    -- Each loop needs both threads. One goes deeper, so the other must come from its wait.
    local function descend(depth, by_caller)
      local caller = t:this_thread().id
      pool:parallel_for(2, t:steps(both, function()
        if depth > 1 and (t:this_thread().id == caller) == by_caller then
          descend(depth - 1, p.deeper == "caller")
          pool:parallel_for(2, both)
        end
      end))
    end
    descend(4, false)
  end,
})

pp.scenario("a thread that runs out of work as another takes costly indexes gets some", {
  covers = { "pool.for.balanced" },
  tags = { "concurrency" },
  needs = { "thread_pool.rebalances" },
  explore = 160,
  run = function(t)
    local pool <close> = pools.open_sleepy(t, 2)
    -- So short a run is fair only in virtual time, where the other thread cannot be late.
    for _ = 1, t:size({ quick = 0, controlled = 3 }) do
      local never = t:gate()
      local costly = t:recorder(function() never:wait(0.1) end)
      pool:parallel_for(64, t:among(2, 5, costly))
      t:at_least(#costly:threads(), 2, "threads that ran the costly indexes")
    end
  end,
})
