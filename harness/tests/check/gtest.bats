# `poolproof check --gtest`.
# shellcheck disable=SC2016 # the wrapper is expanded by the shell that runs it
load check

setup_file() {
    export SUITE=$BATS_FILE_TMPDIR/suite
    c++ -g "$BATS_TEST_DIRNAME/suite.cpp" -lgtest -pthread -o "$SUITE"
}

@test "each test is a case, whatever else the program prints" {
    check 0 --gtest --list -- "$SUITE"
    [ "${#lines[@]}" = 26 ]
    [ "${lines[0]}" = suite/SoundDeathTest.Fast ]
    says suite/Words/Valued.IsShort/1
    says suite/Typed/0.IsSmall
    # As a release that cannot write its list to a file.
    cat >old <<END
#!/bin/sh
echo && "$SUITE" --gtest_list_tests | tail -n +3 | sed 's/^ready: //'
END
    chmod +x old
    check 0 --gtest --list -- ./old
    [ "${#lines[@]}" = 26 ]
    check 0 --gtest --list --exclude '*Reachable' -- "$SUITE" '--gtest_filter=Leaks.*-*When*:*Chunks'
    [ "$output" = suite/Leaks.BlockDescriptorAndThread ]
}

@test "growth is a leak, reachable or not, and so is what an unrepeatable test loses" {
    check 1 --gtest --no-explore --filter '*/Leaks.*' -- "$SUITE"
    says "0 passed, 4 failed"
    says "4 faults"
    for text in "threads made at" "descriptors made at" "leaked by the time it exited"; do
        says "$text"
    done
    never_says "testing::Test::Run"
}

@test "state made once, a cache that fills and death tests pass" {
    check 0 --gtest --schedules 10 --filter '*/Sound*' -- "$SUITE"
    says "6 passed"
    check 0 --gtest --schedules 5 --filter '*/SoundDeath*' -- sh -c '"$0" "$@"; exit' "$SUITE"
    run -0 poolproof explore --schedules 5 -- "$SUITE" --gtest_filter=Sound.MakesStateOnce
}

@test "a slow test's cache gets the time to fill" {
    check 0 --gtest --filter '*/Slow.*' -- "$SUITE"
}

@test "failures, skips and parameters get their author's verdict" {
    check 1 --gtest --exclude '*/Sound*' --exclude '*/Leaks.*' --exclude '*/Slow.*' -- "$SUITE"
    gives Faulty.Asserts fail
    jq -se 'any(.findings[0]? | select(.location) | (.location | test("suite.cpp:[0-9]+$")) and
        (.message | endswith("on purpose")))' out/results.jsonl
    gives FaultyDeathTest.Survives fail
    gives Odd.Größe fail
    gives Odd.two-words fail
    gives Odd.PrintsSummary pass
    says abort/InTask_One_Test::TestBody
    says abort/InTask_Other_Test::TestBody
    gives Absent.Skips skip
    gives Absent.DISABLED_Fails skip
    grep -q "not today" out/junit.xml
    gives Valued.IsShort/0 pass
    gives Valued.IsShort/1 fail
    gives 0.IsSmall pass
    gives 1.IsSmall fail
    check 1 --gtest --filter '*DISABLED*' -- "$SUITE" --gtest_also_run_disabled_tests
    NO_DEVICE=1 check 2 --gtest --filter '*Asserts' -- "$SUITE"
    gives Faulty.Asserts skip
    GTEST_TOTAL_SHARDS=2 GTEST_SHARD_INDEX=1 check 1 --gtest --filter '*Asserts' -- "$SUITE"
}

@test "a deadlock replays, and leaves no green report of GoogleTest's" {
    check 1 --gtest --filter '*LosesWakeUp' -- "$SUITE" --gtest_output=xml:own/report.xml
    grep -q "<failure" own/report.xml
    replay 1
    says "waits for a condition variable"
    never_says diverged
    check 1 -- "$SUITE" --gtest_filter='*LosesWakeUp' --gtest_output=xml
    grep -q "<failure" test_detail.xml
    run -1 poolproof explore -- "$SUITE" --gtest_filter='*LosesWakeUp' --gtest_output=xml
    [ ! -e test_detail.xml ]
}

@test "a sweep fails the test's calls, and not GoogleTest's" {
    check 1 --gtest --sweep malloc --filter '*Alloc*' -- "$SUITE"
    gives Sound.Allocates pass
    jq -se 'any(.id == "suite/Sound.Allocates" and .fault_points >= 8)' out/results.jsonl
    gives Faulty.IgnoresAllocation crash
    replay 1
    says "IgnoresAllocation_Test::TestBody"
}

@test "baselines, shards, repeats and resuming work as for scenarios" {
    local tests=(--gtest --filter '*Typed*' -- "$SUITE")
    check 1 --update-baseline known "${tests[@]}"
    check 0 --baseline known --repeat 2 "${tests[@]}"
    gives 1.IsSmall expected-fail
    check 0 --shard 1/2 --out first "${tests[@]}"
    check 1 --shard 2/2 --out second "${tests[@]}"
    run -1 poolproof report first second --out merged
    says "1 passed, 1 failed"
    check 1 "${tests[@]}"
    head -n -2 out/results.jsonl >shorter && mv shorter out/results.jsonl
    check 2 --resume "${tests[@]}" --gtest_brief=1
    says "the command differs"
    check 1 --resume "${tests[@]}"
    says "resuming: 1 of 2"
}
