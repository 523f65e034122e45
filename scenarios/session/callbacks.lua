local pp = require("poolproof")
local pools = require("lib.thread_pool")
local sessions = require("lib.session")

-- The callbacks themselves fail the case when a token is out of turn, reaches another session or
-- comes after release, and the release fails it if a token has not ended.

---Checks that work on a worker is between start and stop. Ignoring the callbacks altogether on the
---global pools breaks only the clause on those.
local function check_reported(t, p, callbacks, caller)
  local ignored = p.pools == "global" and callbacks:counts().enqueued == 0
  local judge = ignored and t:clause("callbacks.global") or t
  judge:check(t:this_thread().id == caller or callbacks:is_working(), "between start and stop")
end

pp.scenario("a loop's work runs between start and stop", {
  covers = { "callbacks.paired" },
  tags = { "concurrency" },
  matrix = { pools = sessions.pools },
  run = function(t, p)
    local callbacks, caller = t:work_callbacks(), t:this_thread().id
    local session = sessions.open(t, p.pools, 3, callbacks)
    local everyone = t:barrier(3)
    for _ in pools.rounds(t, { quick = 10, nightly = 2000, controlled = 1 }) do
      session:parallel_for(3, function()
        everyone:wait()
        check_reported(t, p, callbacks, caller)
      end)
    end
    session:close()
    t:at_least(callbacks:counts().started, 1, "work started")
  end,
})

pp.scenario("a task runs between start and stop", {
  covers = { "callbacks.paired" },
  tags = { "concurrency" },
  needs = { "session.submit" },
  explore = true,
  run = function(t)
    local callbacks, done = t:work_callbacks(), t:counter()
    local session = sessions.open(t, "own", 3, callbacks)
    local length = t:size({ quick = 30, controlled = 2 })
    local function relay()
      t:check(callbacks:is_working(), "between start and stop")
      if done:add() < length then
        session:submit(relay)
      end
    end
    session:submit(relay)
    done:wait(length)
    session:close()
    t:equal(callbacks:counts().stopped, length, "work stopped")
  end,
})

pp.scenario("tasks and their children are reported on every pool", {
  covers = { "callbacks.paired" },
  tags = { "concurrency" },
  needs = { "session.submit" },
  matrix = { pools = sessions.pools, lane = sessions.lanes },
  run = function(t, p)
    local caller = t:this_thread().id
    -- A pool of one may run each child inside its parent, and so between its start and stop.
    for threads = 2, 1, -1 do
      local callbacks, done = t:work_callbacks(), t:gate()
      local options = { threads = threads, inter_op_threads = threads }
      local environment <close> = t:environment(options)
      local session <close> = sessions.add(t, environment, p.pools, options, callbacks)
      local function descend(depth)
        local function task()
          check_reported(t, p, callbacks, caller)
          descend(depth - 1)
        end
        if depth == 0 or not t:try(session.submit, session, task, p.lane) then
          t:check(depth == 0 or threads == 1, "an idle pool with a worker refused a task")
          done:open()
        end
      end
      descend(3)
      done:wait()
    end
  end,
})

pp.scenario("tokens pair up when a session's loops overlap", {
  covers = { "callbacks.paired" },
  tags = { "concurrency" },
  matrix = { pools = sessions.pools, inner = { "another thread's", "nested" } },
  run = function(t, p)
    if p.inner == "nested" then
      t:need("thread_pool.nested")
    end
    local callbacks, visits = t:work_callbacks(), t:tally(3)
    local session = sessions.open(t, p.pools, 3, callbacks)
    local function inner()
      session:parallel_for(3, visits)
    end
    local begun, ended = t:counter(), t:gate()
    local other = p.inner ~= "nested" and t:spawn(function()
      begun:wait(1)
      inner()
      ended:open()
    end)
    session:parallel_for(3, other and function()
      begun:add()
      -- A library may run one loop at a time.
      ended:wait(0.05)
    end or inner)
    if other then
      other:join()
    end
    visits:expect(other and 1 or 3)
    session:close()
    local counts = callbacks:counts()
    t:equal(counts.stopped + counts.abandoned, counts.enqueued, "tokens ended")
  end,
})

