local pp = require("poolproof")

local CUDA = { api = { "cuda" } }
local BLOCKING, NON_BLOCKING = 0, 1
local TIMED, UNTIMED = 0, 2
local LEGACY_STREAM = 1
local NOT_READY = "CUDA_ERROR_NOT_READY"

local function driver_on_device_0(t)
  local driver = t:driver()
  driver:set_current(0)
  return driver
end

---Polls work that a hold is not ordered before, and returns whether it ended. On hardware a hold is
---a host function, and CUDA may queue any work behind one: so this gives up rather than wait.
---@param t pp.Context
---@param query "cuStreamQuery"|"cuEventQuery"
---@param handle integer
local function ends_beside_a_hold(t, query, handle)
  local never, start = t:gate(), t:now()
  while t:driver():status(query, handle) == NOT_READY do
    if t:now() - start > 1 then
      t:check(not t:has("simulator"), "work must not wait for a hold on another stream")
      t:inconclusive("the driver ran no other stream's work while a host function was waiting")
      return false
    end
    never:wait(1e-3)
  end
  return true
end

pp.scenario("a stream keeps its flags and a clamped priority", {
  covers = { "driver.stream.attributes" },
  tags = { "concurrency" },
  matrix = CUDA,
  sweep = { "driver" },
  run = function(t)
    local driver = driver_on_device_0(t)
    local lowest, highest = driver:priorities()
    t:at_most(highest, lowest)
    local urgent = driver:call("cuStreamCreateWithPriority", NON_BLOCKING, highest - 100)
    local idle = driver:call("cuStreamCreateWithPriority", BLOCKING, lowest + 100)
    t:equal(driver:call("cuStreamGetPriority", urgent), highest)
    t:equal(driver:call("cuStreamGetPriority", idle), lowest)
    t:equal(driver:call("cuStreamGetFlags", urgent), NON_BLOCKING)
    t:equal(driver:call("cuStreamGetFlags", idle), BLOCKING)
    t:not_equal(driver:call("cuStreamGetId", urgent), driver:call("cuStreamGetId", idle))
    driver:call("cuStreamDestroy", urgent)
    driver:call("cuStreamDestroy", idle)
  end,
})

pp.scenario("only a blocking stream waits for the default stream", {
  covers = { "driver.stream.default" },
  tags = { "concurrency" },
  matrix = CUDA,
  run = function(t)
    local driver = driver_on_device_0(t)
    local blocking = driver:call("cuStreamCreateWithPriority", BLOCKING, 0)
    local held, free = driver:stream():native(), driver:stream():native()
    local gate = driver:call("cuEventCreate", UNTIMED)
    local hold <close> = driver:hold(held)
    driver:call("cuEventRecord", gate, held)
    driver:call("cuStreamWaitEvent", LEGACY_STREAM, gate, 0)
    local behind, beside = driver:launch(blocking), driver:launch(free)
    if ends_beside_a_hold(t, "cuStreamQuery", free) then
      t:equal(beside:done(), true, "on the non-blocking stream")
    end
    t:equal(behind:done(), false, "on the blocking stream")
    hold:release()
    driver:synchronize(blocking)
    t:equal(behind:done(), true)
    driver:call("cuEventDestroy", gate)
    driver:call("cuStreamDestroy", blocking)
  end,
})

pp.scenario("a wait is for the record that was current", {
  covers = { "driver.event.record" },
  tags = { "concurrency" },
  matrix = CUDA,
  sweep = { "driver" },
  run = function(t)
    local driver = driver_on_device_0(t)
    local producer, consumer = driver:stream():native(), driver:stream():native()
    local idle = driver:stream():native()
    local event = driver:call("cuEventCreate", UNTIMED)
    t:equal(driver:status("cuEventQuery", event), "CUDA_SUCCESS", "never recorded")
    local hold <close> = driver:hold(producer)
    driver:call("cuEventRecord", event, producer)
    t:equal(driver:status("cuEventQuery", event), NOT_READY)
    driver:call("cuStreamWaitEvent", consumer, event, 0)
    local command = driver:launch(consumer)
    driver:call("cuEventRecord", event, idle)
    ends_beside_a_hold(t, "cuEventQuery", event)
    t:equal(driver:status("cuStreamQuery", consumer), NOT_READY, "after a later record")
    hold:release()
    driver:call("cuStreamSynchronize", consumer)
    t:equal(command:done(), true)
    driver:call("cuEventDestroy", event)
  end,
})

pp.scenario("an event can be waited on across contexts but not recorded", {
  covers = { "driver.event.record" },
  tags = { "concurrency" },
  matrix = CUDA,
  run = function(t)
    local driver = t:driver()
    local stream = driver:stream():native()
    local other = driver:call("cuCtxCreate", 0, 0)
    local event = driver:call("cuEventCreate", UNTIMED)
    t:equal(driver:status("cuEventRecord", event, stream), "CUDA_ERROR_INVALID_HANDLE")
    t:equal(driver:status("cuStreamWaitEvent", stream, event, 0), "CUDA_SUCCESS")
    driver:call("cuCtxDestroy", other)
  end,
})

pp.scenario("elapsed time needs two completed timed records", {
  covers = { "driver.event.timing" },
  tags = { "concurrency" },
  matrix = CUDA,
  run = function(t)
    local driver = driver_on_device_0(t)
    local stream = driver:stream():native()
    local first, last = driver:call("cuEventCreate", TIMED), driver:call("cuEventCreate", TIMED)
    local untimed = driver:call("cuEventCreate", UNTIMED)
    driver:call("cuEventRecord", first, stream)
    driver:call("cuEventRecord", untimed, stream)
    driver:synchronize(stream)
    t:equal(driver:status("cuEventElapsedTime", first, last), "CUDA_ERROR_INVALID_HANDLE")
    t:equal(driver:status("cuEventElapsedTime", first, untimed), "CUDA_ERROR_INVALID_HANDLE")
    local hold <close> = driver:hold(stream)
    driver:call("cuEventRecord", last, stream)
    t:equal(driver:status("cuEventElapsedTime", first, last), NOT_READY)
    hold:release()
    driver:call("cuEventSynchronize", last)
    t:at_least(driver:call("cuEventElapsedTime", first, last), 0)
    for _, event in ipairs({ first, last, untimed }) do
      driver:call("cuEventDestroy", event)
    end
  end,
})

pp.scenario("work outlives its stream and its event", {
  covers = { "driver.destroy.pending" },
  tags = { "teardown" },
  matrix = CUDA,
  sweep = { "driver" },
  explore = 50,
  run = function(t)
    local driver = driver_on_device_0(t)
    local consumer = driver:stream():native()
    local producer = driver:call("cuStreamCreateWithPriority", NON_BLOCKING, 0)
    local event = driver:call("cuEventCreate", UNTIMED)
    local hold <close> = driver:hold(producer)
    local command = driver:launch(producer)
    driver:call("cuEventRecord", event, producer)
    driver:call("cuStreamWaitEvent", consumer, event, 0)
    driver:call("cuEventDestroy", event)
    driver:call("cuStreamDestroy", producer)
    t:equal(command:done(), false)
    hold:release()
    driver:synchronize(consumer)
    t:equal(command:done(), true)
  end,
})
