local pp = require("poolproof")

pp.scenario("a stream belongs to its device and context", {
  covers = { "driver.stream.place" },
  tags = { "concurrency" },
  run = function(t)
    local driver = t:driver()
    for device = 0, driver:devices() - 1 do
      local stream = driver:stream({ device = device })
      local native = stream:native()
      t:equal(driver:inspect_stream(native).device, device)
      t:equal(driver:inspect_stream(native).context, driver:context(device))
      if driver:api() == "cuda" then
        t:equal(driver:call("cuStreamGetCtx", native), driver:context(device))
      end
      stream:close()
      t:equal(driver:inspect_stream(native), nil)
    end
  end,
})

pp.scenario("held work runs only after its release", {
  covers = { "driver.stream.order" },
  tags = { "concurrency" },
  explore = 50,
  run = function(t)
    local driver = t:driver()
    local stream = driver:stream():native()
    local hold <close> = driver:hold(stream)
    local command = driver:launch(stream)
    local waiter = t:spawn(function()
      driver:synchronize(stream)
      return command:done()
    end)
    t:equal(command:done(), false, "before the release")
    hold:release()
    t:equal(waiter:join(), true, "after the wait")
  end,
})
