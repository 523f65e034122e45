#!/usr/bin/env bats
# The shipped suite catches every mutant.
load ../helpers

@test "no mutant survives" {
    run -0 "$SOURCE/scripts/mutants" --seed 3
    [[ ${lines[-1]} =~ ^([0-9]+)\ caught,\ 0\ survived$ ]]
    ((BASH_REMATCH[1] >= 70))
}
