# The scheduler finds each specimen's bug, explains it, and raises no false alarm.
load explore

explore() {
    poolproof explore --seed 1 "$@"
}

@test "bugs at calls are found without instrumentation" {
    explore_group "$PLAIN" calls buggy 10000 1
}

@test "bugs at memory accesses are found with it, as races or by what they do" {
    explore_group "$INSTRUMENTED" memory buggy 10000 1
    explore_group "$INSTRUMENTED" memory buggy 10000 1 --no-memory-model
}

@test "no twin fails" {
    explore_group "$PLAIN" calls twin 32 0
    explore_group "$INSTRUMENTED" calls twin 32 0
    explore_group "$INSTRUMENTED" memory twin 32 0
    explore_group "$INSTRUMENTED" memory twin 32 0 --no-memory-model
}

@test "a spin that reads a clock now and then is still a spin" {
    run -1 explore --schedules 200 -- "$INSTRUMENTED" wake_up_lost_after_spinning buggy
    run -0 explore --schedules 1 -- "$INSTRUMENTED" counts_turns_in_memory twin
}

@test "reads are steered to the one combination in a hundred threads" {
    run -1 explore --no-memory-model --schedules 15 -- "$INSTRUMENTED" two_stages_among_100 buggy
}

@test "one thread among a hundred" {
    run -1 explore --no-memory-model -- "$INSTRUMENTED" torn_pair_among_100 buggy
    says "101 threads"
}

@test "a deadlock says who waits for what, and who holds it" {
    run -1 explore -- "$PLAIN" lock_order buggy
    says "deadlock"
    says "thread 1 waits for a mutex at lock_pair (primitives.c:"
    says "held by thread 2, which took it at lock_pair (primitives.c:"
    says "held by thread 1"
}

@test "a use after free has both stacks, and is shrunk to one preemption" {
    run -1 explore --no-memory-model -- "$INSTRUMENTED" use_after_free buggy
    says "read at use_shared (shapes.c:"
    says "freed at free_shared (shapes.c:"
    says "1 by preemption"
    says "is preempted before it reads"
}

@test "a spurious wake-up is named" {
    run -1 explore -- "$PLAIN" spurious_wake_up buggy
    says "wakes spuriously"
}

@test "a spin that nothing can end is a livelock" {
    run -1 explore -- "$INSTRUMENTED" endless_spin twin
    says "livelock"
    says "thread 1 is in a loop that loads an atomic"
}

@test "a busy thread neither starves a sleeper nor makes a timeout fire" {
    run -0 explore --schedules 8 -- "$INSTRUMENTED" busy_until_told twin
    run -0 explore --schedules 8 -- "$INSTRUMENTED" computes_within_timeout twin
    run -0 explore --schedules 1 -- "$INSTRUMENTED" computes_at_length twin
}

@test "a loop that keeps letting go of a lock does not starve its waiter" {
    run -0 explore --schedules 400 -- "$PLAIN" backs_off twin
}

@test "unseen synchronisation is inconclusive" {
    for name in $("$PLAIN" --list unseen); do
        run -3 explore --schedules 64 -- "$PLAIN" "$name" twin
        says "cannot see"
        says "0 failed"
        never_says "deadlock"
    done
}

@test "a forked child runs free" {
    run -0 explore --schedules 32 -- "$PLAIN" forks twin
}

@test "pinning is hidden from the program" {
    run -1 explore -- "$PLAIN" count_processors twin
    says "$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc) processors"
}
