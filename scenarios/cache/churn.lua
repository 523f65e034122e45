local pp = require("poolproof")
local churn = require("lib.churn")
local caches = require("lib.cache")

pp.scenario("thousands of caches come and go", {
  covers = { "cache.teardown" },
  tags = { "teardown", "leak" },
  matrix = { scope = caches.scopes },
  timeout = churn.timeout,
  run = function(t, p)
    local layer = t:convolution()
    churn.run(t, function()
      local cache <close> = t:cache({ scope = p.scope })
      caches.use(cache, "weights", layer)
      caches.use(cache, "weights", layer)
      caches.use(cache, "table", layer)
    end)
  end,
})
