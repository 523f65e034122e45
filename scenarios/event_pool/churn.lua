local pp = require("poolproof")
local churn = require("lib.churn")

pp.scenario("thousands of pools come and go", {
  covers = { "event.teardown" },
  tags = { "teardown", "leak" },
  timeout = churn.timeout,
  run = function(t)
    churn.run(t, function()
      local pool <close> = t:event_pool()
      local queue <close> = pool:queue()
      local event <close> = queue:launch()
      queue:send({ count = 2, after = { event } })
      queue:finish()
    end)
  end,
})
