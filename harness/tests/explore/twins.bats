# The full budget of schedules: no twin fails in it, and the hardest bugs are found in it.
load explore

@test "no twin fails at calls" {
    explore_group "$PLAIN" calls twin 10000 0
}

@test "no twin fails at memory accesses" {
    explore_group "$INSTRUMENTED" memory twin 10000 0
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
    explore_group "$INSTRUMENTED" deep twin 10000 0
}
