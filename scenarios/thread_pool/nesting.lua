local pp = require("poolproof")
local pools = require("lib.thread_pool")

pp.scenario("every thread starts an inner loop", {
  covers = { "pool.for.nested" },
  tags = { "concurrency" },
  explore = true,
  run = function(t)
    local pool <close> = t:thread_pool({ threads = 3 })
    local everyone, visits = t:barrier(3), t:tally(3)
    pool:parallel_for(3, function()
      everyone:wait()
      pool:parallel_for(3, visits)
    end)
    visits:expect(3)
  end,
})

pp.scenario("loops nest deeply", {
  covers = { "pool.for.nested" },
  tags = { "concurrency" },
  matrix = { threads = { 1, 2, 4 } },
  run = function(t, p)
    local pool <close> = pools.open(t, p)
    local leaves = t:counter()
    local function descend(depth, branches)
      pool:parallel_for(3, function(index)
        if depth > 1 and index <= branches then
          descend(depth - 1, branches)
        else
          leaves:add()
        end
      end)
    end
    descend(4, 3)
    t:equal(leaves:get(), 81, "leaves of a full tree")
    leaves:set(0)
    descend(40, 1)
    t:equal(leaves:get(), 81, "leaves of a chain of 40 loops")
  end,
})

pp.scenario("every worker starts a loop inside a task", {
  covers = { "pool.for.nested" },
  tags = { "concurrency" },
  needs = { "thread_pool.submit" },
  explore = true,
  run = function(t)
    local pool <close> = t:thread_pool({ threads = 3 })
    local workers = pools.workers(t, 3)
    local everyone, visits, done = t:counter(), t:tally(4), t:counter()
    for _ = 1, workers do
      pool:submit(function()
        everyone:add()
        -- In a pool that does not steal, one task may be queued behind another.
        everyone:wait(workers, 0.5)
        pool:parallel_for(4, visits)
        done:add()
      end)
    end
    done:wait(workers)
    visits:expect(workers)
  end,
})
