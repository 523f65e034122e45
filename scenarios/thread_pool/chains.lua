local chain = require("lib.chains")
local pp = require("poolproof")

pp.scenario("chains in a pool of one stay shallow and let another task run", {
  covers = { "pool.submit.chains" },
  tags = { "concurrency" },
  needs = { "thread_pool.many_callers" },
  matrix = { chains = { 1, 3 } },
  run = function(t, p)
    local pool <close> = t:thread_pool({ threads = 1 })
    chain.beside_a_task(t, pool, p.chains)
  end,
})

pp.scenario("a chain that fans out stays shallow", {
  covers = { "pool.submit.chains" },
  tags = { "concurrency" },
  needs = { "thread_pool.many_callers" },
  run = function(t)
    local pool <close> = t:thread_pool({ threads = 1 })
    chain.fanning_out(t, pool, chain.most_leaves(t))
  end,
})

pp.scenario("chains beside a full queue stay shallow and let it empty", {
  covers = { "pool.submit.chains" },
  tags = { "concurrency" },
  needs = { "thread_pool.many_callers" },
  matrix = { chains = { "one", "many" } },
  timeout = 60,
  run = function(t, p)
    local threads = t:has("thread_pool.caller") and 3 or 2
    local pool <close> = t:thread_pool({ threads = threads })
    chain.beside_a_full_queue(t, pool, { threads = threads, many = p.chains == "many" })
  end,
})
