local pp = require("poolproof")
local pools = require("lib.thread_pool")

pp.scenario("tasks from several threads each run once", {
  covers = { "pool.submit.once" },
  tags = { "concurrency" },
  explore = true,
  run = function(t)
    local pool <close> = t:thread_pool({ threads = 3 })
    local accepted, ran = t:counter(), t:counter()
    local function produce()
      for _ = 1, t:size({ quick = 5000, nightly = 300000, controlled = 2 }) do
        if pools.offer(t, pool, ran) then
          accepted:add()
        end
      end
    end
    local other = t:spawn(produce)
    produce()
    other:join()
    ran:wait(accepted:get())
    pool:close()
    t:equal(ran:get(), accepted:get())
  end,
})

pp.scenario("idle workers that race for a task's children run each once", {
  covers = { "pool.submit.once" },
  tags = { "concurrency" },
  explore = true,
  run = function(t)
    local pool <close> = t:thread_pool({ threads = 4 })
    local children, spawned = t:counter(), t:gate()
    local rounds = t:size({ quick = 100, nightly = 20000, controlled = 3 })
    -- The parent's queue goes from empty to one task and back, with thieves at it all the time.
    pool:submit(function()
      for round = 1, rounds do
        pool:submit(children)
        children:wait(round, 0.001)
      end
      spawned:open()
    end)
    spawned:wait()
    children:wait(rounds)
    pool:close()
    t:equal(children:get(), rounds)
  end,
})

pp.scenario("tasks still run once a queue's narrow position has wrapped", {
  covers = { "pool.submit.once" },
  tags = { "concurrency" },
  timeout = 60,
  run = function(t)
    local pool <close> = t:thread_pool({ threads = t:has("thread_pool.caller") and 2 or 1 })
    -- An odd batch, so that some tasks are queued either side of the wrap.
    local done, batch = t:counter(), pools.room(t, 199)
    -- A pool whose tasks are dear, as whole inferences are, gets there only in the nightly profile.
    local last_moment = os.clock() + t:size({ quick = 2, nightly = 40 })
    for round = 1, (1 << 16) // batch + 3 do
      for _ = 1, batch do
        pool:submit(done)
      end
      done:wait(round * batch)
      if os.clock() > last_moment then
        break
      end
    end
  end,
})

pp.scenario("tasks survive failed allocations", {
  covers = { "pool.failure", "pool.submit.once" },
  tags = { "leak" },
  matrix = { threads = { 2, 3 } },
  sweep = { "malloc", "mmap" },
  run = function(t, p)
    local pool <close> = pools.open(t, p)
    local ran, tasks = t:counter(), pools.room(t, 4)
    for _ = 1, tasks do
      pool:submit(ran)
    end
    if t:has("thread_pool.wait") then
      pool:wait()
    end
    ran:wait(tasks)
    pool:close()
    t:equal(ran:get(), tasks)
  end,
})

pp.scenario("a queue that must grow survives failed allocations", {
  covers = { "pool.failure", "pool.submit.once" },
  tags = { "leak" },
  sweep = { "malloc", "mmap" },
  run = function(t)
    local pool <close> = t:thread_pool({ threads = t:has("thread_pool.caller") and 2 or 1 })
    local ran, tasks = t:counter(), pools.room(t, 71) - 1
    -- The only worker is busy submitting, so all of them are queued at once.
    pool:submit(function()
      for _ = 1, tasks do
        pool:submit(ran)
      end
    end)
    ran:wait(tasks)
    pool:close()
    t:equal(ran:get(), tasks)
  end,
})

pp.scenario("a task wakes a pool that is going idle", {
  covers = { "pool.submit.wakes" },
  tags = { "concurrency" },
  matrix = { spin = pools.spins },
  explore = true,
  run = function(t, p)
    local pool <close> = pools.open(t, { threads = 2, spin = p.spin })
    local done = t:counter()
    local rounds = t:size({ quick = 60, nightly = 20000, controlled = 3 })
    for round = 1, rounds do
      pool:submit(done)
      done:wait(round)
      pools.dawdle(t, p.spin)
    end
    pools.let_sleep(t)
    pool:submit(done)
    done:wait(rounds + 1)
  end,
})

