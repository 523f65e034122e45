-- A thread pool, as operations from which programs are drawn. Here is a pool's life, and unusual
-- pools are in lib/pool_creation.lua. Its work, which is the same for a session, is in
-- lib/pool_work.lua, lib/pool_progress.lua and lib/pool_age.lua.
local pp = require("poolproof")
local age = require("lib.pool_age")
local calls = require("lib.pool_calls")
local nesting = require("lib.pool_nesting")
local options = require("lib.pool_options")
local pools = require("lib.thread_pool")
local world = require("lib.pool_world")

---@type table<string, pp.OperationFields>
local operations = {}
for _, shared in ipairs({ "lib.pool_work", "lib.pool_progress", "lib.pool_creation" }) do
  for name, operation in pairs((require(shared))) do
    operations[name] = operation
  end
end

local may_start_threads = nesting.may_start_threads

local function open(t, w, a)
  local pool = options.create(t, w, a, function(given)
    return t:thread_pool(given)
  end)
  local host = calls.host(t, pool, t:has("thread_pool.drains"))
  if t:has("thread_pool.drain_refuses") then
    host.closing = t:gate()
    host.closes_idle = t:has("thread_pool.nested") and t:has("thread_pool.parallel_for")
  end
  return host
end

local function close(t, pool, w)
  calls.close(t, w, pool, "pool.destroy.drains", "pool.destroy.joins")
end

operations.pool = {
  makes = "pool",
  clause = "pool.size",
  fault_clause = "pool.create.failure",
  weight = 0.8,
  when = may_start_threads,
  draw = function(d)
    local a = options.draw(d)
    a._rank = nesting.rank(d)
    return a
  end,
  run = function(t, a, w)
    return open(t, w, a)
  end,
}

-- A pool can be made, used and destroyed on any thread, whatever the other pools are doing.
operations.brief_pool = {
  clause = "pool.independent",
  fault_clause = "pool.create.failure",
  weight = 0.5,
  anywhere = true,
  when = nesting.may_use_new_pool,
  draw = function(d)
    local a = options.draw(d)
    a.used = d:chance(0.7) or nil
    return a
  end,
  run = function(t, a, w)
    local pool, done = open(t, w, a), t:counter()
    if a.used and t:has("thread_pool.parallel_for") then
      local visits = t:tally(2 * a.threads)
      calls.loop(t, { on = pool }, 2 * a.threads, visits)
      visits:expect(1, "pool.for.once")
    end
    if a.used and t:has("thread_pool.submit") and calls.offer(t, w, { on = pool }, done) then
      done:wait(1)
    end
    close(t, pool, w)
  end,
}

-- Each combination of options, and the creator's mask, reaches every worker of that pool alone.
operations.tuned_pool = {
  clause = "pool.for.parallel",
  fault_clause = "pool.create.failure",
  weight = 1.5,
  when = function(d)
    return nesting.is_quiet(d) and may_start_threads(d) and not nesting.is_racing(d)
  end,
  draw = function(d)
    local a = options.draw(d, false, 0.45)
    a.cpus = world.draw_mask(d)
    a.failed_start = d.faults
        and not d.mixed
        and d:chance(0.6)
        and d:count(1, math.max(a.threads - 1, 1))
      or nil
    return a
  end,
  run = function(t, a, w)
    world.confine(t, w, a.cpus)
    if a.failed_start then
      t:inject("thread_start", a.failed_start)
    end
    local pool = open(t, w, a)
    calls.meet(t, w, { on = pool })
    close(t, pool, w)
  end,
}

-- Destroy runs a backlog and what that submits. A pool that does not drain may drop it instead.
operations.destroy_busy = {
  clause = "pool.destroy.joins",
  needs = { "thread_pool.submit" },
  weight = 1.5,
  draw = function(d)
    return calls.draw_relay(d, { on = d:take("pool") }, 1)
  end,
  run = function(t, a, w)
    if a.on.drains then
      calls.relay(t, w, a)
    else
      a.on.balance:wait(0)
      for _ = 1, math.min(a.tasks, a.on.intra_op.room) do
        t:try(a.on.handle.submit, a.on.handle, t:burn(a.seconds and 1e-4 or 1e-6))
      end
    end
    close(t, a.on, w)
  end,
}

-- Destroy from the pool's own task is refused, and the pool goes on; or it is deferred.
operations.destroy_from_task = {
  clause = "pool.destroy.self",
  needs = { "thread_pool.many_callers" },
  weight = 0.4,
  when = function(d)
    return nesting.is_quiet(d) and not d.faults
  end,
  draw = function(d)
    return { on = d:take("pool", function(pool)
      return pool.threads > 1 and not pool.managed
    end) }
  end,
  run = function(t, a, w)
    world.settle(t, w)
    local handle, caller = a.on.handle, t:this_thread().id
    local submitted, deferred, returned = t:gate(), t:gate(), t:gate()
    handle:submit(t:steps(function()
      if t:this_thread().id ~= caller and submitted:wait() and t:try(handle.close, handle) then
        deferred:open()
      end
    end, function()
      returned:open()
    end))
    submitted:open()
    returned:wait()
    -- A deferred destroy gives no sign of its end, so its threads are left to the leak check, and
    -- may go wrong during any later step.
    if not deferred:is_open() then
      pools.check_works(t, handle)
      close(t, a.on, w)
    else
      t:charge("pool.destroy.self")
    end
  end,
}

