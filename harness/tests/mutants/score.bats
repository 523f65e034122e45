#!/usr/bin/env bats
# The shipped suite catches the mutants.
load ../helpers

# `scripts/nightly` runs all of them.
@test "no mutant of a sample survives" {
    local all names=()
    mapfile -t all < <(grep -L '^profile: nightly' "$SOURCE"/harness/mutants/*/*.mutant | LC_ALL=C sort)
    for ((index = 0; index < ${#all[@]}; index += 8)); do
        names+=("$(basename "${all[index]}" .mutant)")
    done
    run -0 "$SOURCE/scripts/mutants" --seed 3 "${names[@]}"
    [[ ${lines[-1]} =~ ^([0-9]+)\ caught,\ 0\ survived$ ]]
    ((BASH_REMATCH[1] >= 25))
}

@test "a weaker order in the real reference is caught, though its plain code is the same" {
    mkdir edits
    (cd "$SOURCE" &&
        lua5.4 scripts/lib/mutants/draw.lua write "$OLDPWD/edits" <<<reference/thread_pool/waiting.c)
    run -0 "$SOURCE/scripts/mutants" --seed 3 \
        "$(basename -s .mutant "$(grep -l 'in pp_latch_finish, order:' edits/*)")"
}

@test "a mechanical mutant of the real reference is built with its twin" {
    mkdir edits
    (cd "$SOURCE" &&
        lua5.4 scripts/lib/mutants/draw.lua write "$OLDPWD/edits" <<<reference/thread_pool/waiting.c)
    local name
    name=$(basename -s .mutant "$(grep -l 'in pp_idlers_wake, flip:' edits/*)")
    run -0 "$SOURCE/scripts/mutants" "$name" --seed 3
    scenario case.lua <<<'pp.scenario("case", { run = function(t) t:check(true) end })'
    run -0 poolproof run case.lua --backend "$BUILD/mutants/mechanical/$name.so" --out out
    says "twin $name.instrumented.so"
}
