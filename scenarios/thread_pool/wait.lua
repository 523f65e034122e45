local pp = require("poolproof")
local pools = require("lib.thread_pool")

pp.scenario("wait covers tasks that have not started", {
  covers = { "pool.wait" },
  tags = { "concurrency" },
  explore = true,
  run = function(t)
    local pool <close> = pools.open_sleepy(t, 2)
    local done, submitted = t:counter(), 0
    local task = t:steps(t:burn(5e-6), done)
    pool:wait()
    for round = 1, t:size({ quick = 60, nightly = 20000, controlled = 2 }) do
      for _ = 1, pools.room(t, (round - 1) % 3 + 1) do
        pool:submit(task)
        submitted = submitted + 1
      end
      pool:wait()
      t:equal(done:get(), submitted, "tasks finished when wait returned")
    end
  end,
})

pp.scenario("every waiter outlasts a running task", {
  covers = { "pool.wait" },
  tags = { "concurrency" },
  needs = { "thread_pool.many_callers" },
  explore = true,
  run = function(t)
    local pool <close> = t:thread_pool({ threads = 3 })
    local started, release, finished = t:counter(), t:gate(), t:counter()
    pool:submit(t:steps(started, release, finished))
    started:wait(1)
    local waiters = {}
    for number = 1, 2 do
      waiters[number] = t:spawn(function()
        pool:wait()
        t:equal(finished:get(), 1, "tasks finished when wait returned")
      end)
    end
    -- A short task that ends meanwhile must not let anybody go.
    pool:submit(t:counter())
    pools.let_sleep(t)
    release:open()
    for _, waiter in ipairs(waiters) do
      waiter:join()
    end
  end,
})

pp.scenario("threads that submit and wait at once each see their own tasks end", {
  covers = { "pool.wait" },
  tags = { "concurrency" },
  needs = { "thread_pool.many_callers" },
  explore = true,
  run = function(t)
    local pool <close> = pools.open_sleepy(t, 3)
    local function submit_and_wait()
      local done = t:counter()
      for round = 1, t:size({ quick = 60, nightly = 20000, controlled = 2 }) do
        pool:submit(done)
        pool:wait()
        t:equal(done:get(), round, "own tasks finished when wait returned")
      end
    end
    local other = t:spawn(submit_and_wait)
    submit_and_wait()
    other:join()
  end,
})

pp.scenario("wait covers what tasks submit", {
  covers = { "pool.wait" },
  needs = { "thread_pool.wait_drains" },
  tags = { "concurrency" },
  explore = true,
  run = function(t)
    local pool <close> = t:thread_pool({ threads = 3 })
    local length = t:size({ quick = 30, controlled = 2 })
    local started, done = t:counter(), t:counter()
    local function relay()
      if started:add() < length then
        pool:submit(relay)
      end
      done:add()
    end
    pool:submit(relay)
    pool:wait()
    t:equal(done:get(), length, "tasks finished when wait returned")
  end,
})

pp.scenario("wait returns after a queue has overflowed", {
  covers = { "pool.wait" },
  tags = { "concurrency" },
  run = function(t)
    local pool <close> = t:thread_pool({ threads = 2 })
    local done = t:counter()
    local accepted = pools.overflow(t, pool, done)
    pool:wait()
    t:equal(done:get(), accepted, "tasks finished when wait returned")
  end,
})

pp.scenario("wait returns although the last work to end is a loop", {
  covers = { "pool.wait" },
  tags = { "concurrency" },
  needs = { "thread_pool.parallel_for", "thread_pool.many_callers" },
  explore = 100,
  run = function(t)
    local pool <close> = pools.open_sleepy(t, 2)
    local visits, done = t:counter(), t:counter()
    for round = 1, t:size({ quick = 1, nightly = 2000, controlled = 1 }) do
      local waiter = t:spawn(function()
        pool:submit(done)
        pool:wait()
        t:equal(done:get(), round, "tasks finished when wait returned")
      end)
      pool:parallel_for(2, visits)
      waiter:join()
    end
  end,
})

pp.scenario("tasks' writes are ordered before the return of wait", {
  covers = { "pool.wait" },
  tags = { "concurrency" },
  matrix = { late = { false, true } },
  explore = 30,
  run = function(t, p)
    local pool <close> = pools.open_sleepy(t, 3)
    local results, tasks = t:tally(1), pools.room(t, 2)
    for _ = 1, tasks do
      pool:submit(results)
    end
    -- A wait that finds nothing left to do may have a path of its own.
    if p.late then
      pools.let_sleep(t)
    end
    pool:wait()
    results:expect(tasks)
    results:collect()
  end,
})

pp.scenario("waiters add no threads to another caller's tasks", {
  covers = { "pool.size" },
  tags = { "concurrency" },
  needs = { "thread_pool.submit", "thread_pool.wait", "thread_pool.many_callers" },
  run = function(t)
    local pool <close> = t:thread_pool({ threads = 2 })
    local begun, release, waiting, waiters = t:counter(), t:gate(), t:counter(), {}
    local running = t:recorder(t:steps(begun, release))
    for _ = 1, pools.room(t, 6) do
      pool:submit(running)
    end
    begun:wait(1)
    -- Each finds the workers busy and tasks queued, and may be tempted to help.
    for number = 1, 3 do
      waiters[number] = t:spawn(function()
        waiting:add()
        pool:wait()
      end)
    end
    waiting:wait(#waiters)
    begun:wait(3, 0.01)
    release:open()
    for _, waiter in ipairs(waiters) do
      waiter:join()
    end
    t:at_most(running:peak(), 2, "tasks running at once")
  end,
})
