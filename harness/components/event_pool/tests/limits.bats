# The reference's headline figures, and its calls under the loader's validation.
load ../../../tests/simulator/simulator

# million SETTINGS: a million launches that keep no event, on each API and order.
million() {
    scenario million.lua <<LUA
local events = require("lib.event_pool")
pp.scenario("a million launches", {
  needs = { "event_pool", "simulator" },
  matrix = { order = events.ORDERS },
  timeout = 200,
  run = function(t, p)
    t:simulator():set($1)
    local send = events.load(t:event_pool():queue({ order = p.order }), "kernel", "$2")
    send(t:has("heap_ledger") and 1000000 or 50000)
    t:at_most(t:bound("event_pool.slack"), 256)
    t:at_most(t:peak("events"), 8 + t:bound("event_pool.slack"))
    t:at_most(t:peak("event_pools"), 4)
  end,
})
LUA
    run -0 poolproof run million.lua --strict --out out
    [[ $(status_of api=level-zero) == $'pass\npass' ]]
}

@test "a million launches with no output event stay within the slack and 4 driver pools" {
    million '{ completion = 8 }' none
}

@test "so do a million that each need an internal event, with room for only 64" {
    million '{ completion = 8, max_events = 64 }' dependent
}

@test "the reference is clean under the loader's parameter validation" {
    export ZE_ENABLE_VALIDATION_LAYER=1 ZE_ENABLE_PARAMETER_VALIDATION=1
    scenario layer.lua <<'LUA'
pp.scenario("the layer is loaded", {
  needs = { "event_pool" },
  matrix = { api = { "level-zero" } },
  run = function(t)
    t:event_pool()
    local maps <close> = assert(io.open("/proc/self/maps"))
    t:check(maps:read("a"):find("libze_validation_layer", 1, true))
  end,
})
LUA
    run -0 poolproof run layer.lua --out out
    run -0 poolproof run "$SOURCE"/scenarios/event_pool/{order,reuse,teardown}.lua \
        --filter '*api=level-zero*' --no-explore --strict --out out
    says ", 0 failed, 0 skipped"
    run -0 poolproof run "$SOURCE"/scenarios/stream_pool/{kinds,teardown}.lua \
        --filter '*api=level-zero*' --no-explore --strict --out out
}
