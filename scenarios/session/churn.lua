local pp = require("poolproof")
local churn = require("lib.churn")
local sessions = require("lib.session")

pp.scenario("thousands of sessions come and go", {
  covers = { "session.lifetime" },
  tags = { "teardown", "leak" },
  timeout = churn.timeout,
  run = function(t)
    churn.run(t, function()
      local environment <close> = sessions.environment(t, 1)
      local shared <close> = environment:session()
      local apart <close> = sessions.add(t, environment, "own", 2)
      shared:parallel_for(2, t:counter())
      sessions.check_works(t, apart)
    end)
  end,
})
