local pp = require("poolproof")

local LEVEL_ZERO = { api = { "level-zero" } }
local HOST_VISIBLE = 1
local NONE, FOREVER, MILLISECOND = 0, -1, 1000000
local SIGNALLED, NOT_READY = "ZE_RESULT_SUCCESS", "ZE_RESULT_NOT_READY"

---Calls `body` with a pool and two of its events, and destroys what is there afterwards.
---@param driver pp.Driver
---@param body fun(events: integer[], pool: integer)
local function with_events(driver, body)
  local pool = driver:call("zeEventPoolCreate", driver:context(0), HOST_VISIBLE, 2)
  local events = { driver:call("zeEventCreate", pool, 0), driver:call("zeEventCreate", pool, 1) }
  body(events, pool)
  for _, event in ipairs(events) do
    driver:call("zeEventDestroy", event)
  end
  driver:call("zeEventPoolDestroy", pool)
end

pp.scenario("an event stays signalled until it is reset", {
  covers = { "driver.event.state" },
  tags = { "concurrency" },
  matrix = LEVEL_ZERO,
  sweep = { "driver" },
  run = function(t)
    local driver = t:driver()
    with_events(driver, function(events)
      local event = events[1]
      t:equal(driver:status("zeEventQueryStatus", event), NOT_READY)
      t:equal(driver:status("zeEventHostSynchronize", event, MILLISECOND), NOT_READY)
      driver:call("zeEventHostSignal", event)
      driver:call("zeEventHostSignal", event)
      driver:call("zeEventHostSynchronize", event, FOREVER)
      t:equal(driver:status("zeEventQueryStatus", event), SIGNALLED, "after a wait")
      t:equal(driver:status("zeEventQueryStatus", events[2]), NOT_READY, "its neighbour")
      driver:call("zeEventHostReset", event)
      t:equal(driver:status("zeEventHostSynchronize", event, 0), NOT_READY)
    end)
  end,
})

pp.scenario("a new event at a used index is unsignalled", {
  covers = { "driver.event.state" },
  tags = { "concurrency" },
  matrix = LEVEL_ZERO,
  run = function(t)
    local driver = t:driver()
    with_events(driver, function(events, pool)
      driver:call("zeEventHostSignal", events[2])
      driver:call("zeEventDestroy", events[2])
      events[2] = driver:call("zeEventCreate", pool, 1)
      t:equal(driver:status("zeEventQueryStatus", events[2]), NOT_READY)
      local facts = assert(driver:inspect_event(events[2]))
      t:equal({ facts.pool, facts.index, facts.host_visible }, { pool, 1, true })
    end)
  end,
})

pp.scenario("a command waits for an event from another list", {
  covers = { "driver.event.wait" },
  tags = { "concurrency" },
  matrix = LEVEL_ZERO,
  sweep = { "driver" },
  explore = 50,
  run = function(t)
    local driver = t:driver()
    local producer, consumer = driver:stream():native(), driver:stream():native()
    with_events(driver, function(events)
      local hold <close> = driver:hold(producer)
      driver:call("zeCommandListAppendSignalEvent", producer, events[1])
      driver:call("zeCommandListAppendBarrier", consumer, events[2], events[1])
      t:equal(driver:status("zeEventHostSynchronize", events[2], MILLISECOND), NOT_READY)
      hold:release()
      driver:call("zeEventHostSynchronize", events[2], FOREVER)
      t:equal(driver:status("zeEventQueryStatus", events[1]), SIGNALLED)
    end)
  end,
})

pp.scenario("a barrier follows all earlier commands", {
  covers = { "driver.barrier" },
  tags = { "concurrency" },
  matrix = LEVEL_ZERO,
  sweep = { "driver" },
  explore = 50,
  run = function(t)
    local driver = t:driver()
    local list = driver:stream():native()
    with_events(driver, function(events)
      local commands = { driver:launch(list), driver:launch(list), driver:launch(list) }
      driver:call("zeCommandListAppendBarrier", list, events[1], NONE)
      driver:call("zeEventHostSynchronize", events[1], FOREVER)
      for _, command in ipairs(commands) do
        t:equal(command:done(), true)
      end
    end)
  end,
})
