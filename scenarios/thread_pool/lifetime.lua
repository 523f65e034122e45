local pp = require("poolproof")
local pools = require("lib.thread_pool")

pp.scenario("creation survives a failed allocation", {
  covers = { "pool.create.failure" },
  tags = { "teardown", "leak" },
  matrix = { threads = { 1, 4, 0 } },
  sweep = { "malloc", "mmap" },
  run = function(t, p)
    local pool <close> = pools.open(t, p)
    pools.check_works(t, pool)
  end,
})

pp.scenario("creation survives a thread that cannot start", {
  covers = { "pool.create.failure" },
  tags = { "teardown", "leak" },
  matrix = { threads = { 2, 4 } },
  sweep = { "thread_start" },
  run = function(t, p)
    local pool <close> = pools.open(t, p)
    pools.check_every_share(t, pool, p.threads)
  end,
})

pp.scenario("destroy returns at any moment", {
  covers = { "pool.destroy.joins" },
  tags = { "teardown", "leak" },
  matrix = { moment = { "new", "used", "asleep" } },
  explore = true,
  run = function(t, p)
    for round in pools.rounds(t, { quick = 10, nightly = 1000, controlled = 1 }) do
      local spin = round % 2 == 1 and t:has("thread_pool.spin") and "off" or "on"
      local before = t:live("threads")
      local pool = pools.open(t, { threads = (round + 1) % 5 + 1, spin = spin })
      if p.moment ~= "new" then
        pools.run(t, pool, 3, t:counter())
        pools.dawdle(t, spin)
      end
      if p.moment == "asleep" then
        pools.let_sleep(t)
      end
      pool:close()
      pools.check_threads_gone(t, before, "threads after destroy")
    end
  end,
})

pp.scenario("destroy waits for a running task", {
  covers = { "pool.destroy.joins" },
  tags = { "teardown" },
  needs = { "thread_pool.submit", "thread_pool.drains" },
  explore = true,
  run = function(t)
    local pool = t:thread_pool({ threads = 3 })
    local started, release, finished = t:counter(), t:gate(), t:counter()
    pool:submit(t:steps(started, release, finished))
    started:wait(1)
    local opener = t:spawn(function()
      pools.let_sleep(t)
      release:open()
    end)
    pool:close()
    t:equal(finished:get(), 1, "tasks finished when destroy returned")
    opener:join()
  end,
})

pp.scenario("destroy with a backlog leaves nothing", {
  covers = { "pool.destroy.joins" },
  tags = { "teardown", "leak" },
  needs = { "thread_pool.submit" },
  run = function(t)
    local before = t:live("threads")
    local pool = t:thread_pool({ threads = 2 })
    local started, ran = t:counter(), t:counter()
    pool:submit(t:steps(started, t:burn(0.003)))
    started:wait(1)
    -- A pool that does not drain may drop these, but not their memory.
    for _ = 2, pools.room(t, 20) do
      pool:submit(ran)
    end
    pool:close()
    pools.check_threads_gone(t, before, "threads after destroy")
  end,
})

pp.scenario("another thread than the creator may destroy a pool", {
  covers = { "pool.destroy.joins" },
  tags = { "teardown", "leak" },
  run = function(t)
    local before = t:live("threads")
    local pool = t:spawn(function() return t:thread_pool({ threads = 3 }) end):join()
    pools.check_works(t, pool)
    t:spawn(function() pool:close() end):join()
    pools.check_threads_gone(t, before, "threads after destroy")
  end,
})

pp.scenario("pools that come and go leave nothing behind", {
  covers = { "pool.destroy.joins" },
  tags = { "leak" },
  matrix = { resource = { "threads", "blocks" } },
  timeout = 120,
  run = function(t, p)
    t:plateau(p.resource, t:size({ quick = 2, nightly = 20 }), function(count)
      for _ = 1, count do
        local pool <close> = t:thread_pool({ threads = 3 })
        pools.on_every_thread(t, pool, 3, t:counter())
        pools.check_works(t, pool)
      end
    end, t:has("thread_pool.shared_workers") and 16 or 0)
  end,
})

pp.scenario("destroy runs a backlog", {
  covers = { "pool.destroy.drains" },
  tags = { "teardown" },
  explore = true,
  run = function(t)
    local pool = t:thread_pool({ threads = 2 })
    local done, tasks = t:counter(), pools.room(t, t:size({ quick = 100, controlled = 2 }))
    local task = t:steps(t:burn(2e-5), done)
    for _ = 1, tasks do
      pool:submit(task)
    end
    pool:close()
    t:equal(done:get(), tasks, "tasks finished when destroy returned")
  end,
})

pp.scenario("destroy runs what the remaining tasks submit", {
  covers = { "pool.destroy.drains" },
  tags = { "teardown" },
  explore = true,
  run = function(t)
    local pool = pools.open_sleepy(t, 4)
    local accepted, done = t:counter(1), t:counter()
    local may_refuse = t:has("thread_pool.drain_refuses")
    local function offer(task)
      if may_refuse then
        return t:try(pool.submit, pool, task)
      end
      return pools.offer(t, pool, task)
    end
    local function fan_out(depth)
      for _ = 1, depth > 0 and 2 or 0 do
        if offer(function() fan_out(depth - 1) end) then
          accepted:add()
        end
      end
      done:add()
    end
    local depth = t:size({ quick = 4, nightly = 7, controlled = 1 })
    pool:submit(function()
      -- Time for destroy to begin, and to dismiss the idle workers if it is going to.
      pools.let_sleep(t)
      fan_out(depth)
    end)
    pool:close()
    t:equal(done:get(), accepted:get(), "tasks finished when destroy returned")
    if not may_refuse and pools.room(t, 1 << depth) == 1 << depth then
      t:equal(accepted:get(), (2 << depth) - 1, "tasks accepted")
    end
  end,
})

