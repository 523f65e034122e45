local pp = require("poolproof")
local pools = require("lib.thread_pool")

local function check_loop(t, pool, count)
  local visits = t:tally(count)
  pool:parallel_for(count, visits)
  visits:expect(1)
  return visits
end

pp.scenario("every count visits each index once", {
  covers = { "pool.for.once" },
  tags = { "concurrency" },
  matrix = { threads = { 1, 2, 3, 4, 7 } },
  timeout = 120,
  run = function(t, p)
    local pool <close> = pools.open(t, p)
    for count = 0, 3 * p.threads + 2 do
      check_loop(t, pool, count)
    end
    for _, count in ipairs({ 63, 64, 65, 255, 256, 257, 1000, 4099, 65537 }) do
      check_loop(t, pool, count)
    end
    for _ in pools.rounds(t, { quick = 10, nightly = 2000 }) do
      check_loop(t, pool, math.random(5000))
    end
  end,
})

pp.scenario("a huge loop visits each index once", {
  covers = { "pool.for.once" },
  tags = { "concurrency" },
  timeout = 120,
  run = function(t)
    local pool <close> = t:thread_pool({ threads = 3 })
    check_loop(t, pool, t:size({ quick = (1 << 20) + 1, nightly = (1 << 25) + 3 }))
  end,
})

pp.scenario("threads that race for the last indexes take each once", {
  covers = { "pool.for.once" },
  tags = { "concurrency" },
  explore = true,
  run = function(t)
    local pool <close> = t:thread_pool({ threads = 3 })
    for _ in pools.rounds(t, { quick = 100, nightly = 10000, controlled = 1 }) do
      check_loop(t, pool, 5)
      check_loop(t, pool, 3)
    end
  end,
})

pp.scenario("a loop survives failed allocations", {
  covers = { "pool.failure", "pool.for.once" },
  tags = { "leak" },
  sweep = { "malloc", "mmap" },
  run = function(t)
    local pool <close> = t:thread_pool({ threads = 3 })
    check_loop(t, pool, 2)
    check_loop(t, pool, 11)
  end,
})

pp.scenario("a loop outlasts its slowest index", {
  covers = { "pool.for.complete" },
  tags = { "concurrency" },
  explore = true,
  run = function(t)
    local pool <close> = pools.open_sleepy(t, 3)
    local caller, never = t:this_thread().id, t:gate()
    for _ in pools.rounds(t, { quick = 4, nightly = 200, controlled = 1 }) do
      local started, finished = t:counter(), t:tally(4)
      -- The caller's indexes end as soon as a worker has begun one, and the workers' linger.
      pool:parallel_for(4, function(index)
        if t:this_thread().id == caller then
          started:wait(1, 0.01)
        else
          started:add()
          never:wait(0.002)
        end
        finished:add(index)
      end)
      finished:expect(1)
    end
  end,
})

pp.scenario("a late worker does not run the previous loop", {
  covers = { "pool.for.complete" },
  tags = { "concurrency" },
  explore = true,
  run = function(t)
    local pool <close> = t:thread_pool({ threads = 3 })
    for _ in pools.rounds(t, { quick = 100, nightly = 10000, controlled = 1 }) do
      for _, count in ipairs({ 2, 4, 1, 3 }) do
        check_loop(t, pool, count)
      end
    end
  end,
})

pp.scenario("every worker takes part", {
  covers = { "pool.for.parallel" },
  tags = { "concurrency" },
  matrix = { spin = pools.spins },
  explore = true,
  run = function(t, p)
    local pool <close> = pools.open(t, { threads = 3, spin = p.spin })
    local everyone = t:barrier(3)
    for _ in pools.rounds(t, { quick = 20, nightly = 5000, controlled = 2 }) do
      pool:parallel_for(3, everyone)
      pools.dawdle(t, p.spin)
    end
    pools.let_sleep(t)
    pool:parallel_for(3, everyone)
  end,
})

pp.scenario("sleeping workers join a long loop", {
  covers = { "pool.for.parallel" },
  tags = { "concurrency" },
  matrix = { threads = { 2, 5, 9 } },
  run = function(t, p)
    local pool <close> = pools.open(t, p)
    local arrived = t:counter()
    check_loop(t, pool, 2)
    pools.let_sleep(t)
    pool:parallel_for(50 * p.threads, function()
      arrived:add()
      arrived:wait(p.threads)
    end)
    t:equal(arrived:get(), 50 * p.threads)
  end,
})

pp.scenario("every worker of a large pool takes part", {
  covers = { "pool.for.parallel" },
  tags = { "concurrency" },
  -- Just past what a word of 32 or 64 bits can keep track of.
  matrix = { threads = { 34, 66 } },
  run = function(t, p)
    local made, pool = t:try(pools.open_sleepy, t, p.threads)
    if not made then
      t:skip("so large a pool is refused: " .. pool.message)
    end
    for _ = 1, 2 do
      pool:parallel_for(p.threads, t:barrier(p.threads))
      pools.let_sleep(t)
    end
  end,
})

