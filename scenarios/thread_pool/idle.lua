local pp = require("poolproof")
local pools = require("lib.thread_pool")

-- CPU time is all that is measured, and a busy machine only lowers it. The slack is for threads
-- that are on their way to sleep.
local slack = 0.005

local function burst(t, pool, threads)
  for _ = 1, 5 do
    pools.on_every_thread(t, pool, threads, t:counter())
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
    t:at_most(t:idle_cpu(t:size({ quick = 0.1, nightly = 2 })), slack, "CPU seconds while idle")
  end,
})

pp.scenario("a spinning pool settles in its declared time", {
  covers = { "pool.idle" },
  tags = { "concurrency" },
  matrix = { threads = { 2, 4 }, after = { "creation", "burst" } },
  timeout = 60,
  run = function(t, p)
    local declared = t:bound("thread_pool.spin_microseconds")
    local allowed = p.threads * (declared and 2e-6 * declared or 2) + slack
    local pool <close> = t:thread_pool({ threads = p.threads })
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
