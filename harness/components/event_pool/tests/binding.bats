# The event pool's Lua API on the system's driver, and when it is misused.
load ../../../tests/simulator/simulator

@test "reclaiming with no finish is checked on the system's driver too" {
    run -0 on system "$SOURCE/scenarios/event_pool/growth.lua" --strict \
        --filter '*with no finish*kind=kernel*' --filter '*with the lag*' --filter '*across queues*'
    for api in "${APIS[@]}"; do
        [[ $(status_of "api=$api" | sort | uniq -c | xargs) == "18 pass" ]]
    done
}

@test "misuse of the API is an error that says what is wrong" {
    scenario misuse.lua <<'LUA'
local mistakes = {
  function(t) t:event_pool({ device = 1 }) end,
  function(t) t:event_pool():queue({ device = 1 }) end,
  function(t) t:event_pool():queue():send({ events = "relased" }) end,
  function(t) t:event_pool():queue():send({ kind = "wait" }) end,
  function(t) t:event_pool():queue():send({ after = { t:event_pool():queue():launch() } }) end,
  function(t) t:event_pool():queue():launch({ after = { 3 } }) end,
  function(t)
    local queue = t:event_pool():queue()
    local event = queue:launch()
    event:close()
    queue:send({ after = { event } })
  end,
  function(t)
    local queue = t:event_pool():queue()
    queue:launch():since(queue:launch())
  end,
}
for number, mistake in ipairs(mistakes) do
  pp.scenario("mistake " .. number, {
    needs = { "event_pool" }, matrix = { api = { "level-zero" } }, run = mistake,
  })
end
pp.scenario("mistake of needs", { run = function(t) t:event_pool() end })
LUA
    run -1 poolproof run misuse.lua --out out
    [[ $(status_of mistake | sort | uniq -c | xargs) == "9 error" ]]
    says "did you mean 'devices'"
    says "did you mean 'released'"
    says "a wait needs at least one event"
    says "events of this queue's pool and device"
    says "this event is closed"
    says "one profiling queue"
    says "an event pool needs an API"
}

@test "generated programs run on the system's driver, and loads say that they need the simulator" {
    run -0 on system "$SOURCE/scenarios/event_pool/model.lua" --strict \
        --filter '*api=level-zero,style=long*'
    [[ $(status_of programs) == pass && $(status_of loads) == skip ]]
}
