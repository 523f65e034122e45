#!/usr/bin/env bats
# How scripts/mutants builds and judges mechanical mutants.
load ../helpers
load checkout

# name_of TEXT: the edit whose description holds it.
name_of() {
    mkdir -p all
    (cd "$BATS_FILE_TMPDIR" && printf '%s\n' reference/cache/* |
        lua5.4 scripts/lib/mutants/draw.lua write "$BATS_TEST_TMPDIR/all")
    basename -s .mutant "$(grep -lF -- "$1" all/*)"
}

wrong_answer() {
    name_of 'drop: `n *= 3'
}

@test "a draw replaces what is no mutant, edits headers too, and leaves its survivors" {
    add_case cache/answer 't:check(right)'
    run -1 mutants --mechanical 4 --out out
    says "of 8 edits with seed 1: 4 are mutants"
    says "reference/cache/clamp.h:2, in clamp, flip: >= for < in \`n < 9\`"
    [[ ${lines[-1]} == "3 caught, 1 survived, 0 set aside: 75.0% of 4" ]]
    [[ $(sed -n 's/^-\([^-]\)/\1/p' out/*.mutant) == 'calls++;' ]]
}

@test "what does not compile, or compiles to the same code, is no mutant" {
    add_case cache/answer 't:check(right)'
    run -2 mutants "$(name_of 'drop: `return clamp')" "$(name_of 'bound:')" "$(wrong_answer)"
    [[ ${lines[-1]} == *"does not compile, or leaves"*-bound-* && ${lines[-1]} == *-drop-* ]]
    never_says "$(wrong_answer)"
    run -2 mutants --mechanical 8
    says "fewer than 8 mutants"
}

@test "a survivor faces every case that can reach it, likeliest first; a catch ends that" {
    for file in cache/a session/a thread_pool/a; do add_case $file 't:check(true)'; done
    for file in cache/model session/model; do add_case $file 't:check(true)' "$GENERATED"; done
    run -1 mutants "$(wrong_answer)"
    says "cases passed: 6"
    faced 'cache/model long' 'cache/model races' 'cache/a written' 'session/model '{races,long} \
        'session/a written'
    rm faced
    run -1 mutants "$(wrong_answer)" --tag generated
    faced 'cache/model long' 'cache/model races' 'session/model '{races,long}
    rm faced
    add_case cache/model 't:check(right)' "$GENERATED"
    run -0 mutants "$(wrong_answer)"
    faced 'cache/model long'
}

@test "a case that fails on the reference catches nothing, and hides no other" {
    add_case cache/a 't:check(false)'
    add_case cache/b 't:check(true)'
    run -1 mutants "$(wrong_answer)"
    [[ $output == *SURVIVED*"not passed by the reference either: 1"* ]]
    add_case cache/b 't:check(right)'
    run -0 mutants "$(wrong_answer)"
    says "FAIL cache/b/case"
}

@test "a mutant that only breaks a case is not judged, and counts against the suite" {
    add_case cache/a 't:check(right or t:no_such_method())'
    add_case cache/b 't:check(true)'
    run -1 mutants "$(wrong_answer)"
    [[ ${lines[-1]} == "0 caught, 0 survived, 0 set aside, 1 could not be judged: 0.0% of 1" ]]
}

@test "only a case's own limit gives a catch by timeout" {
    add_case cache/a 'if not right then os.execute("exec sleep 1.7") end t:check(true)'
    run -1 mutants "$(wrong_answer)"
    says SURVIVED
    add_case cache/a 'if not right then os.execute("exec sleep 100") end t:check(true)' 'timeout = 2,'
    run -0 mutants "$(wrong_answer)"
    says "TIMEOUT cache/a/case"
}

@test "a hang is not waited for if a later case catches the mutant" {
    add_case cache/model 'if not right and p.style == "long" then os.execute("exec sleep 100") end t:check(right)' \
        "$GENERATED"
    run -0 mutants "$(wrong_answer)"
    says "FAIL cache/model/case[style=races]"
}

@test "a survivor is set aside by a line with a reason, and a caught one is not" {
    local list=$BATS_FILE_TMPDIR/harness/mutants/set-aside.txt harmless
    harmless=$(name_of 'drop: `calls++')
    add_case cache/answer 't:check(right)'
    printf '%s\n' "$harmless Nothing reads it." "$(wrong_answer) A mistake." 'gone Old.' >"$list"
    run -0 mutants "$harmless" "$(wrong_answer)"
    says "Nothing reads it."
    says "so it should not be set aside"
    says "names gone, which is no edit"
    [[ ${lines[-1]} == "1 caught, 0 survived, 1 set aside: 100.0% of 1" ]]
    echo "$harmless" >"$list"
    run -2 mutants "$harmless"
    says "gives no reason for $harmless"
}

@test "each folder of scenarios that uses a component is said to reach it" {
    # shellcheck source=scripts/lib/mutants/reach.sh
    source "$SOURCE/scripts/lib/mutants/reach.sh"
    local -A makers=([thread_pool]='thread_pool|session|environment' [session]='session|environment'
        [cache]=cache [stream_pool]=stream_registry [event_pool]=event_pool
        [device]='stream_registry|event_pool')
    for part in "${!makers[@]}"; do
        for user in $(cd "$SOURCE/scenarios" && grep -rlE "\bt:(${makers[$part]})\(" --exclude-dir=lib); do
            [[ " $(reach_of "reference/$part/any.c") " == *" ${user%%/*} "* ]] ||
                { echo "$user reaches reference/$part" && false; }
        done
    done
}
