#!/usr/bin/env bats
# The shipped suite catches every mutant.
load ../helpers

@test "no mutant survives" {
    run -0 "$SOURCE/scripts/mutants" --seed 3
    [[ ${lines[-1]} =~ ^([0-9]+)\ caught,\ 0\ survived$ ]]
    ((BASH_REMATCH[1] >= 70))
}

@test "a mechanical mutant of the real reference is built with its twin" {
    mkdir edits
    (cd "$SOURCE" &&
        lua5.4 scripts/lib/mutants/draw.lua write "$OLDPWD/edits" <<<reference/thread_pool/parking.c)
    local name
    name=$(basename -s .mutant "$(grep -l 'in pp_parking_sleep, lock:' edits/*)")
    run -0 "$SOURCE/scripts/mutants" "$name" --seed 3
    scenario case.lua <<<'pp.scenario("case", { run = function(t) t:check(true) end })'
    run -0 poolproof run case.lua --backend "$BUILD/mutants/mechanical/$name.so" --out out
    says "twin $name.instrumented.so"
}
