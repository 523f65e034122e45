#!/usr/bin/env bats
# shellcheck disable=SC2016 # the scenarios hold commands for another shell
load ../helpers
load ../reports/checks
load background

# Three cases, of which the second starts a child and blocks while the file `hold` exists.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
    scenario a.lua <<'END'
pp.scenario("x", { matrix = { n = { 1, 2, 3 } }, timeout = 100, run = function(_, p)
  io.open("ran", "a"):write(p.n):close()
  if p.n == 2 and io.open("hold") then
    os.execute("echo $PPID >case; echo $$ >child; exec sleep 100")
  end
end })
END
}

teardown() {
    [[ ! $runner ]] || kill "$runner" 2>/dev/null || true
}

start_held() {
    rm -f ran case child
    touch hold
    poolproof run a.lua -j1 --out out "$@" >console 2>&1 3>&- &
    runner=$!
    eventually test -s child
    rm hold
}

# stop SIGNAL: signals the runner, and leaves its status and output as `run` would.
stop() {
    kill "-$1" "$runner"
    finish
}

@test "SIGINT and SIGTERM stop the cases, report the rest as not run, and exit 3" {
    for signal in INT TERM; do
        start_held
        stop "$signal"
        same "$status" 3
        agrees
        same "$(xpath 'count(//error[@type="not-run"])')" 2
        [[ -s out/report.html ]]
        is_gone "$(<case)"
        is_gone "$(<child)"
    done
}

@test "a case that gets the run's SIGTERM first has not failed" {
    start_held
    kill -TERM "$(<case)"
    stop TERM
    same "$status" 3
    same "$(statuses)" "a/x[n=1] pass"
}

@test "after SIGKILL no case lives on, a red report stands, and the journal still reports" {
    run -0 poolproof run a.lua --out out
    start_held
    stop KILL
    eventually is_gone "$(<case)"
    eventually is_gone "$(<child)"
    is_unfinished
    printf '{"type":"result","id":"a/x[n=2]","status":"pass"}' >>out/results.jsonl
    run -3 poolproof report out --out out
    agrees
    same "${lines[-1]}" "1 passed, 2 failed, 0 skipped"
}

@test "after SIGKILL a file that hangs as it loads does not live on, nor does the old journal" {
    run -0 poolproof run a.lua --out out
    echo 'os.execute("echo $PPID >case; echo $$ >child") while true do end' >>a.lua
    start_held
    stop KILL
    eventually is_gone "$(<case)"
    run -2 poolproof report out --out out
}

# The file blocks as it loads while `hold` exists.
hold_the_load() {
    echo 'if io.open("hold") then os.execute("echo $$ >child; exec sleep 100") end' >>a.lua
}

@test "an interrupt during planning gives incomplete reports, from which a run can be resumed" {
    hold_the_load
    run -0 poolproof run a.lua --out out
    start_held --timeout 100
    stop TERM
    same "$status" 3
    agrees
    says "NOT-RUN poolproof/plan"
    grep -q "<title>Poolproof: Incomplete" out/report.html
    run -3 poolproof report out --out out
    run -0 poolproof run a.lua -j1 --out out --resume
    agrees
    same "$(<ran)" 123
}

@test "a shard that was stopped during planning is a gap in the merged run, not another run" {
    hold_the_load
    start_held --timeout 100 --shard 1/2
    stop TERM
    run -0 poolproof run a.lua --timeout 100 --shard 2/2 --out second
    run -3 poolproof report out second --out merged
    agrees merged
    says "stopped before it had a plan"
    same "$(xpath 'count(//testcase[@classname="a"])' merged)" 1
}

@test "a resumed run that is stopped during planning keeps the journal, and no green report" {
    hold_the_load
    run -0 poolproof run a.lua --timeout 100 --out out
    cp out/results.jsonl before
    for signal in TERM KILL; do
        run -0 poolproof report out --out out
        start_held --timeout 100 --resume
        stop "$signal"
        is_unfinished
        cmp before out/results.jsonl
    done
    sed -i '/"result".*n=3/d' out/results.jsonl
    start_held --timeout 100 --resume
    stop INT
    agrees
    same "$status ${lines[-1]}" "3 2 passed, 1 failed, 0 skipped"
}

@test "--resume runs only what is left, with the same seed, past a torn line" {
    start_held
    stop KILL
    seed=$(jq -n 'input.seed' out/results.jsonl)
    printf '{"type":"resu' >>out/results.jsonl
    run -3 poolproof report out --out out
    run -0 poolproof run a.lua -j1 --out out --resume
    agrees
    says "seed $seed"
    same "$(<ran)" 1223
    same "$(status_of x)" $'pass\npass\npass'
    run -0 poolproof run a.lua --out out --resume
    same "$(<ran)" 1223
}

