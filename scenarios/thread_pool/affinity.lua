local pp = require("poolproof")
local pools = require("lib.thread_pool")

-- The affinity string counts processors from 1, and the system from 0.
local function id(cpu)
  return tostring(cpu + 1)
end

-- Groups of this thread's own CPUs, as the string writes them and as the system reports them.
local function usable_groups(t)
  local cpus = t:this_thread().cpus
  local first, last = cpus[1], cpus[#cpus]
  local groups = {
    { text = id(last), cpus = { last } },
    { text = id(first), cpus = { first } },
    { text = id(last) .. "-" .. id(last), cpus = { last } },
  }
  if first ~= last then
    groups[#groups + 1] = { text = id(last) .. "," .. id(first), cpus = { first, last } }
  end
  if cpus[2] == first + 1 then
    groups[#groups + 1] = { text = id(first) .. "-" .. id(first + 1), cpus = { first, first + 1 } }
  end
  return groups
end

local function check_pinned(t, groups, manager)
  local texts, expected, actual = {}, {}, {}
  for number, group in ipairs(groups) do
    texts[number], expected[number] = group.text, table.concat(group.cpus, ",")
  end
  local affinity, own = table.concat(texts, ";"), t:this_thread().cpus
  local threads = t:has("thread_pool.caller") and #groups + 1 or #groups
  local pool <close> = t:thread_pool({ threads = threads, affinity = affinity, manager = manager })
  for number, worker in ipairs(pools.sight_workers(t, pool, threads)) do
    actual[number] = table.concat(worker.cpus, ",")
  end
  table.sort(expected)
  table.sort(actual)
  t:equal(actual, expected, "the workers' CPUs for '" .. affinity .. "'")
  t:equal(t:this_thread().cpus, own, "the caller's CPUs")
end

local function check_refused(t, workers, affinity)
  local threads = t:has("thread_pool.caller") and workers + 1 or workers
  local accepted = t:try(t.thread_pool, t, { threads = threads, affinity = affinity })
  t:check(not accepted, ("'%s' was accepted for %d workers"):format(affinity:sub(1, 40), workers))
end

pp.scenario("each worker's mask is exactly its group", {
  covers = { "pool.affinity.applied" },
  tags = { "concurrency" },
  run = function(t)
    local groups = usable_groups(t)
    for _, group in ipairs(groups) do
      check_pinned(t, { group })
    end
    check_pinned(t, groups)
    check_pinned(t, { groups[#groups], groups[2], groups[1] })
  end,
})

pp.scenario("a group replaces the inherited mask", {
  covers = { "pool.affinity.applied" },
  tags = { "concurrency" },
  run = function(t)
    local groups = usable_groups(t)
    t:set_cpus(groups[2].cpus)
    check_pinned(t, { groups[1], groups[2] })
    if t:has("thread_pool.manager") then
      check_pinned(t, { groups[2], groups[1] }, t:thread_manager())
    end
  end,
})

pp.scenario("by default workers stay inside the inherited mask", {
  covers = { "pool.affinity.applied" },
  tags = { "concurrency" },
  matrix = { cpu = { "first", "last" } },
  run = function(t, p)
    local cpus = t:this_thread().cpus
    local mask = { cpus[p.cpu == "first" and 1 or #cpus] }
    t:set_cpus(mask)
    local pool <close> = t:thread_pool({ threads = 4 })
    for _, worker in ipairs(pools.sight_workers(t, pool, 4)) do
      t:equal(worker.cpus, mask, "a worker's CPUs")
    end
    t:equal(t:this_thread().cpus, mask, "the caller's CPUs")
  end,
})

for _, fault in ipairs({ "malloc", "thread_start" }) do
  local failures = fault == "malloc" and "allocations" or "starts"
  pp.scenario("a pinned pool survives failed " .. failures, {
    covers = { "pool.create.failure" },
    tags = { "teardown", "leak" },
    needs = { "thread_pool.affinity" },
    sweep = { fault, fault == "malloc" and "mmap" or nil },
    run = function(t)
      local group, own = usable_groups(t)[1].text, t:this_thread().cpus
      local threads = t:has("thread_pool.caller") and 3 or 2
      local pool <close> = t:thread_pool({ threads = threads, affinity = group .. ";" .. group })
      pools.check_works(t, pool)
      t:equal(t:this_thread().cpus, own, "the caller's CPUs")
    end,
  })
end

pp.scenario("a malformed group is refused", {
  covers = { "pool.affinity.syntax" },
  tags = { "leak" },
  run = function(t)
    local good = usable_groups(t)[2].text
    -- N stands for a processor that exists, so that only the syntax is wrong.
    local malformed = {
      "0", "0-N", "N,0", "-N", "N-", "N-0", "2-1", "N-N-N", "N-N,N", "N,N-N", "x", "Nx", "0xN",
      "N.0", "+N", " N", "N ", "N, N", "N N", ",", "N,", ",N", "N,,N", "N--N", "N- N", "N-+N",
    }
    for _, pattern in ipairs(malformed) do
      local group = pattern:gsub("N", good)
      check_refused(t, 1, group)
      check_refused(t, 2, good .. ";" .. group)
    end
    check_pinned(t, { usable_groups(t)[2] })
  end,
})

pp.scenario("there must be a group for each worker", {
  covers = { "pool.affinity.syntax" },
  tags = { "leak" },
  run = function(t)
    local good = usable_groups(t)[2].text
    check_refused(t, 2, good)
    check_refused(t, 2, good .. ";")
    check_refused(t, 2, ";" .. good)
    check_refused(t, 1, good .. ";" .. good)
    check_refused(t, 3, good .. ";;" .. good)
    check_refused(t, 2, (good .. ";"):rep(100000) .. good)
  end,
})

pp.scenario("a number that would wrap round is refused", {
  covers = { "pool.affinity.syntax" },
  tags = { "leak" },
  run = function(t)
    local cpu = t:this_thread().cpus[1]
    local wrapped = tostring((1 << 32) + cpu + 1)
    for _, pattern in ipairs({ "W", "N,W", "N-W", "W-N" }) do
      check_refused(t, 1, (pattern:gsub("%u", { W = wrapped, N = id(cpu) })))
    end
    check_refused(t, 1, "18446744073709551617")
    check_refused(t, 1, ("9"):rep(1000))
  end,
})

pp.scenario("a vast range costs little memory", {
  covers = { "pool.affinity.syntax" },
  tags = { "leak" },
  run = function(t)
    local function peak_megabytes()
      local status <close> = assert(io.open("/proc/self/status"))
      return tonumber(status:read("a"):match("VmHWM:%s*(%d+)")) // 1024
    end
    -- First whatever the library loads for any affinity.
    check_pinned(t, { usable_groups(t)[2] })
    local before = peak_megabytes()
    local threads = t:has("thread_pool.caller") and 2 or 1
    t:try(t.thread_pool, t, { threads = threads, affinity = "1-30000000" })
    t:at_most(peak_megabytes() - before, 32, "megabytes taken")
  end,
})

pp.scenario("a pool's masks owe nothing to earlier pools", {
  covers = { "pool.affinity.applied" },
  tags = { "concurrency" },
  run = function(t)
    if t:has("thread_pool.shared_workers") then
      t:skip("workers that belong to the process inherit a mask only once")
    end
    local groups = usable_groups(t)
    local earlier <close> = t:thread_pool({ threads = 2 })
    pools.check_works(t, earlier)
    for number = 1, 2 do
      local mask = groups[number].cpus
      check_pinned(t, { groups[3 - number] })
      t:set_cpus(mask)
      local pool <close> = t:thread_pool({ threads = 3 })
      for _, worker in ipairs(pools.sight_workers(t, pool, 3)) do
        t:equal(worker.cpus, mask, "a worker's CPUs")
      end
    end
  end,
})

pp.scenario("a group that the cpuset does not allow is refused", {
  covers = { "pool.affinity.denied" },
  tags = { "teardown", "leak" },
  needs = { "other_cpus" },
  matrix = { outside = { "wholly", "partly" } },
  run = function(t, p)
    if t:machine({ cpus = 6, cpuset = 4 }).cpuset ~= 4 then
      t:skip("the backend has already read the real CPUs")
    end
    local denied = p.outside == "wholly" and "5" or "4-5"
    for _, pattern in ipairs({ "D;1;2", "1;D;2", "1;2;D" }) do
      check_refused(t, 3, (pattern:gsub("D", denied)))
    end
    check_pinned(t, { { text = "3-4", cpus = { 2, 3 } } })
  end,
})