pp.scenario("tokens pair up when a worker races the end of a loop", {
  covers = { "callbacks.paired" },
  tags = { "concurrency" },
  matrix = { pools = sessions.pools },
  explore = true,
  run = function(t, p)
    local callbacks, visits = t:work_callbacks(), t:counter()
    local session = sessions.open(t, p.pools, 3, callbacks)
    for loop in pools.rounds(t, { quick = 500, nightly = 100000, controlled = 2 }) do
      session:parallel_for(({ 4, 2, 3, 1, 40, 0 })[(loop - 1) % 6 + 1], visits)
    end
    session:close()
    local counts = callbacks:counts()
    t:equal(counts.stopped + counts.abandoned, counts.enqueued, "tokens ended")
  end,
})

pp.scenario("tokens pair up when a session is released with a backlog", {
  covers = { "callbacks.paired" },
  tags = { "teardown" },
  needs = { "session.submit" },
  matrix = { pools = sessions.pools },
  explore = 40,
  run = function(t, p)
    if p.pools == "global" then
      -- Nothing else ends the tasks of a session whose workers stay.
      t:need("session.drains")
    end
    local callbacks, task = t:work_callbacks(), t:burn(2e-5)
    local session = sessions.open(t, p.pools, 2, callbacks)
    for _ = 1, pools.room(t, t:size({ quick = 100, controlled = 2 })) do
      session:submit(task)
    end
    session:close()
    local counts = callbacks:counts()
    t:equal(counts.stopped + counts.abandoned, counts.enqueued, "tokens ended")
  end,
})

pp.scenario("tokens pair up when the queue overflows", {
  covers = { "callbacks.abandon" },
  tags = { "leak" },
  needs = { "session.submit" },
  matrix = { threads = { 1, 2 } },
  run = function(t, p)
    local callbacks, done = t:work_callbacks(), t:counter()
    local session = sessions.open(t, "own", p.threads, callbacks)
    done:wait(pools.overflow(t, session, done))
    session:close()
    local counts = callbacks:counts()
    t:equal(counts.stopped + counts.abandoned, counts.enqueued, "tokens ended")
  end,
})

pp.scenario("helpers that a loop did not need are abandoned", {
  covers = { "callbacks.abandon" },
  tags = { "concurrency", "leak" },
  matrix = { pools = sessions.pools, count = { 3, 9 } },
  run = function(t, p)
    local callbacks, visits = t:work_callbacks(), t:tally(p.count)
    local session = sessions.open(t, p.pools, 3, callbacks)
    local loops = t:size({ quick = 10, nightly = 500, controlled = 1 })
    for _ = 1, loops do
      -- The caller can finish so short a loop before a sleeping worker arrives.
      pools.let_sleep(t)
      session:parallel_for(p.count, visits)
    end
    visits:expect(loops)
    session:close()
    local counts = callbacks:counts()
    t:equal(counts.stopped + counts.abandoned, counts.enqueued, "tokens ended")
  end,
})

pp.scenario("a helper that comes too late is abandoned or runs, never both", {
  covers = { "callbacks.abandon" },
  tags = { "concurrency" },
  explore = true,
  run = function(t)
    local callbacks, visits = t:work_callbacks(), t:tally(2)
    local session = sessions.open(t, "own", 2, callbacks)
    session:parallel_for(2, visits)
    visits:expect(1)
    session:close()
    local counts = callbacks:counts()
    t:equal(counts.stopped + counts.abandoned, counts.enqueued, "tokens ended")
  end,
})

