#!/usr/bin/env bats
# Time for which the whole run is stopped, as a batch system stops it, is no part of a measurement.
load ../helpers

family() {
    echo "$1"
    for child in $(ps -o pid= --ppid "$1"); do family "$child"; done
}

# passes_though_stopped: runs standard input as a body, and stops the run for 2 s once the body has
# called ready(). The file "resumed" appears as it goes on.
passes_though_stopped() {
    {
        echo 'local function ready() assert(io.open("ready", "w")):close() end'
        echo 'pp.scenario("case", { covers = { "pool.submit.once" }, run = function(t)'
        cat
        echo 'end })'
    } | scenario case.lua
    poolproof run --out out case.lua &
    local top=$! processes
    until [[ -e ready ]]; do kill -0 "$top" && sleep 0.01; done
    mapfile -t processes < <(family "$top")
    kill -STOP "${processes[@]}"
    sleep 2
    touch resumed
    kill -CONT "${processes[@]}"
    wait "$top"
}

@test "a timed wait does not run out while the run is stopped" {
    passes_though_stopped <<'LUA'
local done = t:gate()
t:thread_pool({ threads = 2 }):submit(function()
  ready()
  repeat until io.open("resumed")
  t:burn(0.1):run()
  done:open()
end)
t:check(done:wait(1.9), "the task ended in time")
LUA
}

@test "t:now leaves the stop out, even if the case was blocked, and nothing else" {
    passes_though_stopped <<'LUA'
local start = t:now()
ready()
os.execute("until [ -e resumed ]; do sleep 0.01; done")
t:at_most(t:now() - start, 1.9)
start = t:now()
os.execute("sleep 1")
t:at_least(t:now() - start, 0.3)
LUA
}

@test "a stop does not cut short the time in which idle threads are watched" {
    passes_though_stopped <<'LUA'
local watched = t:gate()
local spinner = t:spawn(function()
  ready()
  repeat until io.open("resumed")
  t:burn(0.1):run()
  return watched:is_open()
end)
t:idle_cpu(1.9)
watched:open()
t:check(not spinner:join(), "the watch outlasted the stop")
LUA
}
