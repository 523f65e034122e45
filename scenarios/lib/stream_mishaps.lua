-- The operations of the stream pool's model in which something goes wrong: a bad request, a driver
-- that has no room or refuses calls, and a device that hangs or is reset.
local calls = require("lib.stream_calls")
local draws = require("lib.stream_draws")
local streams = require("lib.stream_pool")

---Once a registry has outlived a reset, the contract only recommends. Otherwise what goes wrong is
---charged to a refusal if there may have been one, even after a reset.
local function charge(t, w)
  t:charge(w.stale:is_open() and "stream.reset.held"
    or w.troubled:is_open() and "stream.failure" or "stream.reset")
end

local function begin_trouble(t, w)
  w.troubled:open()
  charge(t, w)
end

local function lose(t, w, device)
  if w.open:get() > 0 then
    t:reached("a registry outlives a reset")
    w.stale:open()
  end
  charge(t, w)
  w.resets:add(device + 1, w.log:now() - w.resets:get(device + 1))
end

local function reset(t, w, device, user_streams)
  lose(t, w, device)
  w.driver:reset(device)
  for _ = 1, user_streams do
    calls.user_stream(w, device)
  end
end

---Picks from a pool, and checks that what it is given works.
local function use(t, w, registry, request, times)
  local picked = calls.ask(t, w, "pick", registry, request, times)
  calls.work(t, w, registry, picked, "finished")
end

---Draws the arguments of `calls.visit`.
local function draw_visit(d, device)
  local a = draws.registry(d)
  a.request, a.times, a.work = { device = device }, d:count(1, 3), "finished"
  return a
end

---Schedules are too dear for a call that only has to be refused.
local function is_no_race(d)
  return d.faults or not d.scheduled
end

---@type table<string, pp.OperationFields>
local operations = {}

operations.no_such_device = {
  clause = "stream.failure", weight = 0.3, anywhere = true,
  when = is_no_race,
  draw = function(d)
    return { registry = d:one("registry"), beyond = d:count(0, 1 << 30, { 30, 62, 254, 65534 }),
      how = d:pick({ "pick", d:has("stream_pool.lend") and "lend" or nil }),
      current = draws.current(d, 0.5) }
  end,
  run = function(t, a, w)
    local handle, request = a.registry.handle, { place = w.driver:devices() + a.beyond }
    calls.from(t, w, a.current, function()
      t:check(not t:try(handle[a.how], handle, request), "a device that does not exist was served")
    end)
  end,
}

operations.pool_of_none = {
  clause = "stream.failure", needs = { "stream_pool.sized" }, weight = 0.2, anywhere = true,
  when = is_no_race,
  draw = function(d) return { use = d:pick(streams.uses) } end,
  run = function(t, a)
    t:check(not t:try(function()
      local registry <close> = t:stream_registry({ [a.use] = 0 })
      registry:pick({ use = a.use })
    end), "creation or the first pick must fail")
  end,
}

-- While the driver has room for only so many more streams, requests may fail. Afterwards they work.
operations.with_room_for = {
  clause = "stream.failure", needs = { "simulator" }, weight = 0.5,
  when = draws.has_driver,
  draw = function(d)
    return { streams = d:count(0, 5), steps = d:steps({ inline = true, size = 3 }) }
  end,
  run = function(t, a, w)
    begin_trouble(t, w)
    w.limited:set(1)
    w.simulator:set({ max_streams = w.simulator:counts().streams + a.streams })
    if a.steps then
      a.steps()
    end
    calls.lift_limit(w)
  end,
}

-- The driver refuses some of the next streams, to whichever thread asks, and a retry works.
operations.refuse_streams = {
  clause = "stream.failure", needs = { "simulator" }, weight = 0.5,
  when = draws.has_driver,
  draw = function(d) return { after = d:count(0, 4), times = d:count(1, 3) } end,
  run = function(t, a, w)
    begin_trouble(t, w)
    w.refusing:open()
    w.simulator:fail("create_stream", a)
  end,
}

