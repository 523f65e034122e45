# Time under the scheduler is not real time, and no correct program fails for that.
load explore

# limited CODE WORK SCHEDULES SPECIMEN VARIANT
limited() {
    echo "$4"
    WORK=$2 run "-$1" poolproof explore --seed 1 --schedules "$3" -- "$INSTRUMENTED" "$4" "$5"
}

@test "work that ends within its limit passes, whatever keeps the limit" {
    for name in $("$INSTRUMENTED" --list limits); do
        limited 0 300000 2 "$name" twin
    done
}

@test "work that is too long to schedule is inconclusive, and says what was seen" {
    limited 3 100000000 10000 looks_like_a_spin twin
    says "a schedule failed (crashed with SIGABRT"
    says "only 1 of 10000 schedules"
    [ "${lines[-1]}" = "1 schedules, 0 failed" ]
}

@test "an alarm that only the scheduler's slowness sets off is no failure" {
    WORK=15000000 run poolproof explore --schedules 1 -- "$INSTRUMENTED" under_alarm twin
    [ "${lines[-1]}" = "1 schedules, 0 failed" ]
}

@test "a wait for a child or a signal does not run out early" {
    limited 3 0 1 awaits_child twin
    limited 3 0 1 awaits_alarm twin
}

@test "a timed wait for a descriptor lets other threads run" {
    run -0 poolproof explore --schedules 32 -- "$PLAIN" polls_descriptor twin
}

@test "a race that follows hurried time is found, and replays" {
    for name in race_after_spin race_after_work; do
        limited 1 300000 200 "$name" twin
        says "race_to_add"
        WORK=300000 run -1 poolproof explore --replay "$(token)" -- "$INSTRUMENTED" "$name" twin
        says "race_to_add"
        never_says "diverged"
    done
}

@test "a scenario's long work fails neither its schedules nor its sweep" {
    scenario long.lua <<'LUA'
pp.scenario("long", { explore = 2, sweep = { "thread_start" },
  run = function(t)
    local stop, done = t:counter(), t:gate()
    local worker = t:spawn(function()
      for _ = 1, 300000 do stop:get() end
      done:open()
    end)
    t:check(done:wait(5), "the work ends in time")
    worker:join()
    local made, pool = pcall(t.thread_pool, t, { threads = 2 })
    if made then pool:close() end
  end })
LUA
    run -0 poolproof run long.lua --out out
}
