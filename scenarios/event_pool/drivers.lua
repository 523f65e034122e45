-- Queues on other hardware, in another context, and on a driver that refuses to answer a question.
local events = require("lib.event_pool")
local hardware = require("lib.hardware")
local pp = require("poolproof")
local refusals = require("lib.refusals")

pp.scenario("a queue runs kernels in turn on other Level Zero hardware", {
  covers = { "event.order" },
  needs = { "simulator" },
  tags = { "concurrency" },
  matrix = hardware.MATRIX,
  run = function(t, p)
    local queue = hardware.open(t, p.hardware, function()
      return events.warm_queue(t:event_pool())
    end)
    local before = events.kernels_run(t)
    local hold <close> = events.stall(t, queue)
    queue:send()
    local last = queue:launch()
    t:check(not last:complete(), "a command overtook a stalled one")
    t:equal(events.kernels_run(t) - before, 0, "kernels run out of turn")
    hold:release()
    queue:finish()
    t:equal(events.kernels_run(t) - before, 3, "kernels run")
  end,
})

pp.scenario("a failed question does not end a finish early", {
  covers = { "event.failure", "event.finish" },
  needs = { "simulator" },
  tags = { "leak" },
  run = function(t)
    events.lag(t, events.UNTIL_AWAITED)
    local queue = t:event_pool():queue()
    refusals.sweep(t, function(attempt)
      local _ <close> = queue:launch()
      attempt(queue.finish, queue)
      t:equal(t:simulator():counts().pending, 0, "commands pending after finish")
    end)
  end,
})

pp.scenario("a failed question gives no wrong time", {
  covers = { "event.fresh" },
  needs = { "simulator", "event_pool.profiling" },
  tags = { "leak" },
  run = function(t)
    local simulator, queue = t:simulator(), t:event_pool():queue({ profiling = true })
    local ticks, tick = 1000, simulator:hardware().tick
    refusals.sweep(t, function(attempt)
      local first <close> = queue:launch()
      queue:finish()
      -- A time that is left over from the round before must not pass.
      ticks = ticks + 1000
      simulator:advance(ticks)
      local second <close> = queue:launch()
      queue:finish()
      t:near(attempt(second.since, second, first), ticks * tick, 100 * tick, "nanoseconds")
    end)
  end,
})

pp.scenario("no call changes the caller's context", {
  covers = { "event.caller" },
  needs = { "simulator" },
  tags = { "teardown" },
  matrix = { api = { "cuda" }, current = { "the pool's", "another" } },
  run = function(t, p)
    local driver, profiling = t:driver(), t:has("event_pool.profiling")
    driver:set_current(p.current == "another" and 1 or 0)
    local before = { driver:current() }
    refusals.sweep(t, function(attempt)
      local function call(name, action, ...)
        local result = attempt(action, ...)
        t:equal({ driver:current() }, before, "the device and context after " .. name)
        return result
      end
      local pool = call("making a pool", t.event_pool, t)
      local queue = call("making a queue", pool.queue, pool, { profiling = profiling })
      local first = call("a launch", queue.launch, queue)
      local kind = t:has("event_pool.fill") and "fill" or "kernel"
      local second = call("a launch", queue.launch, queue, { kind = kind, after = { first } })
      call("a query", second.complete, second)
      call("a wait", second.wait, second)
      call("a finish", queue.finish, queue)
      if profiling then
        call("asking the time", second.since, second, first)
      end
      -- No question is refused here, since a teardown that cannot ask has clauses of its own.
      for _, object in ipairs({ first, second, queue, pool }) do
        object:close()
        t:equal({ driver:current() }, before, "the device and context after a release")
      end
    end)
    driver:set_current(nil)
  end,
})