-- A child that is forked at any moment can use the pool, destroy it, make its own, and exit.
operations.fork = {
  clause = "pool.fork",
  -- A sanitizer's own locks do not survive a fork while other threads are busy.
  needs = { "heap_ledger" },
  weight = 0.4,
  when = function(d)
    return nesting.is_outside(d)
      and d.runs == 1
      and not d.faults
      and (d.alone and not d.busy or nesting.has_many_callers(d))
      and (not d.scheduled or d:chance(0.3))
  end,
  draw = function(d)
    return {
      on = d:one("pool"),
      count = d:count(1, 70),
      destroys = d:chance(0.5) or nil,
      beside_newer = d:chance(0.5) or nil,
      creates = d:has("threads_after_fork") and d:chance(0.3) or nil,
    }
  end,
  run = function(t, a, w)
    local newer = a.beside_newer and open(t, w, { threads = 2 })
    t:fork(function()
      pools.use_in_child(t, a.on.handle, a.count)
      if a.destroys then
        t:try(a.on.handle.close, a.on.handle)
      end
      if a.creates then
        local made, own = t:try(t.thread_pool, t, { threads = 2 })
        if made then
          pools.use_in_child(t, own, a.count)
          t:try(own.close, own)
        end
      end
    end)
    if newer then
      close(t, newer, w)
    end
  end,
}

pp.model("programs", {
  needs = { "thread_pool" },
  covers = {
    "pool.submit.once",
    "pool.for.once",
    "pool.for.complete",
    "pool.size.caller",
    "pool.destroy.drains",
    "pool.affinity.applied",
    "pool.denormal.workers",
    "pool.denormal.caller",
  },
  faults = {
    malloc = "pool.failure",
    mmap = "pool.failure",
    thread_start = "pool.create.failure",
    signal = true,
  },
  states = world.states,
  timeout = 10,
  setup = world.setup("pool"),
  objects = { pool = { close = close, clause = "pool.destroy.joins", passes = true, most = 3 } },
  operations = operations,
  settle = { run = world.settle, clause = "pool.submit.wakes" },
  invariant = function(t, w)
    world.keep_time(t, w)
    world.count_threads(t, w, "pool.size.caller")
  end,
})

pp.model("age", {
  needs = { "thread_pool" },
  covers = { "pool.destroy.joins" },
  states = age.states,
  timeout = 10,
  programs = { long = 24, races = 0 },
  setup = age.setup("pool"),
  objects = { pool = { close = close, clause = "pool.destroy.joins", most = 2 } },
  operations = {
    pool = operations.pool,
    many_loops = age.operations.many_loops,
    many_tasks = age.operations.many_tasks,
    many_pools = age.operation({
      clause = "pool.destroy.joins",
      weight = 0.5,
      draw = function(d)
        return { times = age.draw_times(d, age.LIVES) }
      end,
      run = function(t, a, w)
        age.wear(t, w, a.times, 1, function()
          local pool <close> = pools.open_sleepy(t, 2)
          pools.check_works(t, pool)
        end)
      end,
    }),
  },
})

-- A loop whose length does not fit in 31 or 32 bits takes many seconds, so it has a model and a
-- time limit of its own, and is drawn only in the nightly profile.
local LONGEST_SECONDS = 40

pp.model("lengths", {
  needs = { "thread_pool", "thread_pool.parallel_for" },
  states = { "2^31 indexes" },
  timeout = 3 * LONGEST_SECONDS,
  programs = { long = 20, races = 0 },
  setup = {
    draw = function(d)
      return { threads = d:pick({ 2, 3, 1, 4, 7 }) }
    end,
    run = function(t, a)
      return { pool = pools.open_sleepy(t, a.threads), longest = t:counter() }
    end,
  },
  operations = {
    loop = {
      clause = "pool.for.once",
      when = function(d)
        return d.main and d.runs == 1
      end,
      draw = function(d)
        local bits = d.nightly and d:chance(0.004) and d:pick({ 31, 31, 32 })
        return {
          count = bits and (1 << bits) + d:count(0, 1 << 20)
            or d:count(0, 256 * d.fuel, { 65536 }),
        }
      end,
      run = function(t, a, w)
        if a.count >= 1 << 31 then
          local began = t:now()
          w.pool:parallel_for(1 << 22, t:checksum())
          if (t:now() - began) * (a.count >> 22) > LONGEST_SECONDS or w.longest:add() > 1 then
            return
          end
          t:reached("2^31 indexes")
        end
        local sum = t:checksum()
        w.pool:parallel_for(a.count, sum)
        sum:expect(a.count)
      end,
    },
  },
})
