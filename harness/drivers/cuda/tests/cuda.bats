#!/usr/bin/env bats
load ../../../tests/simulator/simulator

@test "the tap sees calls by dlsym and by cuGetProcAddress" {
    for route in dlsym lookup; do
        run -1 routes cuda system "" --set route=$route --set fault=leak
        says "leaked 1 driver stream"
        run -0 routes cuda system "sweep = { 'driver' }," --set route=$route
        says "6 fault points"
    done
}

@test "host functions run under the scheduler" {
    needs_scheduler
    run -0 routes cuda sim "explore = 100,"
    says "schedules"
}

@test "a real driver's own memory and threads are not the backend's" {
    body "matrix = { api = { 'cuda' } }," <<'EOF'
local event = driver:call("cuEventCreate", 0)
t:equal({ t:live("events"), t:live("threads") }, { 1, 0 })
driver:call("cuEventDestroy", event)
EOF
    LD_LIBRARY_PATH=$BUILD/tests/greedy run -0 poolproof run --driver system --out out case.lua
}

@test "a thread remembers the devices that it was given, and no others" {
    body "matrix = { api = { 'cuda' } }," <<'EOF'
t:spawn(function()
  t:equal(driver:was_current(1), false)
  driver:set_current(1)
  driver:set_current(nil)
  t:equal({ driver:was_current(0), driver:was_current(1) }, { false, true })
end):join()
t:equal(driver:was_current(1), false)
EOF
    run -0 on sim case.lua --strict
}

# orders CODE FIRST SECOND
orders() {
    needs_scheduler
    run "-$1" poolproof check --out out --seed 1 --schedules 20 -- "$BUILD/tests/cuda-orders" "${@:2}"
}

@test "two calls order their threads where one can see what the other did" {
    for calls in "record query" "fill wait" "fill copy" "fill free" "fill host-function" \
        "destroy create"; do
        # shellcheck disable=SC2086 # two words
        orders 0 $calls
    done
}

@test "other calls hide no data race" {
    for calls in "context context" "fill fill" "record create" "query wait" "create destroy"; do
        # shellcheck disable=SC2086 # two words
        orders 1 $calls
        says "data race"
    done
}
