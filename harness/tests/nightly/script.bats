#!/usr/bin/env bats
# scripts/nightly, on a few cases of each part.
load ../helpers
load ../reports/checks

export POOLPROOF_BUILD=$BUILD

teardown() {
    [[ ! $night ]] || kill "$night" 2>/dev/null || true
}

@test "a night runs each part, and merges the reference and the vendors" {
    run -0 "$SOURCE/scripts/nightly" --out out --vendor pthreadpool --mutant never-evicts --seeds 2 \
        -- --filter 'thread_pool/size/*' --no-explore
    agrees
    same "$(jq -r 'select(.type == "run") | "\(.backend.name) \(.profile) \(.baseline != null)"' out/results.jsonl)" \
        $'reference nightly false\npthreadpool quick true'
    same "$(grep -c never-evicts out/mutants.log)" 2
}

@test "a red part does not stop the others, and makes the night red" {
    scenario a.lua <<<'pp.scenario("x", { run = function(t) t:check(t:size({ quick = true, nightly = false })) end })'
    run -1 "$SOURCE/scripts/nightly" --out out --vendor pthreadpool reference vendors -- a.lua
    agrees
    same "${lines[-1]}" "1 passed, 1 failed, 0 skipped"
}

@test "SIGTERM ends the night, with reports that call it incomplete" {
    scenario a.lua <<<'pp.scenario("x", { run = function() os.execute("touch begun; exec sleep 100") end })'
    "$SOURCE/scripts/nightly" --out out --vendor pthreadpool -- a.lua >console 2>&1 3>&- &
    night=$!
    eventually test -e begun
    kill -TERM "$night"
    wait "$night" || status=$?
    night=
    same "$status" 3
    same "$(xpath 'count(//error[@type="not-run"])')" 2
    [[ ! -e out/pthreadpool && ! -s out/mutants.log ]]
}

@test "wrong arguments run nothing" {
    run -2 "$SOURCE/scripts/nightly" --out out --vendor absent
    says "no vendor is named 'absent'"
    run -2 "$SOURCE/scripts/nightly" --out out --compare absent
    says "no run to compare with"
    [[ ! -e out ]]
}
