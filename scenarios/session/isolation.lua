local pp = require("poolproof")
local caches = require("lib.cache")
local pools = require("lib.thread_pool")
local sessions = require("lib.session")
local streams = require("lib.stream_pool")

pp.scenario("a release does not disturb another session's loop", {
  covers = { "session.isolated" },
  tags = { "concurrency", "teardown" },
  matrix = { pools = sessions.pools },
  run = function(t, p)
    local environment <close> = sessions.environment(t, 2)
    local survivor <close> = environment:session()
    local doomed = sessions.add(t, environment, p.pools, 2)
    sessions.check_works(t, doomed)
    local entered, release, visits = t:counter(), t:gate(), t:tally(3)
    local user = t:spawn(function()
      survivor:parallel_for(3, t:steps(entered, release, visits))
    end)
    entered:wait(1)
    doomed:close()
    release:open()
    user:join()
    visits:expect(1)
    t:check(next(sessions.workers(t, survivor, 2)), "the global worker still takes part")
  end,
})

pp.scenario("a release neither drops nor waits for another session's tasks", {
  covers = { "session.isolated" },
  tags = { "teardown" },
  needs = { "session.submit" },
  explore = true,
  run = function(t)
    local environment <close> = sessions.environment(t, 2)
    local survivor <close> = environment:session()
    local doomed = environment:session()
    local release, started = pools.block_workers(t, survivor, pools.workers(t, 2), 0.5)
    local queued = t:counter()
    survivor:submit(queued)
    doomed:close()
    release:open()
    started:wait(pools.workers(t, 2))
    queued:wait(1)
    survivor:close()
    t:equal(queued:get(), 1)
  end,
})

-- A library may treat a task in another way once it is deep inside others.
pp.scenario("a wait covers a task from any link of another session's chain", {
  covers = { "session.isolated" },
  tags = { "concurrency" },
  needs = { "session.submit", "session.wait" },
  matrix = { threads = { 1, 2 } },
  run = function(t, p)
    local environment <close> = sessions.environment(t, p.threads)
    local giver <close> = environment:session()
    local taker <close> = environment:session()
    local links = pools.room(t, 140) // 2
    local given, asked, answered, ended = t:counter(), t:counter(), t:counter(), t:counter()
    local over = t:gate()
    local waiter = t:spawn(function()
      while asked:wait(answered:get() + 1) and not over:is_open() do
        taker:wait()
        answered:add()
      end
    end)
    local function give(link)
      local accepted = t:try(taker.submit, taker, t:steps(function()
        -- A wait need not cover a task whose submit has yet to return.
        if given:get() >= link then
          t:check(not answered:wait(asked:add(), 5e-4), "a wait returned while a task was running")
        end
      end, ended))
      given:set(link)
      ended:add(accepted and 0 or 1)
      if link == links or not t:try(giver.submit, giver, function() give(link + 1) end) then
        ended:add(links - link + 1)
      end
    end
    give(1)
    ended:wait(links + 1)
    over:open()
    asked:add()
    waiter:join()
  end,
})

pp.scenario("a release waits for the session's own tasks", {
  covers = { "session.isolated" },
  tags = { "teardown" },
  needs = { "session.submit", "session.drains" },
  matrix = { lane = sessions.lanes },
  explore = 150,
  run = function(t, p)
    local environment <close> = t:environment({ threads = 2, inter_op_threads = 2 })
    local session, done = environment:session(), t:counter()
    session:submit(function()
      pools.let_sleep(t)
      session:submit(done)
      done:add()
    end, p.lane)
    session:close()
    t:equal(done:get(), 2, "tasks finished when release returned")
  end,
})

pp.scenario("a session's own pools outlast tasks that cross between them", {
  covers = { "session.own" },
  tags = { "teardown" },
  needs = { "session.submit", "session.drains", "session.inter_op" },
  matrix = { lane = sessions.lanes },
  run = function(t, p)
    local session = sessions.configured(t, "own", { threads = 2, inter_op_threads = 2 })
    local done = t:counter()
    session:submit(function()
      -- Time for the release to take down the other pool, if it is going to.
      pools.let_sleep(t)
      session:submit(done, p.lane == "intra_op" and "inter_op" or "intra_op")
    end, p.lane)
    session:close()
    t:equal(done:get(), 1, "tasks finished when release returned")
  end,
})

pp.scenario("wait outlasts a running task on either lane", {
  covers = { "session.global" },
  tags = { "concurrency" },
  needs = { "session.submit", "session.wait" },
  matrix = { pools = sessions.pools, lane = sessions.lanes },
  run = function(t, p)
    local session = sessions.configured(t, p.pools, { threads = 2, inter_op_threads = 2 })
    local started, done = t:counter(), t:counter()
    session:submit(t:steps(started, function() pools.let_sleep(t) end, done), p.lane)
    started:wait(1)
    session:wait()
    t:equal(done:get(), 1, "tasks finished when wait returned")
  end,
})

