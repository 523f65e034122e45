# What the scheduler's tests share.
# shellcheck disable=SC2034,SC2154 # the tests read these variables, and bats sets others
load ../helpers

PLAIN=$BUILD/tests/specimens
INSTRUMENTED=$BUILD/tests/specimens-instrumented
WEAK=$BUILD/tests/weak-specimens

# explore_group PROGRAM GROUP VARIANT SCHEDULES EXIT_CODE [OPTION]: explores each specimen of the group.
explore_group() {
    local name names
    names=$("$1" --list "$2")
    [ -n "$names" ]
    for name in $names; do
        echo "$name"
        run "-$5" poolproof explore --seed 1 --schedules "$4" "${@:6}" -- "$1" "$name" "$3"
        never_says "did not fail a second time"
    done
}

# The token that the last `run` printed.
token() {
    sed -n 's/^replay: //p' <<<"$output"
}

# replay_many COUNT: finds a failure that needs clocks, spins and atomics to line up, and replays it.
replay_many() {
    local program=("$INSTRUMENTED" wake_up_lost_after_spinning buggy) found
    run -1 poolproof explore -- "${program[@]}"
    found=$(token)
    for _ in $(seq "$1"); do
        run -1 poolproof explore --replay "$found" -- "${program[@]}"
        says "waits for a semaphore"
        never_says "diverged"
    done
}

# weak_bugs_are_found PROGRAM GROUP...
weak_bugs_are_found() {
    local group name sign
    for group in "${@:2}"; do
        sign="data race"
        [[ $group != assertion && $group != deadlock ]] || sign="made a stale read"
        for name in $("$1" --list "$group"); do
            echo "$name"
            run -1 poolproof explore --seed 1 --schedules 1000 -- "$1" "$name" buggy
            says "$sign"
            never_says "did not fail a second time"
        done
    done
    [ -n "$name" ]
}

# weak_bugs_replay PROGRAM COUNT NAME...: each replay must print what the first report did.
weak_bugs_replay() {
    local name first
    for name in "${@:3}"; do
        run -1 poolproof explore --schedules 10000 -- "$1" "$name" buggy
        first=$(sed '/^replay: /q' <<<"$output")
        for _ in $(seq "$2"); do
            run -1 poolproof explore --replay "$(token)" -- "$1" "$name" buggy
            diff <(echo "$first") <(sed '/^replay: /q' <<<"$output")
        done
    done
}

# litmus_outcomes allowed|forbidden SCHEDULES: prints the tests of that kind whose outcome is seen.
litmus_outcomes() {
    local name
    for name in $("$BUILD/tests/litmus" --list | sed -n "s/ $1$//p"); do
        poolproof explore --seed 1 --schedules "$2" -- "$BUILD/tests/litmus" "$name" >log ||
            { grep -q "exited with status 1" log && echo "$name"; } || return
    done
}
