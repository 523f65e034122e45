-- The operations that ask for an unusual pool: of the default size, or with options that are wrong.
local affinity = require("lib.affinity")
local default_size = require("lib.default_size")
local nesting = require("lib.pool_nesting")
local pools = require("lib.thread_pool")
local world = require("lib.pool_world")

---@type table<string, pp.OperationFields>
local creation = {}

---Runs `action`, which makes and destroys a pool of which the model knows no size.
local function uncounted(t, w, action)
  w.granted:add(1 << 16)
  action()
  w.returned:add(1 << 16)
  world.count_threads(t, w, "pool.destroy.joins")
end

-- The default size follows the machine, the caller's mask and the quota.
creation.default_size = {
  clause = "pool.size.default",
  fault_clause = "pool.create.failure",
  weight = 3,
  when = function(d)
    local machine = d.setup.machine
    local is_wanted = machine and machine.cpus <= 70
      or not machine and not d.scheduled and d:chance(0.1)
    return is_wanted and nesting.is_quiet(d) and d.runs == 1 and not d.mixed
  end,
  draw = function(d)
    return { cpus = world.draw_mask(d) }
  end,
  run = function(t, a, w)
    world.settle(t, w)
    world.confine(t, w, a.cpus)
    uncounted(t, w, function()
      default_size.check(t, w.machine, 3e-4, w.faults)
    end)
  end,
}

local function peak_megabytes()
  local status <close> = assert(io.open("/proc/self/status"))
  return tonumber(status:read("a"):match("VmHWM:%s*(%d+)")) // 1024
end

-- A string near the grammar of affinities is refused unless it fits, and takes little memory.
creation.damaged_affinity = {
  clause = "pool.affinity.syntax",
  when = function(d)
    return nesting.is_quiet(d) and d.runs == 1 and not d.scheduled
  end,
  draw = function(d)
    local a = { workers = d:count(1, 3) }
    for number = 1, d:chance(0.8) and 12 or 1 do
      a[number] = affinity.draw_damaged(d, d:chance(0.1) and d:count(1, 4) or a.workers)
    end
    return a
  end,
  run = function(t, a, w)
    world.settle(t, w)
    local threads = 2 * a.workers - pools.workers(t, a.workers)
    uncounted(t, w, function()
      pools.open_sleepy(t, threads):close()
      for _, pattern in ipairs(a) do
        local text = affinity.spell(pattern, w.letters)
        local before = text:find("%d%d%d%d%d") and peak_megabytes()
        local accepted, pool = t:try(t.thread_pool, t, { threads = threads, affinity = text })
        if accepted then
          t:check(not affinity.is_malformed(text, a.workers), ("'%s' was accepted"):format(text))
          pool:close()
        end
        t:at_most(
          before and peak_megabytes() - before or 0,
          32,
          ("megabytes for '%s'"):format(text)
        )
      end
    end)
  end,
}

local function try_manager(t, w, threads, hooks)
  local manager = t:thread_manager(hooks)
  uncounted(t, w, function()
    local made, pool = t:try(t.thread_pool, t, { threads = threads, manager = manager })
    if not made and hooks.fail_at then
      t:equal(manager:joined(), manager:created(), "threads joined when create failed")
      made, pool = true, t:thread_pool({ threads = threads, manager = manager })
    end
    if made and t:has("thread_pool.parallel_for") then
      local visits = t:tally(8 * threads)
      pool:parallel_for(8 * threads, visits)
      visits:expect(1)
    end
    if made then
      pool:close()
    end
  end)
  t:clause("pool.manager"):equal(manager:joined(), manager:created(), "threads joined")
  return manager:created()
end

-- One hook alone is refused or ignored.
creation.half_manager = {
  clause = "pool.manager",
  weight = 0.2,
  when = function(d)
    return nesting.may_use_new_pool(d) and not nesting.is_racing(d)
  end,
  draw = function(d)
    return { threads = d:count(1, 3), lacks = d:pick({ "create", "join" }) }
  end,
  run = function(t, a, w)
    t:equal(try_manager(t, w, a.threads, { [a.lacks] = false }), 0, "threads from the manager")
  end,
}

-- A null handle is a failed start: create gives an error or a smaller pool, and a retry works.
creation.null_handle = {
  clause = "pool.create.failure",
  needs = { "thread_pool.manager" },
  weight = 0.3,
  when = function(d)
    -- An end would pass, and leave the rest of the program untried.
    return nesting.may_use_new_pool(d) and not d.faults and not d:has("ends_on_no_thread")
  end,
  draw = function(d)
    local threads = d:count(2, d.scheduled and 4 or 6)
    return { threads = threads, fail_at = d:count(1, pools.workers(d, threads)) }
  end,
  run = function(t, a, w)
    try_manager(t, w, a.threads, { fail_at = a.fail_at })
  end,
}

return creation
