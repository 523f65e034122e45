local pp = require("poolproof")
local pools = require("lib.thread_pool")

local function burst(t, pool, threads)
  for _ = 1, 5 do
    pools.on_every_thread(t, pool, threads, t:counter())
  end
  -- The unusual paths, where a count of outstanding work is most often left too high.
  for count = 0, 1 do
    pools.run(t, pool, count, t:counter())
  end
  if t:has("thread_pool.submit") then
    local done = t:counter()
    done:wait(pools.overflow(t, pool, done))
  end
  pools.check_works(t, pool)
end

pp.scenario("with spinning off an idle pool uses no CPU", {
  covers = { "pool.idle" },
  tags = { "concurrency" },
  matrix = { threads = { 2, 4 } },
  run = function(t, p)
    local pool <close> = t:thread_pool({ threads = p.threads, spin = false })
    burst(t, pool, p.threads)
    pools.check_idle(t)
  end,
})

pp.scenario("a spinning pool settles in its declared time", {
  covers = { "pool.idle" },
  tags = { "concurrency" },
  matrix = { threads = { 2, 4 }, after = { "creation", "burst" } },
  timeout = 60,
  run = function(t, p)
    local declared = t:bound("thread_pool.spin_microseconds")
    local spin = p.threads == 2 and t:has("thread_pool.spin") and "on" or nil
    -- The declared time is the default's, so a library that then does not spin has declared none.
    if spin and declared == 0 then
      declared = nil
    end
    local allowed = p.threads * (declared and 2e-6 * declared or 2) + pools.idle_slack
    local pool <close> = pools.open(t, { threads = p.threads, spin = spin })
    if p.after == "burst" then
      burst(t, pool, p.threads)
    end
    local total = 0
    repeat
      local used = t:idle_cpu(0.05)
      total = total + used
      t:at_most(total, allowed, "CPU seconds while idle")
    until used < 0.0005
  end,
})