pp.scenario("a task may try to destroy its own pool", {
  covers = { "pool.destroy.self" },
  tags = { "teardown" },
  explore = true,
  run = function(t)
    local before = t:live("threads")
    local pool = t:thread_pool({ threads = 3 })
    local submitted, refused, returned = t:gate(), t:gate(), t:gate()
    pool:submit(function()
      submitted:wait()
      if not t:try(pool.close, pool) then
        refused:open()
      end
      returned:open()
    end)
    submitted:open()
    returned:wait()
    if refused:is_open() then
      pools.check_works(t, pool)
      pool:close()
    end
    -- A deferred destroy gives no sign of its end but this.
    while not t:has("thread_pool.shared_workers") and t:live("threads") > before do
      pools.let_sleep(t)
    end
  end,
})

pp.scenario("a pool outlives its neighbours", {
  covers = { "pool.independent" },
  tags = { "teardown" },
  explore = true,
  run = function(t)
    local older = t:thread_pool({ threads = 2 })
    local survivor <close> = t:thread_pool({ threads = 2 })
    local newer = t:thread_pool({ threads = 2 })
    local user = t:spawn(function() pools.check_works(t, survivor) end)
    older:close()
    newer:close()
    user:join()
    -- The caller could finish a loop alone, so ask for the worker in person.
    t:at_least(#pools.sight_workers(t, survivor, 2), 1)
    pools.check_works(t, survivor)
  end,
})

pp.scenario("two threads create, use and destroy pools at once", {
  covers = { "pool.independent" },
  tags = { "concurrency", "teardown" },
  explore = true,
  run = function(t)
    local function live()
      for _ in pools.rounds(t, { quick = 10, nightly = 1000, controlled = 1 }) do
        local pool <close> = pools.open_sleepy(t, 2)
        pools.run(t, pool, 2, t:counter())
      end
    end
    local other = t:spawn(live)
    live()
    other:join()
  end,
})

pp.scenario("a blocked pool holds up no other", {
  covers = { "pool.independent" },
  tags = { "concurrency", "teardown" },
  run = function(t)
    local blocked <close> = t:thread_pool({ threads = 2 })
    local entered, release = t:counter(), t:gate()
    local user = t:spawn(function() pools.run(t, blocked, 2, t:steps(entered, release)) end)
    entered:wait(1)
    local other = t:thread_pool({ threads = 2 })
    pools.check_works(t, other)
    if t:has("thread_pool.wait") then
      other:wait()
    end
    other:close()
    release:open()
    user:join()
  end,
})

pp.scenario("one pool's work may use another", {
  covers = { "pool.independent" },
  tags = { "concurrency" },
  run = function(t)
    local outer <close> = t:thread_pool({ threads = 4 })
    local inner <close> = t:thread_pool({ threads = 2 })
    local visits = t:counter()
    pools.on_every_thread(t, outer, 4, function()
      pools.check_works(t, inner)
      visits:add()
    end)
    t:at_least(visits:get(), 3)
  end,
})

pp.scenario("one pool's workers may create, wait for and destroy others", {
  covers = { "pool.independent" },
  tags = { "concurrency", "teardown" },
  run = function(t)
    local outer <close> = t:thread_pool({ threads = 3 })
    pools.on_every_thread(t, outer, 3, function()
      local inner = t:thread_pool({ threads = 2 })
      pools.check_works(t, inner)
      if t:has("thread_pool.submit") and t:has("thread_pool.wait") then
        local done = t:counter()
        inner:submit(t:steps(t:burn(0.001), done))
        inner:wait()
        t:equal(done:get(), 1, "tasks finished when wait returned")
      end
      inner:close()
    end)
    pools.check_works(t, outer)
  end,
})

pp.scenario("a task that destroy waits for can still run a loop", {
  covers = { "pool.destroy.drains" },
  tags = { "teardown" },
  needs = { "thread_pool.parallel_for", "thread_pool.nested" },
  run = function(t)
    local pool, visits, refused = pools.open_sleepy(t, 4), t:tally(9), t:gate()
    pool:submit(function()
      -- Time for destroy to begin, and to dismiss the idle workers if it is going to.
      pools.let_sleep(t)
      if not t:has("thread_pool.drain_refuses") then
        pool:parallel_for(9, visits)
      elseif not t:try(pool.parallel_for, pool, 9, visits) then
        refused:open()
      end
    end)
    pool:close()
    visits:expect(refused:is_open() and 0 or 1)
  end,
})

pp.scenario("destroy runs the backlog of every queue, and what overflowed", {
  covers = { "pool.destroy.drains" },
  tags = { "teardown" },
  run = function(t)
    local pool, done = t:thread_pool({ threads = 4 }), t:counter()
    local accepted = pools.overflow(t, pool, done)
    pool:close()
    t:equal(done:get(), accepted, "tasks finished when destroy returned")
  end,
})
