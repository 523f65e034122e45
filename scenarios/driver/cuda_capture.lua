local capture = require("lib.capture")
local pp = require("poolproof")

local CUDA = { api = { "cuda" } }
local LEGACY_STREAM, NON_BLOCKING, RELAXED = 1, 1, 2
local NONE, ACTIVE, INVALIDATED = 0, 1, 2
local SUCCESS = "CUDA_SUCCESS"

local function driver_on_device_0(t)
  local driver = t:driver()
  driver:set_current(0)
  return driver
end

pp.scenario("captured work runs when its graph is launched", {
  covers = { "driver.capture" },
  tags = { "concurrency" },
  matrix = CUDA,
  run = function(t)
    local driver = driver_on_device_0(t)
    local side = driver:stream():native()
    local under_way <close> = driver:capture()
    local origin = under_way:stream()
    local first, second = driver:launch(origin), capture.fork_and_join(t, origin, side)
    t:equal(driver:call("cuStreamIsCapturing", side), ACTIVE)
    t:equal(under_way:finish(), 2, "nodes")
    t:equal(driver:call("cuStreamIsCapturing", side), NONE)
    driver:call("cuCtxSynchronize")
    t:equal({ first:done(), second:done() }, { false, false })
    under_way:launch()
    driver:synchronize(origin)
    t:equal({ first:done(), second:done() }, { true, true })
  end,
})

pp.scenario("a capture ends where it began, with all its work joined", {
  covers = { "driver.capture" },
  tags = { "concurrency" },
  matrix = CUDA,
  run = function(t)
    local driver = driver_on_device_0(t)
    local origin, side = driver:stream():native(), driver:stream():native()
    local event = driver:call("cuEventCreate", 0)
    local function fork()
      driver:call("cuStreamBeginCapture", origin, RELAXED)
      driver:call("cuEventRecord", event, origin)
      driver:call("cuStreamWaitEvent", side, event, 0)
      driver:launch(side)
    end
    fork()
    t:equal(driver:status("cuStreamEndCapture", origin), "CUDA_ERROR_STREAM_CAPTURE_UNJOINED")
    fork()
    t:equal(driver:status("cuStreamEndCapture", side), "CUDA_ERROR_STREAM_CAPTURE_UNMATCHED")
    t:not_equal(driver:status("cuStreamEndCapture", origin), SUCCESS)
    driver:call("cuEventDestroy", event)
  end,
})

-- Each is given the stream that is being captured, an event and a non-blocking stream.
local conflicts = {
  ["a query of the stream"] = function(driver, captured)
    return driver:status("cuStreamQuery", captured)
  end,
  ["a query of a captured event"] = function(driver, captured, event)
    driver:call("cuEventRecord", event, captured)
    return driver:status("cuEventQuery", event)
  end,
  ["a wait for the context"] = function(driver)
    return driver:status("cuCtxSynchronize")
  end,
  ["a wait for outside work"] = function(driver, captured, event, outside)
    driver:launch(outside)
    driver:call("cuEventRecord", event, outside)
    return driver:status("cuStreamWaitEvent", captured, event, 0)
  end,
  ["a use of the legacy stream"] = function(driver, _, event)
    return driver:status("cuEventRecord", event, LEGACY_STREAM)
  end,
}

pp.scenario("some calls break even a relaxed capture", {
  covers = { "driver.capture.conflicts" },
  tags = { "concurrency" },
  matrix = CUDA,
  run = function(t)
    local driver = driver_on_device_0(t)
    local outside = driver:stream():native()
    for name, conflict in pairs(conflicts) do
      local event = driver:call("cuEventCreate", 0)
      local under_way <close> = driver:capture({ mode = "relaxed" })
      t:not_equal(conflict(driver, under_way:stream(), event, outside), SUCCESS, name)
      t:equal(driver:call("cuStreamIsCapturing", under_way:stream()), INVALIDATED, name)
      driver:call("cuEventDestroy", event)
    end
  end,
})

local function is_forbidden(p, own_mode)
  if own_mode == "relaxed" then
    return false
  elseif p.thread == "same" then
    return p.mode ~= "relaxed"
  end
  return own_mode == "global" and p.mode == "global"
end

pp.scenario("the modes decide which calls break a capture", {
  covers = { "driver.capture.modes" },
  tags = { "concurrency" },
  matrix = capture.MATRIX,
  run = function(t, p)
    local driver = driver_on_device_0(t)
    local idle, event = driver:stream():native(), driver:call("cuEventCreate", 0)
    driver:call("cuEventRecord", event, idle)
    driver:synchronize(idle)
    local unsafe = {
      cuEventQuery = { event },
      cuEventSynchronize = { event },
      cuStreamQuery = { idle },
      cuStreamSynchronize = { idle },
      cuMemAlloc = { 64 },
    }
    for _, own_mode in ipairs(capture.MODES) do
      for name, arguments in pairs(unsafe) do
        local under_way <close> = driver:capture({ mode = p.mode })
        local captured = under_way:stream()
        local worked = capture.on(t, p.thread, function()
          driver:set_current(0)
          local old = driver:capture_mode(own_mode)
          driver:call("cuStreamDestroy", driver:call("cuStreamCreateWithPriority", NON_BLOCKING, 0))
          driver:call("cuEventDestroy", driver:call("cuEventCreate", 0))
          t:equal(driver:call("cuStreamIsCapturing", captured), ACTIVE, "after creating")
          local succeeded, memory = t:try(driver.call, driver, name, table.unpack(arguments))
          if succeeded and memory then
            driver:call("cuMemFree", memory)
          end
          driver:capture_mode(old)
          return succeeded
        end)
        local expected = is_forbidden(p, own_mode) and { false, INVALIDATED } or { true, ACTIVE }
        local status = driver:call("cuStreamIsCapturing", captured)
        t:equal({ worked, status }, expected, name .. " on a thread in the mode " .. own_mode)
      end
    end
    driver:call("cuEventDestroy", event)
  end,
})

pp.scenario("memory is allocated and freed in stream order", {
  covers = { "driver.memory.ordered" },
  tags = { "concurrency" },
  matrix = CUDA,
  run = function(t)
    local driver = driver_on_device_0(t)
    local stream = driver:stream():native()
    -- A pool's first allocation may wait for the device.
    local first = driver:call("cuMemAllocAsync", 64, stream)
    local hold <close> = driver:hold(stream)
    local memory = driver:call("cuMemAllocAsync", 64, stream)
    driver:call("cuMemsetD8Async", memory, 1, 64, stream)
    driver:call("cuMemFreeAsync", memory, stream)
    driver:call("cuMemFreeAsync", first, stream)
    t:equal(driver:status("cuStreamQuery", stream), "CUDA_ERROR_NOT_READY")
    hold:release()
    driver:call("cuStreamSynchronize", stream)
  end,
})
