local pp = require("poolproof")
local churn = require("lib.churn")
local streams = require("lib.stream_pool")

pp.scenario("thousands of registries come and go", {
  covers = { "stream.teardown" },
  tags = { "teardown", "leak" },
  timeout = churn.timeout,
  run = function(t)
    churn.run(t, function()
      local registry <close> = streams.registry(t, 2)
      streams.expect_working(t, { registry:pick(), registry:pick({ use = "transfer" }) })
      if t:has("stream_pool.lend") then
        registry:lend():close()
      end
    end)
  end,
})