@test "--resume with no journal starts the run, and keeps an earlier failure red" {
    echo 'pp.scenario("y", { run = function() assert(io.open("mended")) end })' >>a.lua
    run -1 poolproof run a.lua --out out --resume
    touch mended
    run -1 poolproof run a.lua --out out --resume
    agrees
}

@test "--resume refuses a different plan, and loses nothing" {
    run -0 poolproof run a.lua --seed 1 --out out
    cp out/results.jsonl before
    differs() {
        run -2 poolproof run a.lua --out out --resume "${@:2}"
        says "($1 differs)"
    }
    differs --seed --seed 2
    differs --profile --profile nightly
    differs --shard --shard 1/2
    differs --backend --backend "$BUILD/tests/unruly-plain.so"
    differs "the list of cases" --filter '*1*'
    for field in '.poolproof' '.backend.version'; do
        jq -c "select(.type == \"run\")$field = \"0\"" before >out/results.jsonl
        run -2 poolproof run a.lua --out out --resume
        [[ $output == *"'s "@(release|version)" differs"* ]]
    done
    cp before out/results.jsonl
    echo '-- edited' >>a.lua
    differs "the text of a scenario file"
    [[ ! -e out/junit.xml ]]
    cmp before out/results.jsonl
}

@test "a set-up error withdraws the old reports but keeps their journal" {
    run -0 poolproof run a.lua --out out
    cp out/results.jsonl before
    run -2 poolproof run a.lua --out out --backend none
    [[ ! -e out/junit.xml ]]
    cmp before out/results.jsonl
}

@test "a folder in use is refused" {
    start_held
    run -2 poolproof run a.lua --out out
    says "in use by another run"
    run -2 poolproof report out --out out
    stop TERM
    same "$(status_of n=1)" pass
}

@test "a folder that cannot be made is refused with the real cause" {
    local unprivileged=()
    ((EUID != 0)) || unprivileged=(setpriv --bounding-set -dac_override)
    mkdir -m 555 closed
    run -2 "${unprivileged[@]}" poolproof run a.lua --out closed/reports/latest
    says "Permission denied"
}

@test "files that are not ours are never lost" {
    mkdir -p out/logs
    echo mine | tee out/{notes.txt,junit.xml,report.html,results.jsonl,logs/mine.log}
    run -0 poolproof run a.lua --out out
    says "out/junit.xml was not written by Poolproof; it is now junit.xml.1"
    run -0 poolproof run a.lua --out out
    never_says "not written by"
    same "$(grep -rlx mine out | wc -l)" 5
}

@test "a full disk is an error, and the run can be resumed" {
    trivial many.lua 400
    sed -i 's/function() end/function() io.write(("x"):rep(30000)) end/' many.lua
    run -3 prlimit --fsize=9000000 poolproof run many.lua --out out
    says "cannot write out/results.jsonl"
    is_unfinished || agrees
    run -0 poolproof run many.lua --out out --resume
    same "$(statuses | uniq | grep -c ' pass$') $(statuses | wc -l)" "400 400"
    run -3 prlimit --fsize=9000000 poolproof run many.lua --out out --resume
    is_unfinished
}

@test "--repeat gives the failure rate, and one failure is enough" {
    scenario b.lua <<'END'
pp.scenario("third", { run = function(t)
  local runs = io.open("runs", "a")
  t:check(runs:write("x"):seek("end") ~= 3)
end })
pp.scenario("steady", { run = function() end })
END
    run -1 poolproof run b.lua -j1 --repeat 10 --out out
    agrees
    says "failed 1 of 10 runs (10%)"
    says "PASS b/steady (failed 0 of 10 runs)"
    same "${lines[-1]}" "1 passed, 1 failed, 0 skipped"
}

@test "a failure outlasts a kill in the middle of its repetitions" {
    scenario a.lua <<'END'
pp.scenario("x", { timeout = 100, run = function(t)
  local run = io.open("ran", "a"):write("x"):seek("end")
  if run == 3 then os.execute("echo $$ >child; exec sleep 100") end
  t:check(run ~= 2)
end })
END
    start_held --repeat 5
    stop KILL
    run -3 poolproof report out --out out
    says "FAIL a/x"
    run -1 poolproof run a.lua -j1 --repeat 5 --out out --resume
    says "failed 1 of 5 runs"
}