pp.scenario("wait covers tasks that cross between the lanes", {
  covers = { "session.global" },
  tags = { "concurrency" },
  needs = { "session.submit", "session.wait", "session.inter_op" },
  explore = true,
  run = function(t)
    local environment <close> = t:environment({ threads = 2, inter_op_threads = 2 })
    local session <close> = environment:session()
    local length, done = t:size({ quick = 30, controlled = 4 }), t:counter()
    local function relay()
      local number = done:add()
      if number < length then
        session:submit(relay, number % 2 == 1 and "inter_op" or "intra_op")
      end
    end
    session:submit(relay)
    session:wait()
    t:equal(done:get(), length, "tasks finished when wait returned")
  end,
})

pp.scenario("a session that cannot be made leaves the others alone", {
  covers = { "session.isolated" },
  tags = { "teardown", "leak" },
  needs = { "session.own_pools", "thread_pool.affinity" },
  run = function(t)
    local environment <close> = sessions.environment(t, 2)
    local survivor <close> = environment:session()
    for _ = 1, 3 do
      local own_pools = { threads = 2, inter_op_threads = 1, affinity = "0" }
      t:fails(pools.refusals, environment.session, environment, { own_pools = own_pools })
    end
    survivor:close()
    t:check(next(sessions.workers(t, environment:session(), 2)), "the global worker takes part")
  end,
})

-- Runs `use` as the work of two sessions, and again in the one that outlasts the other.
local function outlive_a_session(t, use)
  local environment <close> = sessions.environment(t, 3)
  local survivor <close> = environment:session()
  local doomed = environment:session()
  survivor:parallel_for(3, use)
  doomed:parallel_for(3, use)
  doomed:close()
  survivor:parallel_for(3, use)
end

pp.scenario("a release leaves another session's cache entries alone", {
  covers = { "session.isolated" },
  tags = { "teardown" },
  needs = { "cache" },
  run = function(t)
    local cache <close> = t:cache()
    local convolution = t:convolution()
    local held <close> = cache:weights(convolution)
    outlive_a_session(t, function()
      t:equal(caches.use(cache, "weights", convolution), held:id(), "the build")
    end)
  end,
})

pp.scenario("a release leaves another session's streams alone", {
  covers = { "session.isolated" },
  tags = { "teardown" },
  needs = { "stream_pool" },
  run = function(t)
    local registry <close> = t:stream_registry()
    local held = registry:pick({ place = 0 })
    outlive_a_session(t, function() registry:pick({ place = 0 }) end)
    streams.expect_working(t, { held, registry:pick({ place = 0 }) })
  end,
})

pp.scenario("a release with a backlog leaves the tasks that are queued among its own", {
  covers = { "session.isolated" },
  tags = { "teardown" },
  needs = { "session.submit", "session.drains" },
  matrix = { lane = sessions.lanes },
  run = function(t, p)
    local environment <close> = t:environment({ threads = 2, inter_op_threads = 2 })
    local survivor, doomed = environment:session(), environment:session()
    local kept, drained, each = t:counter(), t:counter(), pools.room(t, 18) // 2 - 1
    for _ = 1, math.min(pools.workers(t, 2), pools.room(t, 2)) do
      -- Time for the release to find the tasks still queued.
      survivor:submit(function() t:gate():wait(0.01) end, p.lane)
    end
    for _ = 1, each do
      survivor:submit(kept, p.lane)
      doomed:submit(drained, p.lane)
    end
    doomed:close()
    t:equal(drained:get(), math.max(each, 0), "the released session's tasks that ran")
    survivor:close()
    t:equal(kept:get(), drained:get(), "the other session's tasks that ran")
  end,
})

pp.scenario("a task may try to release the session that owns its pool", {
  covers = { "pool.destroy.self", "session.own" },
  tags = { "teardown", "leak" },
  needs = { "session.submit", "session.drains" },
  matrix = { lane = sessions.lanes },
  run = function(t, p)
    local environment = sessions.environment(t, 1)
    local before = t:live("threads")
    local session = environment:session({ own_pools = { threads = 2, inter_op_threads = 2 } })
    local submitted, refused, returned = t:gate(), t:gate(), t:gate()
    session:submit(function()
      submitted:wait()
      if not t:try(session.close, session) then
        refused:open()
      end
      returned:open()
    end, p.lane)
    submitted:open()
    returned:wait()
    for _, lane in ipairs(refused:is_open() and sessions.lanes or {}) do
      if lane == "intra_op" or t:has("session.inter_op") then
        sessions.check_works(t, session, lane)
      end
    end
    session:close()
    -- A deferred release gives no sign of its end but this, and may need the environment.
    while not t:has("thread_pool.shared_workers") and t:live("threads") > before do
      pools.let_sleep(t)
    end
    environment:close()
  end,
})
