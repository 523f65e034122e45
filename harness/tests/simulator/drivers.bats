#!/usr/bin/env bats
# The simulator and the tap, as a backend meets them.
load simulator

@test "the driver scenarios pass through the tap" {
    run -0 on system "$SOURCE/scenarios/driver"
    says "libze_simulator.so"
    for api in "${APIS[@]}"; do
        [[ $(status_of "api=$api" | sort -u) == pass ]]
    done
}

@test "with no GPU, the system's driver is a set-up error" {
    mkdir broken && touch broken/libcuda.so.1
    run -2 env LD_LIBRARY_PATH=broken ZE_ENABLE_ALT_DRIVERS=absent.so \
        poolproof run --driver system --out out "$SOURCE/scenarios/driver"
    says "no GPU"
    says "absent.so"
}

@test "a leaked stream is found with its maker, and a sweep fires, on either driver" {
    for driver in sim system; do
        for api in "${APIS[@]}"; do
            run -1 routes "$api" "$driver" "" --set fault=leak
            says "leaked 1 driver stream"
            says "routes.c"
            run -0 routes "$api" "$driver" "sweep = { 'driver' },"
            says "fault points"
        done
    done
}

@test "a violation shows the call, the earlier destroy and the scenario's line" {
    for api in "${APIS[@]}"; do
        run -1 routes "$api" sim "" --set fault=twice
        says "has been destroyed"
        says "it died at"
        says "routes.c"
        says "case.lua:4"
    done
}

@test "a backend is not blamed for what the simulator lacks, unless it did without" {
    for api in "${APIS[@]}"; do
        for fault in needs insists; do
            run routes "$api" sim "" --set fault=$fault
            [[ $(status_of case) == inconclusive ]]
            says "which the simulator lacks"
        done
        run -1 routes "$api" sim "" --set fault=tries
        [[ $(status_of case) == fail ]]
    done
}

@test "the simulator's controls skip by name on the system's driver" {
    echo 't:simulator()' | body
    run -2 on system case.lua
    says "needs the capability simulator"
}

@test "no rpath leads to a simulated or tapped driver" {
    find "$BUILD/bin" "$BUILD/lib" -type f \( -perm -u+x -o -name '*.so*' \) \
        -exec readelf -d {} + >dynamic
    run -0 grep -E 'RPATH|RUNPATH' dynamic
    never_says "poolproof/simulator"
    never_says "poolproof/tap"
}

@test "a case that touches no device loads no driver" {
    scenario case.lua <<'EOF'
pp.scenario("plain", { run = function(t)
  local maps = assert(io.open("/proc/self/maps")):read("a")
  t:equal(maps:match("libcuda[^\n]*") or maps:match("libze_simulator[^\n]*"), nil)
end })
EOF
    run -0 on sim case.lua
}