@test "the nightly profile multiplies a scenario's own number of schedules" {
    scenario b.lua <<<'pp.scenario("x", { explore = 2, run = function() end })'
    run poolproof run b.lua --profile nightly --out out
    [[ $output != *"sanitizer build"* ]] || skip "a sanitizer build has no scheduler"
    says "(20 schedules"
}

@test "--duration goes on with fresh seeds, and passes when its time is up" {
    scenario b.lua <<<'pp.scenario("x", { run = function()
        local process = io.open("/proc/self/stat"):read("n")
        io.open("drawn", "a"):write(process .. " " .. math.random(1 << 60) .. "\n"):close()
    end })'
    run -0 poolproof run b.lua --duration 0.5 --out out
    agrees
    jq -e 'select(.type == "end") | .at >= 0.5' out/results.jsonl
    same "$(sort -u drawn | cut -d ' ' -f 2 | sort | uniq -d)" ""
    run -0 poolproof run a.lua --duration 0.001 --out out
    same "${lines[-1]}" "3 passed, 0 failed, 0 skipped"
}

@test "--duration finds a rare failure, and ends when nothing is left to find" {
    scenario b.lua <<<'pp.scenario("x", { run = function(t) t:check(math.random(40) > 1) end })'
    run -1 timeout 300 poolproof run b.lua --seed 1 --duration 3600 --out out
    agrees
}

@test "--duration soaks, and so finds what shows only in an old process" {
    local ageing=(--backend "$BUILD/tests/unruly-plain.so" --set create=ageing)
    scenario b.lua <<<'pp.scenario("x", { run = function(t) t:thread_pool() end })'
    run -0 poolproof run b.lua "${ageing[@]}" --repeat 30 --out out
    run -1 timeout 300 poolproof run b.lua "${ageing[@]}" --duration 3600 --out out
    says "found in a soak"
    run -1 poolproof replay "$(token_of x)"
    says "exhausted"
}

# Each run of the body notes its process, and fails if it meets what another run did.
write_forgetful() {
    echo 'return { runs = 0 }' >module.lua
    scenario b.lua <<END
local runs, module = 0, require("module")
pp.scenario("x", { $1 run = function(t, p)
  runs, module.runs, total = runs + 1, module.runs + 1, (total or 0) + 1
  t:equal(runs + module.runs + total, 3)
  t:thread_pool()
  io.open("ran", "a"):write(io.open("/proc/self/stat"):read("n") .. "\n"):close()
end })
END
}

has_repeated() {
    [[ -e ran && $(sort ran | uniq -d) ]]
}

@test "a soak does not blame the backend for what a body does to its file's variables" {
    write_forgetful
    poolproof run b.lua -j1 --backend "$BUILD/tests/unruly-plain.so" --duration 3600 --out out >console 3>&- &
    runner=$!
    repeated_or_failed() { has_repeated || grep -q FAIL console; }
    eventually repeated_or_failed
    stop TERM
    never_says FAIL
    has_repeated
}

@test "nor does the leak check, when it repeats a body" {
    write_forgetful 'explore = 3,'
    run poolproof run b.lua --backend "$BUILD/tests/quirky.so" --set quirk=keep_state --out out
    [[ $output != *"sanitizer build"* ]] || skip "a sanitizer build has no heap ledger"
    same "$status" 0
    same "$(sort ran | uniq -d | wc -l)" 4
}

@test "a case that skips on some seeds is judged by the others" {
    scenario b.lua <<'END'
pp.scenario("x", { matrix = { fails = { 0, 5 } }, run = function(t, p)
  local run = io.open("runs" .. p.fails, "a"):write("x"):seek("end")
  if run % 3 == 1 then t:skip("not now") end
  t:check(run ~= p.fails)
end })
pp.scenario("never", { run = function(t) t:skip("absent") end })
END
    run -1 poolproof run b.lua -j1 --repeat 7 --out out
    agrees
    says "PASS b/x[fails=0] (failed 0 of 4 runs) (3 more skipped)"
    says "failed 1 of 4 runs (25%)"
    never_says "not now"
    same "${lines[-1]}" "1 passed, 1 failed, 1 skipped"
    rm runs*
    run -1 timeout 300 poolproof run b.lua -j1 --filter '*5]' --filter '*never' --duration 3600 --out out
    same "${lines[-1]}" "0 passed, 1 failed, 1 skipped"
}

@test "a --duration that is cut short is incomplete" {
    poolproof run a.lua --duration 3600 --out out >console 2>&1 3>&- &
    runner=$!
    all_ran() { [[ -e out/results.jsonl && $(grep -c '"result"' out/results.jsonl) == 3 ]]; }
    eventually all_ran
    stop TERM
    same "$status" 3
    agrees
    says "NOT-RUN poolproof/duration"
}
