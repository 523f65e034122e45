#!/usr/bin/env bats
# Named mutants that need the nightly profile, the programs that are printed, and a night's share.
load ../helpers
load checkout

# add_model CONDITION: the operation `use` checks it, once `prepare` has run.
add_model() {
    mkdir -p suite/cache
    scenario suite/cache/model.lua <<END
pp.model("programs", {
  programs = { long = 20, races = 0 },
  setup = { run = function(t) return { prepared = t:counter() } end },
  operations = {
    prepare = { run = function(_, _, world) world.prepared:add() end },
    use = { run = function(t, _, world) t:check(world.prepared:get() == 0 or $1) end },
  },
})
END
}

@test "a nightly mutant faces only long programs, in that profile, and only when asked for" {
    echo 'profile: nightly' >>"$BATS_FILE_TMPDIR/harness/mutants/cache/sample.mutant"
    add_case cache/a 't:check(true)' 'covers = { "cache.hit" },'
    add_case cache/model 't:check(right or t:size({ quick = true, nightly = false }))' "$GENERATED"
    run -2 mutants
    says "needs the nightly profile"
    run -0 mutants --nightly
    run -0 mutants sample
    faced 'cache/model long'
}

@test "--smallest saves the program, and counts its steps" {
    add_model 'os.getenv("ANSWER") == "9"'
    run -0 mutants --smallest --out out
    [[ ${lines[-1]} == "1 shown by the printed program, 0 not, 0 survived; the median is 2 steps" ]]
    grep -q prepare out/sample.lua
}

@test "--smallest fails if the saved program passes on the mutant, or fails on the reference" {
    # The model can tell when it runs as the saved program, since that file then exists.
    local saved="io.open('$PWD/out/sample.lua')"
    add_model "os.getenv('ANSWER') == '9' or $saved ~= nil"
    run -1 mutants --smallest --out out
    says "2 steps, but it does not fail on the mutant"
    add_model "os.getenv('ANSWER') == '9' and not $saved"
    run -1 mutants --smallest --out out
    says "2 steps, but it does not pass on the reference"
}

@test "the median of an even number is halfway" {
    # shellcheck source=scripts/lib/mutants/smallest.sh
    source "$SOURCE/scripts/lib/mutants/smallest.sh"
    [[ $(printf '%s\n' 30 2 10 3 | median) == 6.5 && $(printf '%s\n' 30 2 10 | median) == 10 ]]
}

@test "a wrong program fails the night, and a mechanical survivor does not" {
    cp -r "$BATS_FILE_TMPDIR"/{scripts,harness} .
    # shellcheck disable=SC2016 # the stand-in expands it
    printf '%s\n' '#!/bin/sh' 'echo "$*" >>calls; [ "$1" != "$FAILING" ]' >scripts/mutants
    FAILING=--mechanical POOLPROOF_BUILD=$BUILD run -0 scripts/nightly --out one --seeds 2 mutants
    diff <(cut -d ' ' -f 1 calls) <(printf '%s\n' --nightly --seed --smallest --mechanical)
    FAILING=--smallest POOLPROOF_BUILD=$BUILD run -1 scripts/nightly --out two --seeds 1 mutants
}
