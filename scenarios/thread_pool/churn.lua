local pp = require("poolproof")
local churn = require("lib.churn")
local pools = require("lib.thread_pool")

pp.scenario("thousands of pools come and go", {
  covers = { "pool.destroy.joins" },
  tags = { "teardown", "leak" },
  timeout = churn.timeout,
  run = function(t)
    churn.run(t, function()
      local pool <close> = pools.open_sleepy(t, 2)
      pools.check_works(t, pool)
    end)
  end,
})