pp.scenario("a task wakes a pool that has just run a loop", {
  covers = { "pool.submit.wakes" },
  tags = { "concurrency" },
  needs = { "thread_pool.parallel_for" },
  explore = true,
  run = function(t)
    local pool <close> = pools.open_sleepy(t, 3)
    local visits, done = t:counter(), t:counter()
    for round in pools.rounds(t, { quick = 60, nightly = 20000, controlled = 2 }) do
      pool:parallel_for(round % 3 + 1, visits)
      pool:submit(done)
      done:wait(round)
    end
  end,
})

pp.scenario("tasks pass a blocked worker", {
  covers = { "pool.submit.steals" },
  tags = { "concurrency" },
  explore = true,
  run = function(t)
    local pool <close> = pools.open_sleepy(t, 3)
    local release = pools.block_workers(t, pool, pools.workers(t, 3) - 1)
    local done = t:counter()
    for task = 1, t:size({ quick = 40, nightly = 5000, controlled = 3 }) do
      pool:submit(done)
      done:wait(task)
    end
    release:open()
  end,
})

pp.scenario("a blocked task's own children run", {
  covers = { "pool.submit.steals" },
  tags = { "concurrency" },
  explore = true,
  run = function(t)
    local pool <close> = pools.open_sleepy(t, 3)
    local children, count = t:counter(), pools.room(t, 2)
    pool:submit(function()
      for _ = 1, count do
        pool:submit(children)
      end
      children:wait(count)
    end)
    children:wait(count)
  end,
})

pp.scenario("a burst from two threads wakes a worker for each task", {
  covers = { "pool.submit.steals" },
  tags = { "concurrency" },
  explore = true,
  run = function(t)
    local pool <close> = pools.open_sleepy(t, 3)
    local done = t:counter()
    local task = t:steps(t:barrier(2), done)
    for round = 1, t:size({ quick = 10, nightly = 1000, controlled = 1 }) do
      pools.let_sleep(t)
      local other = t:spawn(function() pool:submit(task) end)
      pool:submit(task)
      other:join()
      done:wait(2 * round)
    end
  end,
})

pp.scenario("a full queue loses nothing", {
  covers = { "pool.submit.full" },
  tags = { "concurrency" },
  matrix = { threads = { 2, 3 }, producers = { 1, 2 } },
  run = function(t, p)
    local pool <close> = pools.open(t, p)
    local tasks = math.min(t:bound("thread_pool.queue_length") or 2048, 16384) * p.threads + 50
    local offered, accepted, ran = t:counter(), t:counter(), t:counter()
    local function flood()
      for _ = 1, tasks do
        accepted:add(pools.offer(t, pool, ran) and 1 or 0)
        offered:add()
      end
    end
    -- Twice, since a queue that has overflowed once must be as good as new.
    for round = 1, 2 do
      local workers, producers = pools.workers(t, p.threads), {}
      local release, started = pools.block_workers(t, pool, workers, 0.5)
      for number = 1, p.producers do
        producers[number] = t:spawn(flood)
      end
      -- A pool that blocks its producers shows it only by making no more progress.
      repeat
        local before = offered:get()
      until offered:wait(round * p.producers * tasks, 0.05) or offered:get() == before
      release:open()
      for _, producer in ipairs(producers) do
        producer:join()
      end
      started:wait(workers)
      ran:wait(accepted:get())
    end
    pool:close()
    t:equal(ran:get(), accepted:get())
  end,
})

pp.scenario("a task that overfills the queues loses nothing", {
  covers = { "pool.submit.full" },
  tags = { "concurrency" },
  run = function(t)
    -- With a second worker, even a submit that blocks comes to an end.
    local pool <close> = t:thread_pool({ threads = 3 })
    local accepted, ran, ended = t:counter(), t:counter(), t:gate()
    pool:submit(function()
      accepted:set(pools.overflow(t, pool, ran))
      ended:open()
    end)
    ended:wait()
    ran:wait(accepted:get())
    pool:close()
    t:equal(ran:get(), accepted:get())
  end,
})

