local pp = require("poolproof")
local default_size = require("lib.default_size")
local pools = require("lib.thread_pool")

pp.scenario("a loop runs on at most N threads at once", {
  covers = { "pool.size" },
  tags = { "concurrency" },
  needs = { "thread_pool.parallel_for" },
  matrix = { threads = { 1, 2, 3, 5 } },
  run = function(t, p)
    local pool <close> = pools.open(t, p)
    -- Each index gives up its processor, so that extra threads show on one core too.
    local never = t:gate()
    local running = t:recorder(function() never:wait(0.001) end)
    pool:parallel_for(8 * p.threads, running)
    t:at_most(running:peak(), p.threads, "indexes running at once")
  end,
})

pp.scenario("tasks run on at most N threads at once", {
  covers = { "pool.size" },
  tags = { "concurrency" },
  needs = { "thread_pool.submit" },
  matrix = { threads = { 2, 3 } },
  run = function(t, p)
    local pool <close> = pools.open(t, p)
    local never, done, tasks = t:gate(), t:counter(), pools.room(t, 6 * p.threads)
    local running = t:recorder(function() never:wait(0.001) end)
    for _ = 1, tasks do
      pool:submit(t:steps(running, done))
    end
    done:wait(tasks)
    t:at_most(running:peak(), p.threads, "tasks running at once")
  end,
})

pp.scenario("the caller is one of the threads", {
  covers = { "pool.size.caller" },
  tags = { "concurrency" },
  needs = { "thread_pool.parallel_for" },
  matrix = { threads = { 1, 2, 4 } },
  run = function(t, p)
    local before = t:live("threads")
    local pool <close> = pools.open(t, p)
    local workers = pools.sight_workers(t, pool, p.threads)
    t:equal(#workers, p.threads - 1, "threads other than the caller in a loop of N")
    if not t:has("thread_pool.shared_workers") then
      t:equal(t:live("threads") - before, p.threads - 1, "threads started")
    end
  end,
})

pp.scenario("the default size fits the caller's mask", {
  covers = { "pool.size.default" },
  tags = { "concurrency" },
  matrix = { mask = { "whole", "first", "last" } },
  run = function(t, p)
    local cpus = t:this_thread().cpus
    cpus = ({ whole = cpus, first = { cpus[1] }, last = { cpus[#cpus] } })[p.mask]
    t:start_on_cpus(cpus)
    local before = t:live("threads")
    local pool <close> = t:thread_pool()
    local never = t:gate()
    local running = t:recorder(function() never:wait(0.001) end)
    pools.run(t, pool, 4 * #cpus + 4, running)
    -- That differs only in a soak, which cannot load the backend again.
    local most = math.max(#cpus, #(t:first_cpus() or {}))
    t:at_most(running:peak(), most, "work running at once")
    pools.check_threads_gone(t, before + pools.workers(t, most), "threads")
  end,
})

local QUOTAS = {
  none = { math.huge },
  own = { math.huge, 5, 3 },
  outer = { 3, math.huge, 5 },
  between = { 5, 2.5, math.huge },
}

local function check_quota(t, wanted)
  local machine = t:machine(wanted)
  if not machine.quota then
    t:skip("the backend has already read the real quota")
  end
  default_size.check(t, machine, 0.02)
end

pp.scenario("the default size follows the tightest quota", {
  covers = { "pool.size.default" },
  tags = { "concurrency" },
  matrix = { cgroup = { "v1", "v2" }, tightest = { "none", "own", "outer", "between" } },
  timeout = 5,
  run = function(t, p)
    check_quota(t, { cpus = 7, cgroup = p.cgroup, quota = QUOTAS[p.tightest], period = 50000 })
  end,
})

pp.scenario("the quota is found however its cgroup is mounted", {
  covers = { "pool.size.default" },
  tags = { "concurrency" },
  matrix = { cgroup = { "v1", "v2" }, mount = { "escaped", "moved", "beside another" } },
  timeout = 5,
  run = function(t, p)
    check_quota(t, { cpus = 7, cgroup = p.cgroup, mount = p.mount, quota = { 5, 3 } })
  end,
})

pp.scenario("a pool keeps its size beside a larger one, and after it", {
  covers = { "pool.size" },
  tags = { "concurrency" },
  run = function(t)
    local never = t:gate()
    local function check_width(pool)
      local running = t:recorder(function() never:wait(0.001) end)
      pools.run(t, pool, 12, running)
      t:at_most(running:peak(), 2, "work running at once")
    end
    local older <close> = t:thread_pool({ threads = 2 })
    local larger = t:thread_pool({ threads = 5 })
    pools.run(t, larger, 12, t:counter())
    check_width(older)
    larger:close()
    local newer <close> = t:thread_pool({ threads = 2 })
    check_width(newer)
  end,
})

pp.scenario("nested loops add no threads", {
  covers = { "pool.size" },
  tags = { "concurrency" },
  needs = { "thread_pool.parallel_for", "thread_pool.nested" },
  matrix = { threads = { 1, 3 } },
  run = function(t, p)
    local pool <close> = pools.open(t, p)
    local never = t:gate()
    local running = t:recorder(function() never:wait(0.001) end)
    pool:parallel_for(p.threads + 1, function() pool:parallel_for(4, running) end)
    t:at_most(running:peak(), p.threads, "inner indexes running at once")
  end,
})

pp.scenario("tasks and a loop share the same N threads", {
  covers = { "pool.size" },
  tags = { "concurrency" },
  needs = { "thread_pool.parallel_for", "thread_pool.submit", "thread_pool.caller" },
  run = function(t)
    local pool <close> = t:thread_pool({ threads = 3 })
    local never, done, tasks = t:gate(), t:counter(), pools.room(t, 16)
    local running = t:recorder(function() never:wait(0.002) end)
    for _ = 1, tasks do
      pool:submit(t:steps(running, done))
    end
    done:wait(1)
    pool:parallel_for(6, running)
    if t:has("thread_pool.wait") then
      pool:wait()
    end
    done:wait(tasks)
    t:at_most(running:peak(), 3, "work running at once")
  end,
})
