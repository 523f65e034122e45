#!/usr/bin/env bats
# Sweeps find what goes wrong only when a call fails, and their tokens show it again.
# shellcheck disable=SC2154 # bats sets `status` and `output`
load verdicts

BOTH='sweep = { "malloc", "thread_start" },'

@test "correct backends pass every point, under the scheduler or not" {
    for threads in --strict --no-explore; do
        for name in keep_state detach_thread; do
            quirk $name "$BOTH" $threads
            verdict pass
        done
        judge "$BUILD/tests/standard-library.so" "$BOTH" $threads
        verdict pass
    done
}

@test "a leak on an error path names the point, the failed call and the block" {
    quirk leak_on_failure
    verdict pass
    quirk leak_on_failure "$BOTH"
    verdict fail failure
    says "malloc point 2 (once)"
    shows failed_call
    shows leaked_on_failure
}

@test "an operation must work once the fault has gone" {
    quirk stay_broken "$BOTH"
    verdict fail failure
    says "malloc point 1 (once)"
    says no_memory
}

@test "a wait for a thread that never started is a deadlock, or without the scheduler a timeout" {
    quirk hang_on_failure "$BOTH"
    verdict fail failure
    says "thread_start point 1 (once)"
    says deadlock
    shows failed_start
    shows vain_wait
    quirk hang_on_failure "$BOTH timeout = 1," --no-explore
    verdict timeout error
    shows failed_start
    shows vain_wait
}

@test "a sweep that fires nothing is inconclusive, and red under --strict" {
    quirk none "$BOTH"
    [ "$status" -eq 3 ]
    [ "$(status_of loop/loop)" = inconclusive ]
    quirk none "$BOTH" --strict
    [ "$status" -eq 1 ]
    says "no malloc or thread_start call"
}

@test "a swept failure replays every time" {
    quirk leak_on_failure "$BOTH"
    local token
    token=$(token)
    for _ in {1..5}; do
        run -1 poolproof replay "$token"
        says "malloc point 2 (once): leaked 1 heap block"
    done
}

@test "a failure on free-running threads replays too" {
    quirk leak_on_failure "$BOTH" --no-explore
    run -1 poolproof replay "$(token)"
    says "malloc point 2 (once): leaked 1 heap block"
}

@test "pthreadpool_create hangs when a thread cannot start" {
    judge pthreadpool 'sweep = { "thread_start" }, timeout = 5,'
    [ "$status" -eq 1 ]
    says "thread_start point 1 (once)"
    says "failed pthread_create at"
    says pthreadpool_create
    [[ $output == *deadlock* || $output == *"timed out"* ]]
}
