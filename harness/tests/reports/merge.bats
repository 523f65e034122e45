#!/usr/bin/env bats
load ../helpers
load checks

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    scenario a.lua <<'END'
pp.scenario("x", { matrix = { n = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11 } }, run = function(t, p)
  if p.n == 2 then t:skip("absent") end
  if p.n == 3 then io.write(("long"):rep(20000)) end
  t:check(not io.open("break" .. p.n))
  t:clause("cache.hit"):check(not io.open("spoil" .. p.n))
end })
END
}

shards() {
    for index; do poolproof run a.lua --shard "$index/4" --out "shard$index" >/dev/null || true; done
}

outline() {
    xpath '//testcase/@name | //testcase/*/@type | //skipped/@message' "$1"
}

@test "four merged shards hold what one whole run does" {
    touch break7
    run -1 poolproof run a.lua --out whole
    shards 1 2 3 4
    run -1 poolproof report shard3 shard1 shard4 shard2 --out out
    agrees
    says "FAIL a/x[n=7]"
    says "poolproof replay 1-"
    same "$(statuses)" "$(statuses whole)"
    same "$(outline out)" "$(outline whole)"
    cmp out/logs/*.log whole/logs/*.log
    run -1 poolproof report out --out again
    cmp out/junit.xml again/junit.xml
}

@test "a shard that is missing, repeated, dead or from another plan is incomplete" {
    shards 1 2 3 4
    incomplete() {
        run -3 poolproof report "${@:2}" --out out
        agrees
        says "NOT-RUN poolproof/$1"
    }
    incomplete "shard 3 of 4 missing" shard1 shard2 shard4
    incomplete "shard 4 of 4 missing" shard1
    incomplete "shard 2 of 4 repeated" shard{1,2,2,3,4}
    incomplete "journal in absent" shard{1,2,3,4} absent
    poolproof run a.lua --shard 4/4 --profile nightly --out shard4
    incomplete "shard 4 of 4 missing" shard{1,2,3,4}
    run -2 poolproof report absent --out out
    [[ ! -e out/junit.xml ]]
}

@test "a repeated shard does not turn red to green" {
    touch break1
    shards 1 2 3 4
    rm break1
    poolproof run a.lua --shard 1/4 --out retry
    run -3 poolproof report shard{1,2,3,4} retry --out out
    says "FAIL a/x[n=1]"
}

@test "reports are rebuilt from the journal alone" {
    touch spoil1
    run -1 poolproof run a.lua --out first
    mkdir copy && cp first/results.jsonl copy && rm a.lua
    run -1 poolproof report copy --out copy
    cmp first/junit.xml copy/junit.xml
}

@test "runs of several backends keep their cases apart" {
    poolproof run a.lua --out one
    poolproof run a.lua --out two --backend "$BUILD/tests/unruly-plain.so"
    run -0 poolproof report one two --out out
    agrees
    same "$(xpath 'count(//testcase[@classname="reference: a"])')" 11
    same "$(xpath 'count(//testcase[@classname="unruly-plain.so: a"])')" 11
}

@test "--compare says what is new and what is fixed" {
    touch break1 break4 break5
    run -1 poolproof run a.lua --out old
    rm break1 break5 && touch spoil5 break6
    run -1 poolproof run a.lua --out out
    for _ in 1 2; do
        run -1 poolproof report out --out out --compare old
        says $'New failures:\n  FAIL a/x[n=5]\n  FAIL a/x[n=6]\nStill failing:\n  FAIL a/x[n=4]\nFixed:\n  PASS a/x[n=1]\n'
    done
    same "$(jq -r '.changes[]? | "\(.id) \(.change) \(.was)"' out/results.jsonl)" \
        $'a/x[n=1] fixed fail\na/x[n=5] new-failure fail\na/x[n=6] new-failure pass'
}

@test "a journal that is damaged or too new is refused, with its line" {
    poolproof run a.lua --out good
    mkdir bad
    refused() {
        sed "$1" good/results.jsonl >bad/results.jsonl
        run -2 poolproof report bad --out out
        says "$2"
    }
    refused '3s/.*/{"ty/' "bad/results.jsonl:3: the line is not JSON"
    refused '1s/"format":1/"format":2/' "newer than this Poolproof reads"
    refused '1d' "not a Poolproof journal"
    refused 's/"status":"pass"/"status":"fine"/' "unknown status"
    refused d "holds no run"
    head -5 good/results.jsonl >bad/results.jsonl
    run -3 poolproof report bad --out out
    says "poolproof/plan of shard 1"
}

@test "a journal of format 1 opens, with records and fields that it does not know" {
    mkdir old && cp "$BATS_TEST_DIRNAME/format-1.jsonl" old/results.jsonl
    run -1 poolproof report old --out out
    agrees
    says "sample.slabs (MUST): Pools plateau."
    says "351 created at grow_pool (events.c:212) <- launch (libsample.so)"
    says "sample       not conformant: meets 1 of 2 clauses; breaks MUST sample.slabs"
    same "${lines[-1]}" "1 passed, 1 failed, 0 skipped"
}

# Release 0.1.0 wrote this sample, and only its list of clauses and its paths were shortened.
@test "a journal of release 0.1.0 opens whole" {
    mkdir old && cp "$BATS_TEST_DIRNAME/journal-0.1.0.jsonl" old/results.jsonl
    run -3 poolproof report old --out out
    agrees
    same "${lines[-1]}" "3 passed, 8 failed, 3 skipped"
    says "2 pass, 1 warn, 1 inconclusive, 3 fail, 1 crash, 1 timeout, 1 error, 1 not-run, 1 skip, 1 expected-fail, 1 unexpected-pass"
    says "breaks MUST pool.for.once, pool.destroy.joins, pool.independent; breaks SHOULD pool.size.default"
    says "cache        not offered"
    says "known.txt:3: gone/*"
    says "failed 1 of 2 runs (50%)"
    junit_holds < <(jq -r 'select(.status) | .reason, .output, (.findings[]? | .clause, .message, .location,
        .replay, .expected, (.notes[]? | .text, .stack[]?.function)) | strings' old/results.jsonl)
    grep -q '<polyline' out/report.html
    grep -q 'class=lanes' out/report.html
    grep -q '<h2>Missing from the run (1)' out/report.html
    run -3 poolproof report out --out again --compare old
    says "Still failing"
    never_says "New failures"
}

@test "a lost journal counts against no backend that is there" {
    poolproof run --filter 'cache/hits/*' --out one
    poolproof run a.lua --out two --backend "$BUILD/tests/unruly-plain.so"
    for folders in "two absent one" "one absent"; do
        # shellcheck disable=SC2086 # several words
        run -3 poolproof report $folders --out out
        agrees
        same "$(xpath 'string(//testcase[error]/@classname)')" "unknown backend: poolproof"
        never_says undecided
    done
}

@test "--compare names the cases and clauses that are no longer tested" {
    scenario b.lua <<'END'
pp.scenario("kept", { covers = { "cache.hit" }, run = function() end })
pp.scenario("skipped", { covers = { "cache.key" }, run = function(t)
  if io.open("later") then t:skip("absent") end
end })
if not io.open("later") then pp.scenario("gone", { covers = { "cache.hit" }, run = function() end }) end
END
    poolproof run b.lua --out first
    poolproof run a.lua --out other --backend "$BUILD/tests/unruly-plain.so"
    poolproof report first other --out old
    touch later
    poolproof run b.lua --out out
    run -0 poolproof report out --out out --compare old
    says $'are not now:\n  reference: cache.key (now skipped)\n\n'
    says $'are not now:\n  reference: b/skipped (now skip)\n  reference: b/gone (now absent)\n  unruly-plain.so: a/x[n=1] (now absent)'
    never_says b/kept
    grep -q 'Tested before, and not now (13)' out/report.html
}
