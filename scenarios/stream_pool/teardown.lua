-- The simulator fails a case that destroys a stream twice, after its context, or on Level Zero with
-- work pending; the leak check fails one that leaves a stream behind.
local pp = require("poolproof")
local streams = require("lib.stream_pool")

---Returns streams from full pools, a partly filled one, another priority, and a returned loan.
local function of_every_kind(t, registry)
  local all = streams.lap(registry)
  local last = t:driver():devices() - 1
  table.insert(all, registry:pick({ place = last }))
  table.insert(all, registry:pick({ place = last, use = "transfer" }))
  if t:has("stream_pool.priority") then
    table.insert(all, registry:pick({ priority = select(2, t:driver():priorities()) }))
  end
  local loan = t:has("stream_pool.lend") and registry:lend() or nil
  if loan then
    table.insert(all, loan:native())
  end
  return all
end

pp.scenario("a registry that was never used leaves nothing", {
  covers = { "stream.teardown" },
  tags = { "teardown", "leak" },
  run = function(t)
    local before = t:live("streams")
    t:stream_registry():close()
    if t:has("stream_pool.registry") then
      t:equal(t:live("streams"), before, "live streams")
    end
  end,
})

pp.scenario("a registry's streams go with it", {
  covers = { "stream.teardown" },
  needs = { "stream_pool.registry" },
  tags = { "teardown", "leak" },
  matrix = { closer = { "same thread", "another thread" } },
  run = function(t, p)
    local registry = streams.registry(t, 3)
    local all = of_every_kind(t, registry)
    if p.closer == "same thread" then
      registry:close()
    else
      t:spawn(function() registry:close() end):join()
    end
    for _, stream in ipairs(all) do
      t:equal(t:driver():inspect_stream(stream), nil, "a stream after its registry")
    end
  end,
})

pp.scenario("destroy waits for the work on every stream", {
  covers = { "stream.teardown" },
  needs = { "stream_pool.drains", "stream_pool.registry" },
  tags = { "teardown" },
  run = function(t)
    if t:has("simulator") then
      t:simulator():set({ completion = 1000 })
    end
    local registry = streams.registry(t, 3)
    local commands = {}
    for index, stream in ipairs(of_every_kind(t, registry)) do
      commands[index] = t:driver():launch(stream)
    end
    registry:close()
    for _, command in ipairs(commands) do
      t:check(command:done(), "a command must have run when destroy returns")
    end
  end,
})