pp.scenario("helpers that are busy elsewhere are abandoned", {
  covers = { "callbacks.abandon" },
  tags = { "concurrency", "leak" },
  needs = { "session.submit" },
  matrix = { count = { 2, 50 } },
  run = function(t, p)
    local callbacks, visits = t:work_callbacks(), t:tally(p.count)
    local session = sessions.open(t, "own", 3, callbacks)
    local release, started = pools.block_workers(t, session, pools.workers(t, 3), 0.5)
    local caller = t:spawn(function() session:parallel_for(p.count, visits) end)
    -- A library may also wait for its helpers, so let them go in the end.
    pools.let_sleep(t)
    pools.let_sleep(t)
    release:open()
    caller:join()
    started:wait(pools.workers(t, 3))
    visits:expect(1)
    sessions.check_works(t, session)
    session:close()
    local counts = callbacks:counts()
    t:equal(counts.stopped + counts.abandoned, counts.enqueued, "tokens ended")
  end,
})

pp.scenario("no token is lost to a failed allocation", {
  covers = { "session.failure", "callbacks.abandon" },
  tags = { "leak" },
  sweep = { "malloc", "mmap" },
  run = function(t)
    local callbacks = t:work_callbacks()
    local session = sessions.open(t, "own", 2, callbacks)
    sessions.check_works(t, session)
    session:close()
    local counts = callbacks:counts()
    t:equal(counts.stopped + counts.abandoned, counts.enqueued, "tokens ended")
  end,
})

pp.scenario("each session's callbacks see only its work", {
  covers = { "callbacks.scope" },
  tags = { "concurrency" },
  matrix = { pools = sessions.pools },
  run = function(t, p)
    local first, second, idle = t:work_callbacks(), t:work_callbacks(), t:work_callbacks()
    local one, environment = sessions.open(t, p.pools, 2, first)
    local two = sessions.add(t, environment, p.pools, 2, second)
    sessions.add(t, environment, p.pools, 1, idle)
    local plain = environment:session()
    local function use(session, foreign)
      local function check()
        t:check(not foreign:is_working(), "work ran between another session's start and stop")
      end
      for _ in pools.rounds(t, { quick = 20, nightly = 2000, controlled = 1 }) do
        session:parallel_for(2, check)
        sessions.check_works(t, session)
      end
    end
    local other = t:spawn(use, two, first)
    use(one, second)
    other:join()
    local enqueued = { first:counts().enqueued, second:counts().enqueued }
    sessions.workers(t, plain, p.pools == "global" and 2 or 1)
    if p.pools == "global" then
      sessions.check_works(t, plain)
    end
    t:equal({ first:counts().enqueued, second:counts().enqueued }, enqueued,
      "tokens after the work of a session that has no callbacks")
    t:equal(idle:counts(), { enqueued = 0, started = 0, stopped = 0, abandoned = 0 })
  end,
})

pp.scenario("no callback fires after release", {
  covers = { "callbacks.scope" },
  tags = { "teardown" },
  matrix = { pools = sessions.pools },
  explore = true,
  run = function(t, p)
    local environment <close> = sessions.environment(t, 2)
    local next_user <close> = environment:session()
    for _ in pools.rounds(t, { quick = 10, nightly = 1000, controlled = 1 }) do
      local callbacks = t:work_callbacks()
      local session = sessions.add(t, environment, p.pools, 2, callbacks)
      sessions.check_works(t, session)
      session:close()
      local at_release = callbacks:counts()
      sessions.workers(t, next_user, 2)
      t:equal(callbacks:counts(), at_release)
    end
  end,
})

pp.scenario("callbacks on the global pools fire or are refused", {
  covers = { "callbacks.global" },
  tags = { "concurrency" },
  matrix = { lane = sessions.lanes },
  run = function(t, p)
    local environment <close> = t:environment({ threads = 3, inter_op_threads = 3 })
    local callbacks = t:work_callbacks()
    local accepted, session = t:try(environment.session, environment, { callbacks = callbacks })
    if accepted then
      sessions.workers(t, session, 3, p.lane)
      session:close()
      t:at_least(callbacks:counts().started, 1, "work started")
    end
  end,
})

