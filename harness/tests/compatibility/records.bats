#!/usr/bin/env bats
# The journal and the baseline of release 0.2.0, with all that it added to their formats.
load ../helpers
load ../reports/checks

@test "a journal of release 0.2.0 opens whole" {
    mkdir old && cp "$BATS_TEST_DIRNAME/journal-0.2.0.jsonl" old/results.jsonl
    run -1 poolproof report old --out out
    agrees
    same "${lines[-1]}" "0 passed, 3 failed, 4 skipped"
    says "race/announce@bulk.c,listen@bulk.c"
    says "abort/listen@bulk.c/stale-read"
    says "hang/no-thread/work-never-done"
    junit_holds < <(jq -r '.findings[]? | .clause, .message, .location, .replay, .expected, .fault, .program,
        (.notes[]? | .text) | strings' old/results.jsonl | sed 's/^ *//')
    same "$(jq -cS 'select(.status)' out/results.jsonl)" "$(jq -cS 'select(.status)' old/results.jsonl)"
}

@test "a baseline of release 0.2.0 means what it did" {
    cp "$BATS_TEST_DIRNAME/baseline-0.2.0.txt" known
    cp "$BATS_TEST_DIRNAME/records.lua" .
    run -1 poolproof run records.lua --baseline known --out out
    diff - <(jq -r 'select(.status) | "\(.id): \(.findings[0].expected)"' out/results.jsonl | LC_ALL=C sort) <<'END'
records/accepted by a pattern: by a pattern
records/accepted: by its name
records/new: null
records/sums[style=long]: generated
records/undecided: nobody knows
END
    run -0 poolproof check --seed 1 --schedules 200 --baseline known --out out -- \
        "$BUILD/tests/weak-specimens" two_faults buggy
    same "$(jq -r '.findings[]?.expected' out/results.jsonl | sort)" $'a race\na stale read'
}
