local pp = require("poolproof")
local pools = require("lib.thread_pool")

-- x86-64 has a switch for results and another for inputs, so look at the bits of both.
local function flushing()
  local smallest_normal = string.unpack("d", string.pack("i8", 1 << 52))
  local denormal = string.unpack("d", string.pack("i8", 1 << 40))
  return {
    results = string.unpack("i8", string.pack("d", smallest_normal / 4)) == 0,
    inputs = denormal * 1e300 == 0,
  }
end

local function check_workers(t, pool, threads, expected)
  local caller, checked = t:this_thread().id, t:counter()
  local function check()
    if t:this_thread().id ~= caller then
      t:equal(flushing(), { results = expected, inputs = expected }, "what a worker flushes")
    end
    checked:add()
  end
  pools.on_every_thread(t, pool, threads, check)
  if t:has("thread_pool.submit") then
    checked:set(0)
    pool:submit(check)
    checked:wait(1)
  end
end

pp.scenario("the option decides for every worker", {
  covers = { "pool.denormal.workers" },
  tags = { "concurrency" },
  matrix = { threads = { 2, 5 }, flush = { true, false } },
  run = function(t, p)
    local pool <close> = t:thread_pool({ threads = p.threads, denormal_as_zero = p.flush })
    check_workers(t, pool, p.threads, p.flush)
    if t:has("thread_pool.nested") then
      pools.on_every_thread(t, pool, p.threads, function() pool:parallel_for(2, t:counter()) end)
    end
    pools.let_sleep(t)
    check_workers(t, pool, p.threads, p.flush)
  end,
})

pp.scenario("the option reaches a manager's threads", {
  covers = { "pool.denormal.workers" },
  tags = { "concurrency" },
  run = function(t)
    local options = { threads = 3, denormal_as_zero = true, manager = t:thread_manager() }
    local pool <close> = t:thread_pool(options)
    check_workers(t, pool, 3, true)
  end,
})

pp.scenario("each pool has its own mode", {
  covers = { "pool.denormal.workers" },
  tags = { "concurrency" },
  matrix = { first = { true, false } },
  run = function(t, p)
    local first <close> = t:thread_pool({ threads = 3, denormal_as_zero = p.first })
    check_workers(t, first, 3, p.first)
    local second <close> = t:thread_pool({ threads = 3, denormal_as_zero = not p.first })
    check_workers(t, second, 3, not p.first)
    check_workers(t, first, 3, p.first)
  end,
})

pp.scenario("no call changes the caller's mode", {
  covers = { "pool.denormal.caller" },
  tags = { "teardown" },
  matrix = { threads = { 1, 3 }, option = { true, false }, caller = { true, false } },
  run = function(t, p)
    t:flush_denormals(p.caller)
    local mode = t:float_mode()
    local function check(call)
      t:equal(t:float_mode(), mode, "the caller's floating-point mode after " .. call)
    end
    local pool = t:thread_pool({ threads = p.threads, denormal_as_zero = p.option })
    check("create")
    for _, count in ipairs({ 0, 1, 2, 100 }) do
      pools.run(t, pool, count, t:counter())
      check("work of size " .. count)
    end
    if t:has("thread_pool.nested") then
      pools.on_every_thread(t, pool, p.threads, function() pool:parallel_for(2, t:counter()) end)
      check("nested loops")
    end
    pools.check_works(t, pool)
    check("a task")
    -- Whoever waits for a backlog may help with it.
    local never = t:gate()
    local function leave_backlog()
      for _ = 1, t:has("thread_pool.submit") and pools.room(t, 8) or 0 do
        pools.offer(t, pool, function() never:wait(1e-3) end)
      end
      never:wait(3e-4)
    end
    if t:has("thread_pool.wait") then
      leave_backlog()
      pool:wait()
      check("wait")
    end
    if t:has("thread_pool.drains") then
      leave_backlog()
    end
    pool:close()
    check("destroy")
  end,
})

pp.scenario("a caller that changes its mode between calls keeps the new one", {
  covers = { "pool.denormal.caller" },
  tags = { "concurrency" },
  matrix = { option = { true, false } },
  run = function(t, p)
    local pool <close> = t:thread_pool({ threads = 2, denormal_as_zero = p.option })
    for _, flush in ipairs({ false, true, false }) do
      t:flush_denormals(flush)
      local mode = t:float_mode()
      pools.check_works(t, pool)
      t:equal(t:float_mode(), mode, "the caller's floating-point mode")
    end
    if t:has("thread_pool.submit") then
      local mode, done = t:float_mode(), t:counter()
      done:wait(pools.overflow(t, pool, done))
      t:equal(t:float_mode(), mode, "the caller's floating-point mode after a full queue")
    end
  end,
})

pp.scenario("callers whose loops overlap each keep their own mode", {
  covers = { "pool.denormal.caller" },
  tags = { "concurrency" },
  needs = { "thread_pool.parallel_for", "thread_pool.denormal", "thread_pool.many_callers" },
  matrix = { first = { true, false } },
  run = function(t, p)
    local pool <close> = t:thread_pool({ threads = 2, denormal_as_zero = true })
    local function call(flush, body)
      t:flush_denormals(flush)
      local mode = t:float_mode()
      pool:parallel_for(2, body)
      t:equal(t:float_mode(), mode, "a caller's floating-point mode")
    end
    local begun, ended = t:counter(), t:gate()
    local other = t:spawn(function()
      begun:wait(1)
      call(not p.first, t:counter())
      ended:open()
    end)
    -- A library may run one loop at a time.
    call(p.first, t:steps(begun, function() ended:wait(0.05) end))
    other:join()
  end,
})
