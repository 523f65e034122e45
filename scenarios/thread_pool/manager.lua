local pp = require("poolproof")
local pools = require("lib.thread_pool")

pp.scenario("every worker comes from the manager and goes back to it", {
  covers = { "pool.manager" },
  tags = { "teardown", "leak" },
  matrix = { threads = { 2, 3, 5 } },
  run = function(t, p)
    local manager, caller, before = t:thread_manager(), t:this_thread().id, t:live("threads")
    local pool = t:thread_pool({ threads = p.threads, manager = manager })
    pools.on_every_thread(t, pool, p.threads, function()
      t:check(t:this_thread().id == caller or manager:owns_this_thread(), "a worker's origin")
    end)
    t:equal(t:live("threads") - before, manager:created(), "threads started")
    t:equal(manager:joined(), 0, "threads joined while the pool is in use")
    pool:close()
    t:equal(manager:joined(), manager:created(), "threads joined when destroy returned")
  end,
})

pp.scenario("workers that have hardly started are joined too", {
  covers = { "pool.manager" },
  tags = { "teardown" },
  explore = true,
  run = function(t)
    local manager = t:thread_manager()
    for _ = 1, t:size({ quick = 10, nightly = 1000, controlled = 1 }) do
      t:thread_pool({ threads = 3, manager = manager }):close()
      t:equal(manager:joined(), manager:created(), "threads joined when destroy returned")
    end
  end,
})

pp.scenario("each pool has its own manager, or none", {
  covers = { "pool.manager" },
  tags = { "teardown" },
  matrix = { destroyed = { "oldest first", "newest first" } },
  run = function(t, p)
    local managers, all = { t:thread_manager(), nil, t:thread_manager() }, {}
    for number = 1, 4 do
      all[number] = t:thread_pool({ threads = 2, manager = managers[number] })
    end
    for step = 1, 4 do
      local number = p.destroyed == "oldest first" and step or 5 - step
      local manager, caller = managers[number], t:this_thread().id
      pools.on_every_thread(t, all[number], 2, function()
        for _, each in pairs(t:this_thread().id ~= caller and managers or {}) do
          t:equal(each:owns_this_thread(), each == manager, "whether a manager started a worker")
        end
      end)
      all[number]:close()
      if manager then
        t:equal(manager:joined(), manager:created(), "threads joined when destroy returned")
      end
    end
  end,
})

pp.scenario("one hook alone is refused or ignored", {
  covers = { "pool.manager" },
  tags = { "leak" },
  matrix = { missing = { "create", "join" } },
  run = function(t, p)
    local manager = t:thread_manager({ [p.missing] = false })
    local accepted, pool = t:try(t.thread_pool, t, { threads = 3, manager = manager })
    if accepted then
      pools.check_works(t, pool)
      pool:close()
    end
    t:equal(manager:created(), 0, "threads from a manager with one hook")
  end,
})

pp.scenario("a null handle is a failed start", {
  covers = { "pool.create.failure", "pool.manager" },
  tags = { "teardown", "leak" },
  matrix = { fail_at = { 1, 2, 3 } },
  explore = 20,
  run = function(t, p)
    local manager = t:thread_manager({ fail_at = p.fail_at })
    local options = { threads = 4, manager = manager }
    local made, pool = t:try(t.thread_pool, t, options)
    if not made then
      t:equal(manager:joined(), manager:created(), "threads joined when create failed")
      pool = t:thread_pool(options)
    end
    pools.check_every_share(t, pool, options.threads)
    pool:close()
    t:equal(manager:joined(), manager:created(), "threads joined when destroy returned")
  end,
})
