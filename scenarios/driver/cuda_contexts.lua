local pp = require("poolproof")

local CUDA = { api = { "cuda" } }
local NON_BLOCKING = 1

local function is_active(driver, device)
  local _, active = driver:call("cuDevicePrimaryCtxGetState", device)
  return active == 1
end

pp.scenario("current contexts are a stack for each thread", {
  covers = { "driver.context.current" },
  tags = { "concurrency" },
  matrix = CUDA,
  sweep = { "driver" },
  run = function(t)
    local driver = t:driver()
    local primary = driver:call("cuDevicePrimaryCtxRetain", 0)
    t:equal(driver:call("cuCtxGetCurrent"), 0, "after a retain")
    driver:call("cuCtxPushCurrent", primary)
    local own = driver:call("cuCtxCreate", 0, 0)
    t:equal(driver:call("cuCtxGetCurrent"), own, "after a creation")
    local elsewhere = t:spawn(function()
      return driver:call("cuCtxGetCurrent")
    end)
    t:equal(elsewhere:join(), 0, "on another thread")
    driver:call("cuCtxDestroy", own)
    t:equal(driver:call("cuCtxPopCurrent"), primary)
    t:equal(driver:status("cuStreamCreateWithPriority", 0, 0), "CUDA_ERROR_INVALID_CONTEXT")
    driver:call("cuDevicePrimaryCtxRelease", 0)
  end,
})

pp.scenario("the primary context lasts until its last release", {
  covers = { "driver.context.primary" },
  tags = { "teardown" },
  matrix = CUDA,
  run = function(t)
    local driver = t:driver()
    local first = driver:call("cuDevicePrimaryCtxRetain", 0)
    t:equal(driver:call("cuDevicePrimaryCtxRetain", 0), first)
    driver:call("cuDevicePrimaryCtxRelease", 0)
    t:equal(is_active(driver, 0), true)
    driver:call("cuDevicePrimaryCtxRelease", 0)
    t:equal(is_active(driver, 0), false)
  end,
})

pp.scenario("a reset primary context comes back with its old handle", {
  covers = { "driver.reset" },
  tags = { "teardown" },
  matrix = CUDA,
  run = function(t)
    local driver = t:driver()
    local before = driver:call("cuDevicePrimaryCtxRetain", 0)
    driver:call("cuCtxSetCurrent", before)
    local stream = driver:call("cuStreamCreateWithPriority", 0, 0)
    driver:reset(0)
    t:equal(driver:inspect_stream(stream), nil)
    t:equal(is_active(driver, 0), false)
    t:equal(driver:status("cuStreamCreateWithPriority", 0, 0), "CUDA_ERROR_CONTEXT_IS_DESTROYED")
    t:equal(driver:call("cuDevicePrimaryCtxRetain", 0), before)
    driver:call("cuStreamDestroy", driver:call("cuStreamCreateWithPriority", 0, 0))
    driver:call("cuDevicePrimaryCtxRelease", 0)
    driver:call("cuDevicePrimaryCtxRelease", 0)
  end,
})

pp.scenario("a reset leaves other devices alone", {
  covers = { "driver.reset" },
  tags = { "teardown" },
  matrix = CUDA,
  run = function(t)
    local driver = t:driver()
    if driver:devices() < 2 then
      t:skip("needs 2 devices")
    end
    driver:context(0)
    local stream = driver:stream({ device = 1 }):native()
    driver:reset(0)
    local command = driver:launch(stream)
    driver:synchronize(stream)
    t:equal(command:done(), true)
  end,
})

pp.scenario("a reset changes the primary context's id", {
  covers = { "driver.reset.id" },
  tags = { "teardown" },
  matrix = CUDA,
  run = function(t)
    local driver = t:driver()
    local primary = driver:context(0)
    local before = driver:call("cuCtxGetId", primary)
    t:equal(driver:call("cuCtxGetId", driver:context(0)), before, "after another retain")
    driver:reset(0)
    t:equal(is_active(driver, 0), false)
    t:not_equal(driver:call("cuCtxGetId", driver:context(0)), before)
  end,
})

pp.scenario("a green context has non-blocking streams of its own", {
  covers = { "driver.green" },
  tags = { "teardown" },
  matrix = CUDA,
  sweep = { "driver" },
  run = function(t)
    local driver = t:driver()
    local green = driver:green_context(0):native()
    t:equal(driver:status("cuGreenCtxStreamCreate", green, 0, 0), "CUDA_ERROR_INVALID_VALUE")
    local stream = driver:call("cuGreenCtxStreamCreate", green, NON_BLOCKING, 0)
    local facts = assert(driver:inspect_stream(stream))
    t:equal({ facts.green, facts.context, facts.device }, { true, green, 0 })
    t:equal(driver:call("cuStreamGetCtx", stream), driver:call("cuCtxFromGreenCtx", green))
    t:not_equal(driver:call("cuStreamGetCtx", stream), driver:context(0))
    driver:call("cuStreamDestroy", stream)
  end,
})
