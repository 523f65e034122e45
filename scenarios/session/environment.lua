local pp = require("poolproof")
local pools = require("lib.thread_pool")
local sessions = require("lib.session")

local function check_disjoint(t, some, others, note)
  for id in pairs(some) do
    t:check(others[id] == nil or t:has("thread_pool.shared_workers"), note)
  end
end

pp.scenario("sessions share the global pool and start no threads", {
  covers = { "session.global" },
  tags = { "concurrency" },
  run = function(t)
    local environment <close> = t:environment({ threads = 3, inter_op_threads = 2 })
    -- A pool may start its workers on first use.
    local first = environment:session()
    sessions.workers(t, first, 3)
    local started = t:made("threads")
    for _ = 1, 4 do
      t:check(next(sessions.workers(t, environment:session(), 3)), "a worker takes part")
    end
    t:equal(t:made("threads"), started, "threads ever started")
    -- Where the caller is not one of the threads, a pool may have a supervisor or spares.
    if t:has("thread_pool.caller") then
      t:at_most(t:live("threads"), pools.workers(t, 3) + pools.workers(t, 2), "threads")
    end
  end,
})

pp.scenario("each lane has its own workers and size", {
  covers = { "session.global" },
  tags = { "concurrency" },
  needs = { "session.inter_op" },
  matrix = { intra_op = { 2, 4 } },
  run = function(t, p)
    local inter_op = 6 - p.intra_op
    local environment <close> = t:environment({ threads = p.intra_op, inter_op_threads = inter_op })
    local session <close> = environment:session()
    local intra = sessions.workers(t, session, p.intra_op, "intra_op")
    local inter = sessions.workers(t, session, inter_op, "inter_op")
    check_disjoint(t, intra, inter, "a worker serves both lanes")
    if t:has("session.submit") then
      local done = t:counter()
      local recorder = t:recorder(done)
      session:submit(recorder, "inter_op")
      done:wait(1)
      check_disjoint(t, { [recorder:threads()[1].id] = true }, intra, "a task took the wrong lane")
    end
  end,
})

pp.scenario("inter-op work runs intra-op loops", {
  covers = { "session.global" },
  tags = { "concurrency" },
  needs = { "session.inter_op" },
  explore = true,
  run = function(t)
    local environment <close> = t:environment({ threads = 2, inter_op_threads = 2 })
    local session <close> = environment:session()
    local visits = t:tally(3)
    session:parallel_for(2, function() session:parallel_for(3, visits) end, "inter_op")
    visits:expect(2)
  end,
})

pp.scenario("sessions run side by side on the global pool", {
  covers = { "session.global" },
  tags = { "concurrency" },
  explore = true,
  run = function(t)
    local environment <close> = sessions.environment(t, 2)
    local function infer()
      for _ in pools.rounds(t, { quick = 20, nightly = 2000, controlled = 1 }) do
        local session <close> = environment:session()
        sessions.check_works(t, session)
      end
    end
    local other = t:spawn(infer)
    infer()
    other:join()
  end,
})

pp.scenario("a session that opts out has workers of its own", {
  covers = { "session.own" },
  tags = { "teardown", "leak" },
  run = function(t)
    local environment <close> = sessions.environment(t, 2)
    local shared <close> = environment:session()
    local global = sessions.workers(t, shared, 2)
    local before = t:live("threads")
    local first = environment:session({ own_pools = { threads = 4, inter_op_threads = 2 } })
    local second = environment:session({ own_pools = { threads = 3, inter_op_threads = 1 } })
    local own = sessions.workers(t, first, 4)
    check_disjoint(t, own, global, "a global worker serves a session that opted out")
    check_disjoint(t, own, sessions.workers(t, second, 3), "two sessions share a worker")
    first:close()
    second:close()
    pools.check_threads_gone(t, before, "threads after the sessions' release")
    t:check(next(sessions.workers(t, shared, 2)), "the global worker still takes part")
  end,
})

pp.scenario("a session's own pools end with it", {
  covers = { "session.own" },
  tags = { "teardown" },
  explore = true,
  run = function(t)
    local environment <close> = sessions.environment(t, 1)
    local before = t:live("threads")
    local session = environment:session({ own_pools = { threads = 2, inter_op_threads = 2 } })
    sessions.check_works(t, session)
    session:close()
    pools.check_threads_gone(t, before, "threads after the session's release")
  end,
})

