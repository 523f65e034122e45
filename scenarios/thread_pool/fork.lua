local pp = require("poolproof")
local pools = require("lib.thread_pool")

pp.scenario("a forked child can use the pool and exit", {
  covers = { "pool.fork" },
  tags = { "teardown" },
  matrix = { child = { "exits", "works", "destroys" }, workers = { "awake", "asleep" } },
  run = function(t, p)
    local pool <close> = t:thread_pool({ threads = 3 })
    pools.on_every_thread(t, pool, 3, t:counter())
    if p.workers == "asleep" then
      pools.let_sleep(t)
    end
    t:fork(function()
      if p.child ~= "exits" then
        pools.use_in_child(t, pool, 20)
      end
      if p.child == "destroys" then
        t:try(pool.close, pool)
      end
    end)
    t:at_least(#pools.sight_workers(t, pool, 3), 2, "the parent's workers")
  end,
})

pp.scenario("a child does not wait for its parent's tasks", {
  covers = { "pool.fork" },
  tags = { "teardown" },
  needs = { "thread_pool.submit" },
  run = function(t)
    local pool <close> = t:thread_pool({ threads = 3 })
    local release = pools.block_workers(t, pool, 2, 0.5)
    t:fork(function()
      pools.use_in_child(t, pool, 20)
      t:try(pool.close, pool)
    end)
    release:open()
    pools.check_works(t, pool)
  end,
})

pp.scenario("a child does not wait for its parent's loop", {
  covers = { "pool.fork" },
  tags = { "concurrency", "teardown" },
  needs = { "thread_pool.parallel_for", "thread_pool.many_callers" },
  run = function(t)
    local pool <close> = t:thread_pool({ threads = 3 })
    local entered, release = t:counter(), t:gate()
    local caller = t:spawn(function() pool:parallel_for(3, t:steps(entered, release)) end)
    entered:wait(3)
    t:fork(function() pools.use_in_child(t, pool, 20) end)
    release:open()
    caller:join()
    pools.check_works(t, pool)
  end,
})

pp.scenario("a fork reaches every pool that is alive, and a child can make its own", {
  covers = { "pool.fork" },
  tags = { "teardown" },
  needs = { "threads_after_fork" },
  run = function(t)
    local all = {}
    for number = 1, 4 do
      all[number] = t:thread_pool({ threads = 2 })
      pools.check_works(t, all[number])
    end
    table.remove(all, 2):close()
    t:fork(function()
      for _, pool in ipairs(all) do
        pools.use_in_child(t, pool, 20)
      end
      local made, own = t:try(t.thread_pool, t, { threads = 2 })
      if made then
        pools.use_in_child(t, own, 20)
        t:try(own.close, own)
      end
    end)
  end,
})

pp.scenario("a pool that a child makes is as good as any, even across another fork", {
  covers = { "pool.fork" },
  tags = { "teardown" },
  needs = { "threads_after_fork" },
  run = function(t)
    local inherited <close> = t:thread_pool({ threads = 2 })
    pools.check_works(t, inherited)
    t:fork(function()
      -- First, since a library may restart its old pools at any call.
      pools.use_in_child(t, inherited, 20)
      local before = t:live("threads")
      local made, own = t:try(t.thread_pool, t, { threads = 3 })
      if not made then
        return
      end
      pools.use_in_child(t, own, 20)
      -- A library may start fewer threads in a child, and leave the work to its callers.
      local is_whole = t:live("threads") - before >= pools.workers(t, 3)
      if is_whole and t:try(pools.sight_workers, t, own, 3) then
        t:fork(function()
          pools.use_in_child(t, inherited, 20)
          pools.use_in_child(t, own, 20)
        end)
        if t:try(own.close, own) then
          pools.check_threads_gone(t, before, "threads after destroy")
        end
      end
    end)
  end,
})