pp.scenario("work that is held up during destroy still completes", {
  covers = { "stream.teardown" },
  tags = { "concurrency", "teardown" },
  matrix = { stream = { "first", "last" } },
  explore = 20,
  run = function(t, p)
    local driver = t:driver()
    if t:has("simulator") then
      t:simulator():set({ completion = "immediate" })
    end
    local registry = streams.registry(t, 2)
    local picked = streams.lap(registry)
    local stream = picked[p.stream == "first" and 1 or #picked]
    local hold <close> = driver:hold(stream)
    local command, closed = driver:launch(stream), t:gate()
    local closer = t:spawn(function()
      registry:close()
      if t:has("stream_pool.drains") and t:has("stream_pool.registry") then
        t:check(command:done(), "the command must have run when destroy returns")
      end
      closed:open()
    end)
    -- CUDA lets a stream be destroyed with work pending, so destroy may return first or wait.
    closed:wait(0.02)
    hold:release()
    closer:join()
    if t:has("simulator") then
      t:check(command:done(), "the command must run")
    end
  end,
})

pp.scenario("teardown after the driver has shut down is quiet", {
  covers = { "stream.late" },
  needs = { "simulator" },
  tags = { "teardown" },
  matrix = { work = { "none", "pending" } },
  run = function(t, p)
    local registry = streams.registry(t, 2)
    local all = of_every_kind(t, registry)
    if p.work == "pending" then
      t:simulator():set({ completion = 1000 })
      t:driver():launch(all[1])
    end
    t:simulator():shut_down()
    local closed, problem = t:try(registry.close, registry)
    t:check(closed, problem and problem.message)
  end,
})

pp.scenario("a green context's streams go with the registry, not with the context", {
  covers = { "stream.teardown" },
  needs = { "stream_pool.registry", "stream_pool.green" },
  tags = { "teardown", "leak" },
  matrix = { api = { "cuda" } },
  run = function(t)
    local green <close> = t:driver():green_context(0)
    local before = t:live("streams")
    local registry = streams.registry(t, 2)
    for _, use in ipairs(streams.uses) do
      streams.lap(registry, { place = green, use = use })
    end
    registry:close()
    t:equal(t:live("streams"), before, "live streams")
  end,
})

pp.scenario("destroy waits for the work on a green context's streams", {
  covers = { "stream.teardown" },
  needs = { "stream_pool.drains", "stream_pool.registry", "stream_pool.green" },
  tags = { "teardown" },
  matrix = { api = { "cuda" } },
  run = function(t)
    if t:has("simulator") then
      t:simulator():set({ completion = 1000 })
    end
    local green <close> = t:driver():green_context(0)
    local registry, commands = streams.registry(t, 2), {}
    for index, stream in ipairs(streams.lap(registry, { place = green })) do
      commands[index] = t:driver():launch(stream)
    end
    registry:close()
    for _, command in ipairs(commands) do
      t:check(command:done(), "a command must have run when destroy returns")
    end
  end,
})

-- Launches a command that stays pending on each stream, and on a loan that is then returned.
local function with_work_pending(t, registry)
  t:simulator():set({ completion = 1000 })
  local all = { registry:pick(), registry:pick(), registry:pick({ use = "transfer" }) }
  local commands = {}
  local loan <close> = t:has("stream_pool.lend") and registry:lend() or nil
  all[#all + 1] = loan and loan:native()
  for index, stream in ipairs(all) do
    commands[index] = t:driver():launch(stream)
  end
  return commands
end

local function expect_done(t, commands, text)
  for _, command in ipairs(commands) do
    t:check(command:done(), text)
  end
end

pp.scenario("any call may fail in a teardown with work pending", {
  covers = { "stream.teardown", "stream.failure" },
  needs = { "simulator" },
  tags = { "teardown", "leak" },
  sweep = { "driver" },
  run = function(t)
    local registry = streams.registry(t, 2, 1)
    local commands = with_work_pending(t, registry)
    registry:close()
    t:simulator():set({ completion = 0 })
    expect_done(t, commands, "a command must run")
  end,
})

pp.scenario("the driver refuses calls in a teardown with work pending", {
  covers = { "stream.teardown" },
  needs = { "simulator", "stream_pool.registry" },
  tags = { "teardown", "leak" },
  matrix = {
    call = { "launch", "synchronize", "query", "destroy", "other" },
    times = { "once", "always" },
  },
  run = function(t, p)
    local simulator, before = t:simulator(), t:live("streams")
    local registry = streams.registry(t, 2, 1)
    local commands = with_work_pending(t, registry)
    local always = p.times == "always"
    simulator:fail(p.call,
      { times = always and math.maxinteger or 1, at_once = always and p.call == "synchronize" })
    local closed = t:try(registry.close, registry)
    simulator:fail(p.call, { times = 0 })
    if not closed then
      registry:close()
    end
    if not always and t:has("stream_pool.drains") then
      expect_done(t, commands, "a command must have run when destroy returns")
    end
    simulator:set({ completion = 0 })
    expect_done(t, commands, "a command must run")
    -- A library that had to keep a stream gets a chance to destroy it.
    local successor = streams.registry(t, 1)
    successor:pick()
    successor:close()
    if p.call ~= "destroy" then
      t:equal(t:live("streams"), before, "live streams")
    end
  end,
})

pp.scenario("destroy outlasts slow work after one refused wait", {
  covers = { "stream.teardown" },
  needs = { "simulator", "stream_pool.drains", "stream_pool.registry" },
  tags = { "concurrency", "teardown" },
  explore = 1,
  run = function(t)
    local driver, simulator = t:driver(), t:simulator()
    simulator:set({ completion = "immediate" })
    local registry = streams.registry(t, 1)
    local stream = registry:pick()
    local hold <close> = driver:hold(stream)
    local command, closed = driver:launch(stream), t:gate()
    simulator:fail("synchronize", { at_once = true })
    local closer = t:spawn(function()
      if t:try(registry.close, registry) then
        t:check(command:done(), "the command must have run when destroy returns")
      end
      closed:open()
    end)
    -- A schedule's time is virtual, so there a library that polls has time to lose patience.
    closed:wait(t:size({ quick = 1, controlled = 50 }) / 1000)
    hold:release()
    closer:join()
    simulator:fail("synchronize", { times = 0 })
  end,
})

pp.scenario("threads race for the streams that a teardown had to keep", {
  covers = { "stream.teardown" },
  needs = { "simulator", "stream_pool.registry" },
  tags = { "concurrency", "teardown", "leak" },
  matrix = { api = { "level-zero" } },
  explore = 30,
  run = function(t)
    local simulator, before = t:simulator(), t:live("streams")
    local one, two = streams.registry(t, 2, 1), streams.registry(t, 1, 1)
    with_work_pending(t, one)
    with_work_pending(t, two)
    simulator:fail("launch", { times = math.maxinteger })
    local closer = t:spawn(function() t:try(two.close, two) end)
    t:try(one.close, one)
    closer:join()
    simulator:fail("launch", { times = 0 })
    one:close()
    two:close()
    local function succeed()
      local successor <close> = t:stream_registry()
      successor:pick()
    end
    -- The first finds their work still pending.
    succeed()
    simulator:set({ completion = 0 })
    local other = t:spawn(succeed)
    succeed()
    other:join()
    t:equal(t:live("streams"), before, "live streams")
  end,
})