pp.scenario("a producer races a worker for a full queue's first free cell", {
  covers = { "pool.submit.full" },
  tags = { "concurrency" },
  -- Filling a long queue under a schedule may take seconds, so time limits their number.
  explore = true,
  timeout = 120,
  run = function(t)
    local length = t:bound("thread_pool.queue_length")
    if not length or length > 1024 then
      t:skip("needs a declared queue length of at most 1,024")
    end
    local pool <close> = pools.open_sleepy(t, t:has("thread_pool.caller") and 2 or 1)
    local release = pools.block_workers(t, pool, 1)
    local function offer(count, task)
      local accepted = 0
      for _ = 1, count do
        accepted = accepted + (pools.offer(t, pool, task) and 1 or 0)
      end
      return accepted
    end
    local early, late = t:counter(), t:counter()
    -- A ring may keep one cell empty, and a submit that blocked here would never return.
    local queued, added = offer(length - 1, early), 0
    release:open()
    -- More than there is room for, each time that the worker is about to take another.
    for taken = 1, math.min(queued, 16) do
      early:wait(taken)
      added = added + offer(3, late)
    end
    early:wait(queued)
    late:wait(added)
    pool:close()
    t:equal({ early:get(), late:get() }, { queued, added }, "tasks run")
  end,
})

pp.scenario("tasks leave nothing behind", {
  covers = { "pool.destroy.joins" },
  tags = { "leak" },
  needs = { "thread_pool.submit" },
  run = function(t)
    -- On a busy machine, workers that spin would cost each task a time slice.
    local pool <close> = pools.open_sleepy(t, 3)
    local done = t:counter()
    t:plateau("blocks", t:size({ quick = 40, nightly = 10000 }), function(tasks)
      for _ = 1, tasks do
        local before = done:get()
        pool:submit(done)
        done:wait(before + 1)
      end
    end, 100)
  end,
})

pp.scenario("backlogs that begin anywhere in a queue run each task once", {
  covers = { "pool.submit.once" },
  tags = { "concurrency" },
  run = function(t)
    local pool <close> = t:thread_pool({ threads = t:has("thread_pool.caller") and 2 or 1 })
    -- Each outgrows a ring that the one before has left part of the way round.
    for _, wanted in ipairs({ 3, 6, 11, 21, 41, 81, 161, 321, 641 }) do
      local done, tasks = t:counter(), pools.room(t, wanted + 1) - 1
      -- The only worker is busy submitting, so all of them are queued at once.
      pool:submit(function()
        for _ = 1, tasks do
          pool:submit(done)
        end
        done:add()
      end)
      done:wait(tasks + 1)
    end
  end,
})

pp.scenario("tasks pass a blocked worker while another thread waits for the pool", {
  covers = { "pool.submit.steals" },
  tags = { "concurrency" },
  needs = { "thread_pool.wait", "thread_pool.many_callers" },
  run = function(t)
    local pool <close> = pools.open_sleepy(t, t:has("thread_pool.caller") and 3 or 2)
    local release, done = pools.block_workers(t, pool, 1), t:counter()
    local waiter = t:spawn(function() pool:wait() end)
    for task = 1, 4 do
      pools.let_sleep(t)
      pool:submit(done)
      done:wait(task)
    end
    release:open()
    waiter:join()
  end,
})

pp.scenario("a task that arrives during a loop starts", {
  covers = { "pool.submit.wakes" },
  tags = { "concurrency" },
  needs = { "thread_pool.parallel_for", "thread_pool.many_callers" },
  matrix = { from = { "another thread", "the loop" } },
  explore = 100,
  run = function(t, p)
    if p.from == "the loop" then
      -- A pool whose loops do not nest may hold its one lock for the whole of a loop.
      t:need("thread_pool.nested")
    end
    local pool <close> = pools.open_sleepy(t, 2)
    local visits, done = t:counter(), t:counter()
    for round = 1, t:size({ quick = 1, nightly = 2000, controlled = 1 }) do
      if p.from == "the loop" then
        pool:parallel_for(2, function(index)
          if index == 1 then
            pool:submit(done)
          end
        end)
      else
        local other = t:spawn(function() pool:submit(done) end)
        pool:parallel_for(2, visits)
        other:join()
      end
      done:wait(round)
    end
  end,
})