pp.scenario("any of the callbacks may be null", {
  covers = { "callbacks.optional" },
  tags = { "concurrency" },
  run = function(t)
    local environment <close> = sessions.environment(t, 1)
    for subset = 0, 15 do
      local given = {
        on_enqueue = subset & 1 ~= 0,
        on_start = subset & 2 ~= 0,
        on_stop = subset & 4 ~= 0,
        on_abandon = subset & 8 ~= 0,
      }
      local callbacks = t:work_callbacks(given)
      local session = sessions.add(t, environment, "own", 2, callbacks)
      sessions.workers(t, session, 2)
      pools.let_sleep(t)
      sessions.check_works(t, session)
      -- A full queue has a path of its own, which is tried without each callback in turn.
      local missing = 15 - subset
      if t:has("session.submit") and missing & (missing - 1) == 0 then
        local done = t:counter()
        done:wait(pools.overflow(t, session, done))
      end
      session:close()
      local counts = callbacks:counts()
      t:equal(counts.enqueued > 0, given.on_enqueue, "on_enqueue fired in subset " .. subset)
      t:equal(counts.started > 0, given.on_start, "on_start fired in subset " .. subset)
      t:equal(counts.stopped > 0, given.on_stop, "on_stop fired in subset " .. subset)
    end
  end,
})

pp.scenario("an unknown version is refused", {
  covers = { "callbacks.optional" },
  tags = { "leak" },
  matrix = { version = { 0, 2, 0xffffffff } },
  run = function(t, p)
    local environment <close> = sessions.environment(t, 1)
    local callbacks = t:work_callbacks({ version = p.version })
    t:fails(pools.refusals, sessions.add, t, environment, "own", 2, callbacks)
    sessions.check_works(t, sessions.add(t, environment, "own", 2, t:work_callbacks()))
  end,
})

pp.scenario("tasks of several sessions in one queue each keep their own callbacks", {
  covers = { "callbacks.scope" },
  tags = { "concurrency" },
  needs = { "session.submit" },
  run = function(t)
    local callbacks = { t:work_callbacks(), t:work_callbacks() }
    local one, environment = sessions.open(t, "global", 2, callbacks[1])
    local two = sessions.add(t, environment, "global", 2, callbacks[2])
    local all, done = { one, two, environment:session() }, t:counter()
    local order = { 1, 3, 2, 1, 1, 2, 3, 3, 1 }
    local release, started = pools.block_workers(t, one, pools.workers(t, 2), 0.5)
    local tasks = pools.room(t, #order + 2) - 2
    for position = 1, tasks do
      local owner = order[position]
      all[owner]:submit(function()
        for number, each in ipairs(callbacks) do
          t:check(number == owner or not each:is_working(), "a task ran as another session's work")
        end
        done:add()
      end)
    end
    local function tokens()
      return { callbacks[1]:counts().enqueued, callbacks[2]:counts().enqueued }
    end
    local submitted = tokens()
    release:open()
    started:wait(pools.workers(t, 2))
    done:wait(tasks)
    t:equal(tokens(), submitted, "tokens, though nothing more was submitted")
  end,
})

pp.scenario("work that one session's work gives to another is that other's", {
  covers = { "callbacks.scope" },
  tags = { "concurrency" },
  needs = { "session.own_pools" },
  run = function(t)
    local first, second = t:work_callbacks(), t:work_callbacks()
    local outer, environment = sessions.open(t, "own", 2, first)
    local inner = sessions.add(t, environment, "own", 2, second)
    local function use_inner()
      local caller, done = t:this_thread().id, t:counter()
      local function check()
        t:check(t:this_thread().id == caller or second:is_working(), "reported to its own session")
      end
      inner:parallel_for(2, t:steps(check, t:barrier(2)))
      if t:has("session.submit") then
        inner:submit(t:steps(check, done))
        done:wait(1)
      end
    end
    -- Each of the two threads has its turn, since a library may run one loop at a time.
    for turn = 1, 2 do
      outer:parallel_for(2, t:steps(t:barrier(2), function(index)
        if index == turn then
          use_inner()
        end
      end))
    end
  end,
})