for _, fault in ipairs({ "malloc", "thread_start" }) do
  pp.scenario("an environment survives a failed " .. fault, {
    covers = { "session.failure", "session.lifetime" },
    tags = { "teardown", "leak" },
    sweep = { fault, fault == "malloc" and "mmap" or nil },
    run = function(t)
      local environment <close> = t:environment({ threads = 2, inter_op_threads = 2 })
      local session <close> = environment:session()
      sessions.check_works(t, session)
    end,
  })

  pp.scenario("a session's own pools survive a failed " .. fault, {
    covers = { "session.failure", "session.own" },
    tags = { "teardown", "leak" },
    sweep = { fault, fault == "malloc" and "mmap" or nil },
    run = function(t)
      local environment <close> = sessions.environment(t, 1)
      local own_pools = { threads = 2, inter_op_threads = 2 }
      local session <close> = environment:session({ own_pools = own_pools })
      sessions.check_works(t, session)
    end,
  })
end

pp.scenario("the global pools last until the last reference goes", {
  covers = { "session.lifetime" },
  tags = { "teardown" },
  needs = { "session.retain" },
  matrix = { released = { "original", "copy" } },
  run = function(t, p)
    local before = t:live("threads")
    local doomed = sessions.environment(t, 3)
    local survivor = doomed:retain()
    if p.released == "copy" then
      doomed, survivor = survivor, doomed
    end
    doomed:close()
    local session = survivor:session()
    t:check(next(sessions.workers(t, session, 3)), "a worker takes part")
    session:close()
    survivor:close()
    pools.check_threads_gone(t, before, "threads after the last release")
  end,
})

pp.scenario("racing releases end the global pools once", {
  covers = { "session.lifetime" },
  tags = { "concurrency", "teardown" },
  needs = { "session.holds_environment" },
  explore = true,
  run = function(t)
    for _ in pools.rounds(t, { quick = 10, nightly = 2000, controlled = 1 }) do
      local before = t:live("threads")
      local environment = sessions.environment(t, 2)
      local first, second = environment:session(), environment:session()
      local other = t:spawn(function() first:close() end)
      environment:close()
      t:check(next(sessions.workers(t, second, 2)), "a worker takes part")
      second:close()
      other:join()
      pools.check_threads_gone(t, before, "threads after the last release")
    end
  end,
})

pp.scenario("an environment can follow another", {
  covers = { "session.lifetime" },
  tags = { "teardown", "leak" },
  run = function(t)
    local before = t:live("threads")
    for threads = 2, 4 do
      local environment = t:environment({ threads = threads, inter_op_threads = 2 })
      local session = environment:session()
      t:check(next(sessions.workers(t, session, threads)), "a worker takes part")
      session:close()
      environment:close()
      pools.check_threads_gone(t, before, "threads after the last release")
    end
  end,
})

pp.scenario("sessions that come and go leave nothing in the environment", {
  covers = { "session.lifetime" },
  tags = { "leak" },
  timeout = 120,
  run = function(t)
    local environment <close> = sessions.environment(t, 2)
    t:plateau("blocks", t:size({ quick = 10, nightly = 500 }), function(count)
      for _ = 1, count do
        local session <close> = environment:session()
        sessions.check_works(t, session)
      end
    end, 20)
  end,
})

pp.scenario("the global workers stay while there is no session", {
  covers = { "session.global", "session.lifetime" },
  tags = { "teardown" },
  matrix = { lane = sessions.lanes },
  run = function(t, p)
    local environment <close> = t:environment({ threads = 2, inter_op_threads = 2 })
    local function use()
      local session <close> = environment:session()
      sessions.workers(t, session, 2, p.lane)
      sessions.check_works(t, session, p.lane)
    end
    -- A pool may start its workers on first use.
    use()
    local started = t:made("threads")
    use()
    use()
    t:equal(t:made("threads"), started, "threads ever started")
  end,
})

pp.scenario("an environment outlives another that was alive with it", {
  covers = { "session.lifetime" },
  tags = { "teardown", "leak" },
  matrix = { released = { "older", "newer" } },
  run = function(t, p)
    -- The same options, since a library may have one environment and count its users.
    local before, doomed = t:live("threads"), sessions.environment(t, 2)
    local made, survivor = t:try(sessions.environment, t, 2)
    if not made then
      t:skip("a second environment is refused: " .. survivor.message)
    end
    if p.released == "newer" then
      doomed, survivor = survivor, doomed
    end
    local session = survivor:session()
    sessions.workers(t, session, 2)
    doomed:close()
    t:at_least(t:live("threads") - before, 1, "threads after the other environment's release")
    sessions.check_works(t, session)
    t:check(next(sessions.workers(t, session, 2)), "a worker takes part")
    session:close()
    survivor:close()
    pools.check_threads_gone(t, before, "threads after the last release")
  end,
})
