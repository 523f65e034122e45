-- Somebody is capturing a CUDA stream of their own into a graph.
local capture = require("lib.capture")
local events = require("lib.event_pool")
local pp = require("poolproof")

pp.scenario("launches, queries and releases leave a capture intact", {
  covers = { "event.capture" },
  tags = { "concurrency" },
  matrix = capture.MATRIX,
  run = function(t, p)
    local queue = events.warm_queue(t:event_pool(), { order = events.loosest_order(t) })
    events.lag(t, 8)
    local early, count = events.take(queue, 16), events.turnover(t)
    local steps = {
      function()
        for index = 1, #early, 2 do
          early[index]:complete()
          early[index + 1]:close()
        end
      end,
    }
    for _, use in ipairs({ "none", "released", "chained" }) do
      steps[#steps + 1] = function()
        queue:send({ count = count, events = use })
      end
    end
    capture.expect_intact(t, p, steps)
  end,
})

pp.scenario("reclaiming at the driver's limit leaves a capture intact", {
  covers = { "event.capture" },
  needs = { "simulator" },
  tags = { "concurrency" },
  matrix = capture.MATRIX,
  run = function(t, p)
    t:simulator():set({ completion = events.UNTIL_AWAITED, max_events = 64 })
    local queue = events.warm_queue(t:event_pool())
    -- With every event in flight, a launch may fail at any time.
    local function overrun()
      t:try(queue.send, queue, { count = 200, events = "released" })
    end
    capture.expect_intact(t, p, { overrun })
  end,
})

pp.scenario("waits, queues and pools leave a capture intact", {
  covers = { "event.capture.waits" },
  tags = { "teardown" },
  matrix = capture.MATRIX,
  run = function(t, p)
    local pool = t:event_pool()
    local queue = events.warm_queue(pool)
    events.lag(t, events.UNTIL_AWAITED)
    capture.expect_intact(t, p, {
      function()
        queue:launch():wait()
      end,
      function()
        queue:send()
        queue:finish()
      end,
      function()
        local another <close> = pool:queue()
        another:send()
      end,
      function()
        t:event_pool():close()
      end,
    })
  end,
})