pp.scenario("workers still take part once a narrow count of loops has wrapped", {
  covers = { "pool.for.parallel" },
  tags = { "concurrency" },
  timeout = 60,
  run = function(t)
    local pool <close> = t:thread_pool({ threads = 2 })
    local visits, both = t:counter(), t:barrier(2)
    for _ in pools.rounds(t, { quick = 256, nightly = 4096 }) do
      for _ = 1, 254 do
        pool:parallel_for(2, visits)
      end
      -- Only the loops at a wrap insist on the worker, since that is slow.
      pool:parallel_for(2, both)
      pool:parallel_for(2, both)
    end
    pool:parallel_for(2, both)
  end,
})

pp.scenario("loops of changing width finish", {
  covers = { "pool.for.concurrent" },
  tags = { "concurrency" },
  matrix = { callers = { 1, 2 } },
  explore = true,
  run = function(t, p)
    if p.callers > 1 then
      t:need("thread_pool.many_callers")
    end
    local pool <close> = pools.open_sleepy(t, 3)
    local function call(first)
      local widths = { 3, 1, 4, 2, 1, 17, 0 }
      for loop in pools.rounds(t, { quick = 300, nightly = 30000, controlled = 4 // p.callers }) do
        check_loop(t, pool, widths[(first + loop) % #widths + 1])
      end
    end
    local other = p.callers == 2 and t:spawn(call, 1)
    call(-1)
    if other then
      other:join()
    end
  end,
})

pp.scenario("a worker that is late for one loop joins the next as it is", {
  covers = { "pool.for.concurrent" },
  tags = { "concurrency" },
  explore = true,
  run = function(t)
    local pool <close> = pools.open_sleepy(t, 2)
    for _ in pools.rounds(t, { quick = 20, nightly = 5000, controlled = 1 }) do
      for _, counts in ipairs({ { 2, 5 }, { 4, 2 } }) do
        check_loop(t, pool, counts[1])
        -- This one stays open until the worker has come, however late that is.
        local arrived, visits = t:counter(), t:tally(counts[2])
        pool:parallel_for(counts[2], function(index)
          arrived:add()
          arrived:wait(2)
          visits:add(index)
        end)
        visits:expect(1)
      end
    end
  end,
})

pp.scenario("callers come and go", {
  covers = { "pool.for.concurrent" },
  tags = { "concurrency", "leak" },
  timeout = 60,
  run = function(t)
    local pool <close> = pools.open_sleepy(t, 2)
    -- More than a pool that keeps a place for each caller is likely to have room for.
    for _ = 1, t:size({ quick = 140, nightly = 2000 }) do
      t:spawn(function() pool:parallel_for(2, t:barrier(2)) end):join()
    end
  end,
})

pp.scenario("many more callers than threads all finish", {
  covers = { "pool.for.concurrent" },
  tags = { "concurrency" },
  needs = { "thread_pool.many_callers" },
  matrix = { threads = { 2, 4 } },
  timeout = 120,
  run = function(t, p)
    local pool <close> = pools.open(t, p)
    local start, never = t:barrier(40), t:gate()
    local function call()
      local visits = t:tally(3)
      start:wait()
      -- Slow enough that all forty loops are in progress together.
      pool:parallel_for(3, t:steps(function() never:wait(0.001) end, visits))
      visits:expect(1)
      for _ in pools.rounds(t, { quick = 5, nightly = 500 }) do
        check_loop(t, pool, math.random(20))
      end
    end
    local callers = {}
    for number = 1, 40 do
      callers[number] = t:spawn(call)
    end
    for _, caller in ipairs(callers) do
      caller:join()
    end
  end,
})

pp.scenario("loops leave nothing behind", {
  covers = { "pool.destroy.joins" },
  tags = { "leak" },
  needs = { "thread_pool.parallel_for" },
  timeout = 300,
  run = function(t)
    local pool <close> = t:thread_pool({ threads = 2 })
    local visits = t:counter()
    pools.on_every_thread(t, pool, 2, visits)
    t:plateau("blocks", t:size({ quick = 10, nightly = 200 }), function(loops)
      for _ = 1, loops do
        pool:parallel_for(7, visits)
      end
    end, 20)
  end,
})

pp.scenario("a loop's writes are ordered before its return", {
  covers = { "pool.for.complete" },
  tags = { "concurrency" },
  matrix = { spin = pools.spins },
  explore = 30,
  run = function(t, p)
    local pool <close> = pools.open(t, { threads = 3, spin = p.spin })
    for _, count in ipairs({ 2, 5 }) do
      check_loop(t, pool, count):collect()
    end
  end,
})
