# What becomes of the explored program's children, and what the machine does to it.
# shellcheck disable=SC2016 # the wrappers are expanded by the shells that run them
load explore

# stop_for SECONDS PID: suspends a process and all that it has started, as a batch system does.
stop_for() {
    local all=("$2") next
    kill -STOP "$2"
    for ((next = 0; next < ${#all[@]}; next++)); do
        for child in $(pgrep -P "${all[next]}"); do
            kill -STOP "$child" && all+=("$child")
        done
    done
    sleep "$1"
    kill -CONT "${all[@]}"
}

@test "a child's end is its parent's to judge" {
    for name in $("$PLAIN" --list deaths); do
        echo "$name"
        run -0 poolproof explore --schedules 20 -- "$PLAIN" "$name" twin
    done
    run -1 poolproof explore -- "$PLAIN" child_death_is_checked twin
    says "expect_signal"
}

@test "threads that work unexplored in a child are inconclusive" {
    run -3 poolproof explore -- "$PLAIN" child_works_with_threads twin
    says "a child process started threads"
    says "only 16 of 10000 schedules"
}

@test "a wrapper passes on its program's failure, and earns no pass by hiding it" {
    run -1 poolproof explore -- bash -c '"$0" dies_with_threads twin; exit' "$PLAIN"
    run -3 poolproof explore --schedules 8 -- bash -c '"$0" dies_with_threads twin; true' "$PLAIN"
}

@test "a trial or a fork server that is killed from outside is not a failure" {
    for victim in '$$' '$PPID'; do
        for signal in KILL TERM; do
            rm -f victim
            poolproof explore -- sh -c "echo $victim >victim; exec tail -f /dev/null" >log &
            until [ -s victim ]; do sleep 0.02; done
            kill "-$signal" "$(<victim)"
            code=0 && wait $! || code=$?
            cat log
            [ "$code" = 3 ]
            grep -q "killed by SIG$signal from outside" log
            [ "$(tail -1 log)" = "0 schedules, 0 failed" ]
        done
    done
    run -1 poolproof explore -- sh -c 'kill -KILL $$'
}

@test "a process limit is the machine's" {
    cat >limit.c <<'C'
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>
/* Stands in for a limit, which root is not held to. */
pid_t fork(void) {
    if (getpgrp() != getpid() || getenv("POOLPROOF_EXPLORE") == 0)
        return ((pid_t(*)(void))dlsym(RTLD_NEXT, "fork"))();
    errno = EAGAIN;
    return -1;
}
C
    cc -shared -fPIC -include stdlib.h limit.c -o limit.so
    LD_PRELOAD=$PWD/limit.so run -3 poolproof explore -- "$PLAIN" forks twin
    says "Resource temporarily unavailable"
    [ "${lines[-1]}" = "0 schedules, 0 failed" ]
}

@test "time for which the run is suspended does not cut shrinking short" {
    local wrapper='echo >>runs; [ "$(wc -l <runs)" != "$0" ] || cat gate; exec "$@"'
    local program=("$INSTRUMENTED" test_then_set buggy)
    run -1 poolproof explore --seed 1 -- sh -c "$wrapper" 0 "${program[@]}"
    rm runs
    mkfifo gate
    poolproof explore --seed 1 -- sh -c "$wrapper" $((${lines[-1]%% *} + 1)) "${program[@]}" >log &
    exec {gate}>gate
    stop_for 4.1 $!
    exec {gate}>&-
    wait $! || true
    grep -x "replay: $(token)" log
}

@test "a failure that does not recur is reported as such" {
    WORK=6000000 run -1 poolproof explore --schedules 2 -- "$INSTRUMENTED" fails_once_after_work twin
    says "did not fail a second time"
}
