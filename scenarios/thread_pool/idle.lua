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

---Checks that the pool stops using CPU within its spinning time after `use`.
local function check_settles(t, threads, use)
  local declared = t:bound("thread_pool.spin_microseconds")
  local spin = threads == 2 and t:has("thread_pool.spin") and "on" or nil
  -- The declared time is the default's, so a library that then does not spin has declared none.
  if spin and declared == 0 then
    declared = nil
  end
  local allowed = threads * (declared and 2e-6 * declared or 2) + pools.idle_slack
  local pool <close> = pools.open(t, { threads = threads, spin = spin })
  if use then
    use(t, pool, threads)
  end
  local total = 0
  repeat
    local used = t:idle_cpu(0.05)
    total = total + used
    t:at_most(total, allowed, "CPU seconds while idle")
  until used < 0.0005
end

pp.scenario("a spinning pool settles in its declared time", {
  covers = { "pool.idle" },
  tags = { "concurrency" },
  matrix = { threads = { 2, 4 }, after = { "creation", "burst" } },
  timeout = 60,
  run = function(t, p) check_settles(t, p.threads, p.after == "burst" and burst or nil) end,
})

-- Wake-ups that were not needed may pile up, each to cost another spin.
pp.scenario("a spinning pool settles no later for having been busy", {
  covers = { "pool.idle" },
  tags = { "concurrency" },
  timeout = 60,
  run = function(t)
    check_settles(t, 2, function(_, pool, threads)
      for _ in pools.rounds(t, { quick = 200, nightly = 20000 }) do
        pools.on_every_thread(t, pool, threads, t:counter())
      end
    end)
  end,
})