-- Nobody is told of a reset, and the user's new streams may take over the dead ones' handles. New
-- registries work; old ones touch nothing that is dead, and may give errors unless they recover.
operations.reset = {
  clause = "stream.reset", needs = { "simulator" }, weight = 0.7,
  when = draws.has_driver,
  draw = function(d)
    local a = { device = draws.device(d), user_streams = d:chance(0.6) and d:count(1, 3) or 0 }
    a.newcomer = d:chance(0.5) and draw_visit(d, a.device) or nil
    return a
  end,
  run = function(t, a, w)
    reset(t, w, calls.device(w, a.device), a.user_streams)
    if a.newcomer then
      calls.visit(t, w, a.newcomer)
    end
  end,
}

-- The same, between two requests to one pool, whether that is partly filled or full.
operations.reset_in_use = {
  clause = "stream.reset.held", needs = { "simulator" }, weight = 0.5,
  when = draws.has_driver,
  draw = function(d)
    local registry = d:one("registry")
    return { registry = registry, request = d:one("request"), user_streams = d:count(0, 3),
      times = d:count(1, d.fuel // 2, registry._sizes),
      lend = d:has("stream_pool.lend") and d:chance(0.4) or nil }
  end,
  run = function(t, a, w)
    local first = calls.ask(t, w, "pick", a.registry, a.request, a.times)[1]
    reset(t, w, first and first.device or 0, a.user_streams)
    if a.lend then
      calls.give_back(t, calls.lend(t, w, a.registry, a.request, 1), w)
    end
    use(t, w, a.registry, a.request, 2)
  end,
}

-- While a Level Zero device is down any request may be refused. None is given a dead stream, and
-- the streams of the other devices live on.
operations.outage = {
  clause = "stream.reset.held", needs = { "simulator" }, weight = 0.6,
  when = function(d) return draws.has_driver(d) and d.parameters.api == "level-zero" end,
  draw = function(d)
    local registry = d:one("registry")
    return { registry = registry, request = d:one("request"), how = d:pick({ "hung", "resetting" }),
      times = d:count(1, d.fuel // 4, registry._sizes),
      steps = d:steps({ inline = true, confined = true }) }
  end,
  run = function(t, a, w)
    local device = calls.device(w, a.request.device)
    local function use_both(times)
      use(t, w, a.registry, a.request, times)
      use(t, w, a.registry, { device = device + 1 }, times)
    end
    use_both(a.times)
    lose(t, w, device)
    w.limited:add(1)
    w.simulator:stop_device(device, a.how)
    use_both(2)
    if a.steps then
      a.steps()
    end
    reset(t, w, device, 0)
    w.limited:add(-1)
  end,
}

-- The driver refuses one kind of call in a teardown with work pending. A stream that had to be kept
-- goes with the next registry, on whichever threads those come.
operations.close_refused = {
  clause = "stream.teardown", needs = { "simulator", "stream_pool.registry" }, weight = 0.7,
  when = function(d) return draws.has_driver(d) and d.runs == 1 and not (d.nested or d.faults) end,
  draw = function(d)
    return { registry = d:take("registry", draws.is_owner), request = d:one("request"),
      times = d:count(1, 4), call = d:pick({ "synchronize", "launch", "launch", "query" }),
      always = d:chance(0.5) or nil, newcomer = draw_visit(d, 0), racing = d:chance(0.5) or nil }
  end,
  run = function(t, a, w)
    w.simulator:set({ completion = 1000 })
    local picked = calls.ask(t, w, "pick", a.registry, a.request, a.times)
    calls.work(t, w, a.registry, picked, "pending")
    calls.close(t, a.registry, w, a)
    w.simulator:set({ completion = 0 })
    w.simulator:set({ completion = w.completion })
    local _ <close> = a.racing and t:spawn(calls.visit, t, w, a.newcomer)
    calls.visit(t, w, a.newcomer)
  end,
}

return operations
