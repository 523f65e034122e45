# Many schedules: no twin fails in them, and the hardest bugs are found in the full budget.
load explore

# The full budget of 10,000 for every twin takes 8 minutes, which CI cannot spare.
SCHEDULES=${POOLPROOF_TWIN_SCHEDULES:-1000}

# twins_pass PROGRAM GROUP: as explore_group, on every processor.
twins_pass() {
    "$1" --list "$2" >names
    xargs -P "$(nproc)" -I{} poolproof explore --seed 1 --schedules "$SCHEDULES" -- "$1" {} twin \
        <names >log || cat log
    [ "$(grep -c "^$SCHEDULES schedules, 0 failed" log)" = "$(grep -c . names)" ]
    run ! grep INCONCLUSIVE log
}

@test "no twin fails at calls" {
    twins_pass "$PLAIN" calls
}

@test "no twin fails at memory accesses" {
    twins_pass "$INSTRUMENTED" memory
}

@test "bugs among a hundred threads are found, and their twins pass" {
    explore_group "$INSTRUMENTED" crowds buggy 10000 1
    explore_group "$INSTRUMENTED" crowds twin 1000 0
}

@test "a token replays 100 times in 100" {
    replay_many 100
}

@test "a bug that needs many preemptions is found" {
    explore_group "$INSTRUMENTED" deep buggy 10000 1
    twins_pass "$INSTRUMENTED" deep
}

@test "a computation that never ends does time out" {
    run -1 poolproof explore -- "$INSTRUMENTED" computes_at_length buggy
    says "busy for so long that another's wait times out"
}

@test "long work is no failure, under a timeout or with none" {
    WORK=100000000 run -3 poolproof explore -- "$INSTRUMENTED" under_semaphore twin
    WORK=100000000 run -3 poolproof explore -- "$INSTRUMENTED" under_no_limit twin
}

@test "a hang that only a long timeout reveals is found" {
    run -1 poolproof explore -- "$INSTRUMENTED" looks_like_a_spin buggy
    run -1 poolproof explore --seed 1 -- "$INSTRUMENTED" endless_in_some_schedules buggy
}
