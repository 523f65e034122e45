-- What the event pool's scenarios share.
local events = {}

events.ORDERS = { "in", "out" }
events.KINDS = { "kernel", "fill", "barrier", "wait" }

-- A lag that no scenario reaches: a command ends only when the host waits for it.
events.UNTIL_AWAITED = 1000000

---Returns how many driver events the backend may keep beyond those held or in flight.
---@param t pp.Context
---@return integer
function events.slack(t)
  return t:bound("event_pool.slack") or 256
end

---Returns how many driver events one command in flight may have. To time it, a library may
---also mark when it was queued and when it began.
---@param profiling? boolean
---@return integer
function events.per_command(profiling)
  return profiling and 3 or 1
end

---Returns a number of launches, with none ended, that includes the making of a slab.
---@param t pp.Context
---@return integer
function events.slab_window(t)
  return math.max(300, events.slack(t) + 2)
end

---Returns a number of launches after which any event that is going to be reused has been.
---@param t pp.Context
---@return integer
function events.turnover(t)
  return t:size({ quick = 2 * events.slack(t) + 300, controlled = 3 })
end

---@param t pp.Context
---@return "in"|"out" order out of order, if the backend has it
function events.loosest_order(t)
  return t:has("event_pool.out_of_order") and "out" or "in"
end

---Makes the simulator run `commands` behind the host. Hardware has a lag of its own.
---@param t pp.Context
---@param commands integer
function events.lag(t, commands)
  if t:has("simulator") then
    t:simulator():set({ completion = commands })
  end
end

-- Waits for all that the queue holds, on the driver's side, so that the backend sees no wait.
local function await_unseen(t, queue, order)
  local last <close> = queue:launch({ kind = order == "out" and "barrier" or "kernel" })
  local driver, native = t:driver(), last:native()
  if driver:api() == "cuda" then
    driver:call("cuEventSynchronize", native)
  else
    driver:call("zeEventHostSynchronize", native, -1)
  end
end

---Sends about `count` commands, with at most `lag` in flight beside the newest. Hardware cannot be
---told to keep up, so there the host waits for it after each `lag`, behind the backend's back.
---@param t pp.Context
---@param load { queue: pp.Queue, order: "in"|"out", lag: integer, count: integer }
---@param send fun(count: integer) launches that many, the last of them on `queue`
function events.send_lagging(t, load, send)
  if t:has("simulator") then
    events.lag(t, load.lag)
    send(load.count)
    return
  end
  -- The command that is waited for counts too, so with no lag it is the only one.
  for _ = 1, load.count, load.lag + 1 do
    send(load.lag)
    await_unseen(t, load.queue, load.order)
  end
end

---Resets a device, and does what its API asks of an application before it can be used again.
---@param t pp.Context
---@param device integer
function events.reset(t, device)
  local driver = t:driver()
  driver:reset(device)
  if driver:api() == "level-zero" then
    driver:call("zeDeviceGetStatus", device)
  end
end

---Returns a queue that has run a command, so that it has nothing left to set up.
---@param pool pp.EventPool
---@param options? pp.QueueOptions
---@return pp.Queue
function events.warm_queue(pool, options)
  local queue = pool:queue(options)
  queue:launch():close()
  queue:finish()
  return queue
end

---Launches `count` commands and returns their events.
---@param queue pp.Queue
---@param count integer
---@param command? pp.QueueCommand
---@return pp.Event[]
function events.take(queue, count, command)
  local taken = {}
  for index = 1, count do
    taken[index] = queue:launch(command)
  end
  return taken
end

---Calls `launch`, which gives `count` commands whose events are released, and returns how many
---launches those events surely serve once the commands have ended. A backend may reuse a released
---event at once, and so have far fewer than commands; and it may take a second event for a launch.
---@param t pp.Context
---@param count integer
---@param launch fun()
---@return integer
function events.left_by(t, count, launch)
  local before = t:live("events")
  launch()
  local added = math.max(t:live("events") - before, 0)
  return math.min(added, count) // 2
end

---@param list (pp.Event|pp.Hold)[]
function events.release(list)
  for _, event in ipairs(list) do
    event:close()
  end
end

---Launches a kernel that does not end until the hold is released.
---@param t pp.Context
---@param queue pp.Queue
---@return pp.Hold
---@return pp.Event
function events.stall(t, queue)
  local hold = t:simulator():hold_next()
  return hold, queue:launch()
end

events.STALLS = { "dependents", "chain", "independent" }

---Each launches `count` commands that cannot end, keeps no event, and returns the holds.
---@type table<string, fun(t: pp.Context, queue: pp.Queue, count: integer): pp.Hold[]>
events.stalls = {
  dependents = function(t, queue, count)
    local hold, stalled = events.stall(t, queue)
    queue:send({ count = count - 1, after = { stalled }, events = "released" })
    stalled:close()
    return { hold }
  end,
  chain = function(t, queue, count)
    local hold = t:simulator():hold_next()
    queue:send({ count = count, events = "chained" })
    return { hold }
  end,
  -- No wait list tells the pool that these are stalled.
  independent = function(t, queue, count)
    local holds = {}
    for index = 1, count do
      holds[index] = t:simulator():hold_next()
      if not queue:send({ events = "released" }) then
        t:skip("the backend holds commands back, so they cannot be stalled one by one")
      end
    end
    return holds
  end,
}

---Returns how many kernels the simulated device has run.
---@param t pp.Context
---@return integer
function events.kernels_run(t)
  return t:simulator():counts().kernels_run
end

---Returns how many events and event pools the backend has asked the simulated driver for.
---@param t pp.Context
---@return integer
function events.creations(t)
  return t:simulator():calls("create_event") + t:simulator():calls("create_event_pool")
end

---Launches `count` commands, holds their events until the queue has finished, and releases them.
---@param queue pp.Queue
---@param count integer
function events.step(queue, count)
  local held = events.take(queue, count)
  queue:finish()
  events.release(held)
end

-- The ways to launch and keep no event. "dependent" asks for none, and has a wait list.
events.USES = { "none", "dependent", "released", "chained" }

---Returns a function that launches that many commands, of one kind and one of `events.USES`.
---@param queue pp.Queue
---@param kind "kernel"|"fill"|"barrier"|"wait"
---@param use string
---@return fun(count: integer)
function events.load(queue, kind, use)
  local after = (use == "dependent" or kind == "wait") and { queue:launch() } or nil
  if after then
    -- The simulator counts no CUDA wait as a command, so waits alone would never see it end.
    after[1]:wait()
  end
  local output = use == "dependent" and "none" or use
  return function(count)
    queue:send({ count = count, kind = kind, after = after, events = output })
  end
end

---Checks that the events, which are all held, are backed by different live events of the driver's.
---@param t pp.Context
---@param list pp.Event[]
function events.check_distinct(t, list)
  if not t:has("event_pool.native") then
    return
  end
  local unique, driver, owners = t:clause("event.unique"), t:driver(), {}
  for position, event in ipairs(list) do
    local facts = driver:inspect_event(event:native())
    t:clause("event.pending"):check(facts, "a held event has been destroyed")
    ---@cast facts -nil
    local slot = facts.pool and facts.pool .. ":" .. facts.index or facts.id
    if owners[slot] then
      unique:fail(("held events %d and %d share a driver event"):format(owners[slot], position))
    end
    owners[slot] = position
  end
end

return events
