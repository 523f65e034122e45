#!/usr/bin/env bats
# shellcheck disable=SC2016 # the scenarios hold commands for another shell
load ../helpers
load ../reports/checks

# unruly HOW STATUS [ARGUMENT...]: runs a case that creates a pool, between two that do not.
unruly() {
    scenario a.lua <<'END'
pp.scenario("before", { run = function() end })
pp.scenario("create", { run = function(t) t:thread_pool({ threads = 1 }) end })
pp.scenario("later", { run = function() end })
END
    run poolproof run a.lua -j1 --out out --backend "$BUILD/tests/unruly-plain.so" --set create="$1" "${@:3}"
    agrees
    same "$(statuses)" $'a/before pass\na/create '"$2"$'\na/later pass'
}

# costs_only_itself TEXT: a file made of standard input is an error that says TEXT.
costs_only_itself() {
    scenario b.lua
    trivial a.lua 1
    trivial c.lua 1
    run -1 poolproof run a.lua b.lua c.lua -j1 --out out "${@:2}"
    agrees
    same "$(statuses)" $'a/case[n=1] pass\nb/(load) error\nc/case[n=1] pass'
    says "$1"
    [[ $(xpath 'string(//error)') == *"$1"* ]]
}

@test "a backend that crashes is shown with file and line, and without the harness's frames" {
    unruly crashing crash
    says SIGSEGV
    [[ $output =~ misbehave\ \(unruly.c:[0-9]+\)[[:space:]]+\<-\ create\ \(unruly.c:[0-9]+\) ]]
    never_says lua_
    never_says pp_script_run
    unruly aborting crash
    says SIGABRT
}

@test "a backend that exits, or is killed, has not passed" {
    unruly exiting crash
    says exit
    unruly killed crash
    says SIGKILL
}

@test "a backend that hangs is shown with each thread's stack, inlined calls included" {
    unruly hanging timeout --timeout 2
    says $'timed out after 2 s\n  if it is only slow, raise the limit with --timeout'
    says "poolproof-job"
    [[ $output =~ wait_for_ever\ \(unruly.c:[0-9]+\)[[:space:]]+\<-\ misbehave ]]
    [[ $output =~ wait_for_ever\ \(unruly.c:[0-9]+\)[[:space:]]+\<-\ hang_too ]]
}

@test "a process that does not answer the timeout is killed" {
    unruly deaf timeout --timeout 2
    says "gave no stacks when asked, after 2 s"
}

@test "a library that starts a thread as it loads has it in every case" {
    scenario a.lua <<<'pp.scenario("x", { matrix = { n = { 1, 2, 3 } }, run = function(t) t:thread_pool({ threads = 1 }) end })'
    run -0 poolproof run a.lua -j1 --out out --backend "$BUILD/tests/unruly-threaded.so"
}

@test "a child that holds the output pipe neither delays the run nor outlives its case" {
    scenario a.lua <<'END'
pp.scenario("leaves", { run = function()
  os.execute("sleep 600 & echo $! >child")
  os.execute("setsid sh -c 'echo $$ >daemon; exec sleep 600' & until test -s daemon; do sleep 0.01; done")
end })
pp.scenario("looks", { matrix = { name = { "child", "daemon" } }, run = function(t, p)
  t:equal(io.open("/proc/" .. io.open(p.name):read("n") .. "/status"), nil)
end })
END
    run -0 timeout 120 poolproof run a.lua -j1 --out out
}

@test "each case has its own process, group and state, and reads no input" {
    scenario a.lua <<'END'
local runs = 0
pp.scenario("x", { matrix = { n = { 1, 2, 3 } }, run = function(t)
  local process, group = io.open("/proc/self/stat"):read("a"):match("^(%d+) .*%) . %d+ (%d+)")
  t:equal(group, process)
  t:equal(runs, 0)
  t:equal(io.read(), nil)
  runs = runs + 1
end })
END
    run -0 poolproof run a.lua -j1 --out out <<<"typed"
}

@test "jobs run at once" {
    scenario a.lua <<'END'
pp.scenario("x", { matrix = { n = { 1, 2, 3 } }, run = function(_, p)
  os.execute("touch " .. p.n .. "; until test -e 1 -a -e 2 -a -e 3; do sleep 0.01; done")
end })
END
    run -0 poolproof run a.lua -j3 --out out
}

@test "os.exit(0) in a scenario is not a pass" {
    scenario a.lua <<<'pp.scenario("x", { run = function() os.exit(0) end })'
    run -1 poolproof run a.lua --out out
    agrees
}

@test "a case whose worker dies costs only itself" {
    scenario a.lua <<'END'
pp.scenario("x", { run = function()
  os.execute("kill -KILL " .. io.open("/proc/self/stat"):read("a"):match("%) . (%d+)"))
  while true do end
end })
pp.scenario("y", { run = function() end })
END
    run -3 poolproof run a.lua -j1 --out out
    same "$(statuses)" $'a/x not-run\na/y pass'
}

@test "a file that does not load costs only itself" {
    costs_only_itself "b.lua:2:" <<<'pp.scenario("x" {'
    costs_only_itself "timeout" <<<'pp.scenario("x", { timeuot = 1, run = print })'
    costs_only_itself "declares no scenario" </dev/null
    costs_only_itself "twice" <<<'for _ = 1, 2 do pp.scenario("twice", { run = print }) end'
    costs_only_itself "os.exit" <<<'os.exit(0)'
    costs_only_itself "memory" <<<'local s = "x" while true do s = s .. s end'
    costs_only_itself "limit" <<<'local v = {} for i = 1, 1000 do v[i] = i end
        pp.scenario("x", { matrix = { a = v, b = v, c = v, d = v }, run = print })'
}

@test "a file that crashes or hangs as it loads costs only itself" {
    costs_only_itself SIGSEGV <<<'print("last words") os.execute("kill -SEGV $PPID")'
    says "last words"
    costs_only_itself "did not finish loading" --timeout 1 <<<'while true do end'
    scenario b.lua <<<'os.execute("kill -KILL $PPID")'
    run -3 poolproof run a.lua b.lua c.lua -j1 --repeat 2 --out out
    same "$(statuses | uniq)" $'a/case[n=1] pass\nb/(load) not-run\nc/case[n=1] pass'
    says SIGKILL
}

@test "a file that changes under the run is an error, and never runs the wrong case" {
    scenario a.lua <<'END'
local name = io.open("seen") and "second" or "first"
io.open("seen", "w"):close()
pp.scenario(name, { run = function() end })
END
    run -1 poolproof run a.lua --out out
    says "no longer declares this case"
}

@test "it works with its standard streams closed, and when its reader goes away" {
    trivial a.lua 300
    poolproof run a.lua --out out <&- >&- 2>&-
    same "$(statuses | grep -c ' pass$')" 300
    poolproof run a.lua --out piped | true
    same "$(xpath 'count(//testcase[not(*)])' piped)" 300
}
