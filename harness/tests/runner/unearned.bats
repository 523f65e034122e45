#!/usr/bin/env bats
# A run that has not shown a backend to be right is not green.
load ../helpers
load ../reports/checks
load task_pool

verdict() {
    xpath "string(//property[@name='verdict.$1']/@value)"
}

@test "the driver's cases pass no backend" {
    task_pool -DNO_COMPONENT
    run -2 poolproof run --backend ./pool.so --filter 'driver/*' --filter 'cache/hits/*' --strict --out out
    says "no case ran on the backend"
    says $'Verdict on the driver (sim):\n  driver       conformant'
    [[ $output =~ [0-9]+\ of\ them\ test\ the\ driver ]]
    run -2 poolproof run --backend ./pool.so --filter 'driver/*' --filter 'cache/hits/*' --shard 1/2 --out out
    run -0 poolproof run --backend ./pool.so --filter 'driver/*' --out out
}

@test "a component that is not offered is never blamed" {
    task_pool
    scenario a.lua <<<'pp.scenario("x", { covers = { "cache.hit" }, run = function(t) t:clause("cache.hit"):fail("x") end })'
    poolproof run a.lua --out first || true
    mkdir out && jq -c 'if .backend then .backend.lacks += ["cache"] else . end' first/results.jsonl >out/results.jsonl
    run -1 poolproof report out --out out
    same "$(verdict cache)" "not offered"
}

@test "a declared API that went untested is named, and the verdict is partial" {
    poolproof run --filter 'stream_pool/ownership/*' --out first
    mkdir out
    jq -c 'if .type == "run" then .partial = false
        elif .status and (.id | contains("api=cuda")) then .status = "skip" else . end' \
        first/results.jsonl >out/results.jsonl
    run -0 poolproof report out --out out
    [[ $(verdict stream_pool) == "conformant (partial): "*"; cuda was not tested" ]]
    sed -i 's/"stream_pool.cuda",\?//' out/results.jsonl
    run -0 poolproof report out --out out
    [[ $(verdict stream_pool) == "conformant: "* ]]
}

@test "a case that cannot be scheduled is repeated, and is undecided unless a baseline expects it" {
    task_pool -DTHREAD_ON_LOAD
    one_task 'explore = 30,' 'io.open("ran", "a"):write("x"):close()'
    run -3 poolproof run a.lua --backend ./pool.so --update-baseline known --out out
    agrees
    says "(30 runs on free-running threads)"
    (($(wc -c <ran) >= 31))
    grep -q '^sometimes inconclusive - a/x ' known
    run -0 poolproof run a.lua --backend ./pool.so --baseline known --strict --out out
    [[ $(verdict thread_pool) == undecided* ]]
    echo 'deadlock,timeout * a/x' >known
    run -3 poolproof run a.lua --backend ./pool.so --baseline known --out out
}

@test "those runs find a lost wake-up" {
    task_pool -DTHREAD_ON_LOAD -DLOST_WAKE_UP
    one_task 'explore = 4000, timeout = 2,'
    run -1 poolproof run a.lua --backend ./pool.so --out out
    says "TIMEOUT a/x"
}

@test "a cut in the schedules shows both numbers, and too few are no pass" {
    task_pool
    spend() { one_task 'explore = true,' "local stop = os.clock() + $1 repeat until os.clock() > stop"; }
    spend 0.25
    run -3 poolproof run a.lua --backend ./pool.so --out out
    [[ $output =~ INCONCLUSIVE\ a/x.*after\ [0-9]\ of\ 400\ schedules ]]
    spend 0.008
    run -0 poolproof run a.lua --backend ./pool.so --out out
    [[ $output =~ PASS\ a/x\ \([12][0-9][0-9]\ of\ 400\ schedules ]]
    [[ $(xpath 'string(//system-out)') == *" of 400 schedules"* ]]
    grep -q " of 400 schedules" out/report.html
}

@test "a sweep keeps a finding for each place, and says how many it left out" {
    one_task 'sweep = { "malloc" },'
    findings() { jq -r 'select(.status) | .findings[].message' out/results.jsonl | grep -c "$1"; }
    task_pool -DPLACES=5
    run -1 poolproof run a.lua --backend ./pool.so --out out
    same "$(findings SIGSEGV) $(findings SIGABRT)" "5 1"
    never_says "left out"
    task_pool -DPLACES=20
    run -1 poolproof run a.lua --backend ./pool.so --out out
    says "5 more findings, at other places, were left out"
}

@test "repeats keep a failure for each place" {
    scenario a.lua <<'END'
pp.scenario("x", { covers = { "cache.hit" }, run = function(t)
  if io.open("ran", "a"):write("x"):seek("end") % 2 == 0 then t:fail("here") end
  t:fail("there")
end })
END
    run -1 poolproof run a.lua -j1 --repeat 6 --out out
    same "$(jq -s 'map(select(.status))[-1].findings | length' out/results.jsonl)" 2
}
