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
    explore_group "$INSTRUMENTED" crowds buggy 10000 1 --no-memory-model
    explore_group "$INSTRUMENTED" crowds twin 1000 0
}

@test "a token replays 100 times in 100" {
    replay_many 100
}

@test "no twin fails under weak memory" {
    for group in race assertion deadlock spurious correct; do
        SCHEDULES=${POOLPROOF_TWIN_SCHEDULES:-100} twins_pass "$WEAK" "$group"
    done
}

@test "races and stale reads replay 100 times in 100" {
    weak_bugs_replay "$WEAK" 100 events_polled_without_fence seqlock_reader_unfenced
}

@test "the other compiler's code shows the same bugs, and no more" {
    local compiler=clang
    readelf -p .comment "$WEAK" | grep -q clang && compiler=gcc
    printf '%s\n' "$SOURCE"/harness/tests/explore/{weak/*.c,specimens/main.c} |
        xargs -d '\n' -P "$(nproc)" -n 1 "$compiler" -c -g -O2 -w -D_GNU_SOURCE -fsanitize=thread
    cc ./*.o -L"$BUILD/lib" -Wl,-rpath,"$BUILD/lib" -lpoolproof-probe -o other
    weak_bugs_are_found ./other race assertion deadlock
    for group in race assertion deadlock correct; do
        explore_group ./other "$group" twin 32 0
    done
}

@test "the litmus outcomes that are allowed are seen, but for those that the manual lists" {
    litmus_outcomes allowed 1000 | sort >seen
    "$BUILD/tests/litmus" --list | sed -n 's/ allowed$//p' | sort | comm -23 - seen >unseen
    # shellcheck disable=SC2016 # the manual's quotation marks
    diff unseen <(grep -oP '`\K[\w+]+\+[\w-]+(?=`)' "$SOURCE/docs/memory-model.md" | sort)
}

@test "a bug that needs many preemptions is found" {
    explore_group "$INSTRUMENTED" deep buggy 10000 1 --no-memory-model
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
