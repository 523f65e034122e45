#!/usr/bin/env bats
# What the reference's event pool promises beyond the contract, whose slack is for one queue.
load ../helpers

@test "stalled queues do not slow the reuse of a quiet queue's events" {
    scenario quiet.lua <<'EOF'
local events = require("lib.event_pool")
pp.scenario("quiet", {
  needs = { "event_pool", "simulator" },
  matrix = { api = { "level-zero" }, stalled = { 7, 20, 100 } },
  run = function(t, p)
    local pool, holds, held = t:event_pool(), {}, {}
    events.lag(t, events.UNTIL_AWAITED)
    for number = 1, p.stalled do
      local hold, event = events.stall(t, pool:queue())
      holds[number] = hold
      event:close()
    end
    local quiet, busy = pool:queue(), pool:queue()
    quiet:send({ count = 4000, events = "released" })
    events.lag(t, 0)
    local before = t:live("events")
    for number = 1, 4000 do
      held[number] = busy:launch()
      t:at_most(t:live("events") - before, events.slack(t), "new events")
    end
    for _, hold in ipairs(holds) do
      hold:release()
    end
  end,
})
EOF
    run -0 poolproof run quiet.lua --strict --out out
    says "3 passed"
}
