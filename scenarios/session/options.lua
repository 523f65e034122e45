-- An option must reach each pool that it is meant for, global or a session's own, and no other.
local pp = require("poolproof")
local pools = require("lib.thread_pool")
local sessions = require("lib.session")

pp.scenario("the manager gets back the workers of both pools", {
  covers = { "pool.manager", "session.lifetime" },
  tags = { "teardown", "leak" },
  matrix = { pools = sessions.pools },
  run = function(t, p)
    local manager, caller = t:thread_manager(), t:this_thread().id
    local options = { threads = 3, inter_op_threads = 2, manager = manager }
    local session, environment = sessions.configured(t, p.pools, options)
    local function check_origin()
      t:check(t:this_thread().id == caller or manager:owns_this_thread(), "a worker's origin")
    end
    session:parallel_for(3, t:steps(check_origin, t:barrier(3)))
    if t:has("session.inter_op") then
      session:parallel_for(2, t:steps(check_origin, t:barrier(2)), "inter_op")
    end
    if p.pools == "global" then
      t:equal(t:live("threads"), manager:created(), "threads started")
    end
    session:close()
    t:equal(manager:joined(), p.pools == "own" and manager:created() or 0,
      "threads joined when the session was released")
    environment:close()
    local created = manager:created()
    t:equal(manager:joined(), created, "threads joined when the environment was released")
    sessions.workers(t, sessions.open(t, p.pools, 2), 2)
    t:equal(manager:created(), created, "threads from the manager of an earlier environment")
  end,
})

pp.scenario("the denormal option reaches the workers", {
  covers = { "pool.denormal.workers", "session.global" },
  tags = { "concurrency" },
  matrix = { pools = sessions.pools, lane = sessions.lanes },
  run = function(t, p)
    for _, flush in ipairs({ true, false }) do
      -- A library may set its creator's mode, which the next workers would inherit.
      t:flush_denormals(false)
      local options = { threads = 3, inter_op_threads = 3, denormal_as_zero = flush }
      local session, environment = sessions.configured(t, p.pools, options)
      for _, worker in pairs(sessions.workers(t, session, 3, p.lane)) do
        t:equal(worker.flushes_denormals, flush, "whether a worker flushes denormals")
      end
      session:close()
      environment:close()
    end
  end,
})

pp.scenario("the affinity pins the intra-op workers and no others", {
  covers = { "pool.affinity.applied" },
  tags = { "concurrency" },
  matrix = { pools = sessions.pools },
  run = function(t, p)
    local cpus = t:this_thread().cpus
    local first, last = cpus[1], cpus[#cpus]
    t:set_cpus({ first })
    local affinity = string.rep(tostring(last + 1), pools.workers(t, 2), ";")
    local options = { threads = 2, inter_op_threads = 2, affinity = affinity }
    local session = sessions.configured(t, p.pools, options)
    for lane, cpu in pairs({ intra_op = last, inter_op = first }) do
      if lane == "intra_op" or t:has("session.inter_op") then
        for _, worker in pairs(sessions.workers(t, session, 2, lane)) do
          t:equal(worker.cpus, { cpu }, "the CPUs of a worker for " .. lane)
        end
      end
    end
    t:equal(t:this_thread().cpus, { first }, "the caller's CPUs")
  end,
})

pp.scenario("with spinning off neither pool uses CPU while idle", {
  covers = { "pool.idle" },
  tags = { "concurrency" },
  matrix = { pools = sessions.pools },
  run = function(t, p)
    local options = { threads = 2, inter_op_threads = 2, spin = false }
    local environment <close> = t:environment(options)
    local session <close> = sessions.add(t, environment, p.pools, options)
    sessions.workers(t, session, 2)
    if t:has("session.inter_op") then
      sessions.workers(t, session, 2, "inter_op")
    end
    pools.check_idle(t)
  end,
})

pp.scenario("the manager gets back its threads when either pool cannot start", {
  covers = { "pool.manager", "session.failure" },
  tags = { "teardown", "leak" },
  matrix = { pools = sessions.pools, fail_at = { 1, 2 } },
  run = function(t, p)
    local manager = t:thread_manager({ fail_at = p.fail_at })
    local one_worker = t:has("thread_pool.caller") and 2 or 1
    local options = { threads = one_worker, inter_op_threads = one_worker, manager = manager }
    local made, owner
    if p.pools == "global" then
      made, owner = t:try(t.environment, t, options)
    else
      local environment = sessions.environment(t, 1)
      made, owner = t:try(environment.session, environment, { own_pools = options })
    end
    if made then
      owner:close()
    end
    t:equal(manager:joined(), manager:created(), "threads joined")
  end,
})

pp.scenario("each of a session's own pools has the size that it was given", {
  covers = { "session.own", "pool.size" },
  tags = { "concurrency" },
  matrix = { lane = sessions.lanes },
  run = function(t, p)
    local environment <close> = t:environment({ threads = 4, inter_op_threads = 4 })
    local own_pools = { threads = 4, inter_op_threads = 4 }
    own_pools[p.lane == "intra_op" and "threads" or "inter_op_threads"] = 2
    local session <close> = environment:session({ own_pools = own_pools })
    local never = t:gate()
    local running = t:recorder(function() never:wait(0.001) end)
    session:parallel_for(16, running, p.lane)
    t:at_most(running:peak(), 2, "indexes running at once")
  end,
})
