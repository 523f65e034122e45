-- The operations of the stream pool's model in which something goes wrong: a bad request, a driver
-- that has no room, and a device reset.
local calls = require("lib.stream_calls")
local draws = require("lib.stream_draws")
local streams = require("lib.stream_pool")

---Once a registry has outlived a reset, the contract only recommends.
local function charge(t, w, clause)
  t:charge(w.stale:is_open() and "stream.reset.held" or clause)
end

local function reset(t, w, device, user_streams)
  if w.open:get() > 0 then
    t:reached("a registry outlives a reset")
    w.stale:open()
  end
  charge(t, w, "stream.reset")
  w.driver:reset(device)
  w.resets:add(device + 1, w.log:now() - w.resets:get(device + 1))
  for _ = 1, user_streams do
    calls.user_stream(w, device)
  end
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
    charge(t, w, "stream.failure")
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
    charge(t, w, "stream.failure")
    w.refusing:open()
    w.simulator:fail("create_stream", a)
  end,
}

-- Nobody is told of a reset, and the user's new streams may take over the dead ones' handles. New
-- registries work; old ones work or give an error, and touch nothing that is dead.
operations.reset = {
  clause = "stream.reset", needs = { "simulator" }, weight = 0.7,
  when = draws.has_driver,
  draw = function(d) return { device = draws.device(d), user_streams = d:count(0, 3) } end,
  run = function(t, a, w) reset(t, w, calls.device(w, a.device), a.user_streams) end,
}

-- The same, between two requests to one pool, whether that is partly filled or full.
operations.reset_in_use = {
  clause = "stream.reset.held", needs = { "simulator" }, weight = 0.5,
  when = draws.has_driver,
  draw = function(d)
    local registry = d:one("registry")
    return { registry = registry, request = d:one("request"), user_streams = d:count(0, 3),
      times = d:count(1, d.fuel // 2, registry._sizes) }
  end,
  run = function(t, a, w)
    local first = calls.ask(t, w, "pick", a.registry, a.request, a.times)[1]
    reset(t, w, first and first.device or 0, a.user_streams)
    calls.work(t, w, a.registry, (calls.ask(t, w, "pick", a.registry, a.request, 2)), "finished")
  end,
}

return operations
