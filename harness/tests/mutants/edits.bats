#!/usr/bin/env bats
# How a mutant's edits are applied, and which clauses have mutants.
load ../helpers

# apply LINE...: runs a mutant that makes these edits to a small file.
apply() {
    mkdir -p source mutants/any
    printf '%s\n' 'int table[2];' 'f("\\");' '' 'g();' 'g();' 'h();' >source/code.c
    printf '%s\n' 'fault: None.' 'clause: none' '' '--- code.c' "$@" >mutants/any/sample.mutant
    run cmake -DMUTANTS="$PWD/mutants" -DSOURCE="$PWD/source" -DOUTPUT="$PWD/copies" \
        -P "$SOURCE/harness/mutants/ApplyEdits.cmake"
}

@test "edits change a copy, and leave the original alone" {
    # shellcheck disable=SC2016 # it must reach the copy as it is
    local line='table[0] = "${x} \1 @y@"; ['
    apply '-int table[2];' "+$line" '@@' ' f("\\");' '' '-g();' '@@' ' h();' '+i();'
    ((status == 0))
    diff copies/sample/code.c <(printf '%s\n' "$line" 'f("\\");' '' 'g();' 'h();' 'i();')
    [[ $(head -n 1 source/code.c) == 'int table[2];' ]]
}

@test "an edit that fits no whole line fails" {
    apply '-table[2];'
    ((status != 0))
    says "sample, in code.c: an edit no longer applies"
}

@test "an edit that fits two places fails" {
    apply '-g();'
    ((status != 0))
    says "applies in more than one place"
}

@test "an edit that changes nothing, or has a line with no mark, fails" {
    apply ' h();'
    ((status != 0))
    says "changes nothing"
    apply 'h();' '+i();'
    ((status != 0))
    says "no mark begins the line"
}

@test "every mutant names a clause, and each of the reference's clauses has a mutant" {
    diff <(poolproof list --clauses | cut -f 1 | grep -v '^driver\.' | sort) \
        <(sed -n 's/^clause: //p' "$SOURCE"/harness/mutants/*/*.mutant | sort -u)
}

@test "the script refuses an unknown mutant and a bad seed" {
    run -2 "$SOURCE/scripts/mutants" 'cache-*'
    says "there is no mutant named cache-*"
    run -2 "$SOURCE/scripts/mutants" --seed
    says "--seed takes a whole number"
}
