# The stream pool's scenarios on a minimal backend, the binding's own checks, and misuse of its API.
load ../../../tests/helpers

# caught FAULT FILE TEXT: that file's scenarios fail, saying so.
caught() {
    run -1 poolproof run "$SOURCE/scenarios/stream_pool/$2.lua" --set "fault=$1" \
        --backend "$BUILD/tests/fixed-streams.so" --no-explore --out out
    says "$3"
}

@test "a pool with no options passes what it offers and skips the rest by name" {
    run -0 poolproof run "$SOURCE/scenarios/stream_pool" --backend "$BUILD/tests/fixed-streams.so" \
        --no-explore --strict --out out
    says ", 0 failed"
    [[ $(status_of api=cuda | sort -u) == skip ]]
    [[ $(status_of "in turn[api=level-zero" | sort -u) == pass ]]
}

@test "a stream that is null, of another device or not the user's own is caught" {
    caught null places "gave out a null stream"
    caught device-0 places "a request for device 1 was given a stream of device 0"
    caught replaces ownership "a user's own stream was replaced"
}

@test "an adapter that gives no pool size is told what to declare" {
    caught no-bounds places "must declare the bound stream_pool.compute_streams"
}

@test "misuse of the API is an error that says what is wrong" {
    scenario misuse.lua <<'LUA'
local mistakes = {
  function(t) t:stream_registry({ computer = 1 }) end,
  function(t) t:stream_registry():pick({ use = "transfers" }) end,
  function(t) t:stream_registry():pick({ place = "hosts" }) end,
  function(t) t:stream_registry():pick({ place = t:counter() }) end,
  function(t) t:stream_registry():lend({ place = t:driver():stream() }) end,
  function(t) t:stream_registry():borrow():copy() end,
  function(t)
    local registry = t:stream_registry()
    local loan = registry:lend()
    registry:close()
    loan:native()
  end,
}
for number, mistake in ipairs(mistakes) do
  pp.scenario("mistake " .. number, {
    needs = { "stream_pool" }, matrix = { api = { "level-zero" } }, run = mistake,
  })
end
LUA
    run -1 poolproof run misuse.lua --out out
    [[ $(status_of mistake | sort | uniq -c | xargs) == "7 error" ]]
    says "did you mean 'compute'"
    says "did you mean 'transfer'"
    says "did you mean 'host'"
    says "'place' must be"
    says "cannot be lent"
    says "cannot be copied"
    says "this stream loan is closed"
}
