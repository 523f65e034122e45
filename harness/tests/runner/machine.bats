#!/usr/bin/env bats
# shellcheck disable=SC2016 # the scenarios hold commands for another shell
# What the machine does to a run is never charged to the backend, and loses no result.
load ../helpers
load ../reports/checks
load background
load task_pool

teardown() {
    [[ ! $runner ]] || kill -KILL "$runner" 2>/dev/null || true
}

family() {
    local child
    echo "$1"
    for child in $(ps -o pid= --ppid "$1"); do family "$child"; done
}

@test "time for which a run is suspended does not count" {
    scenario a.lua <<'END'
pp.scenario("x", { matrix = { n = { 1 } }, timeout = 3, run = function() os.execute("touch 1; until test -e go; do sleep 0.1; done") end })
pp.scenario("y", { explore = 1, timeout = 3, run = function() os.execute("touch 2; until test -e go; do sleep 0.1; done") end })
END
    poolproof run a.lua -j2 --out out >console 2>&1 3>&- &
    runner=$!
    eventually test -e 1 -a -e 2
    mapfile -t stopped < <(family "$runner")
    kill -STOP "${stopped[@]}" || true
    sleep 4
    kill -CONT "${stopped[@]}" || true
    sleep 0.3
    touch go
    finish
    never_says TIMEOUT
    same "$(status_of a/x)" pass
}

@test "nor does time for which nobody reads a case's output" {
    scenario a.lua <<'END'
pp.scenario("x", { timeout = 2, run = function()
  os.execute("touch started; until test -e go; do sleep 0.01; done")
  io.write(("x"):rep(1 << 20))
end })
END
    poolproof run a.lua --out out >console 2>&1 3>&- &
    runner=$!
    eventually test -e started
    kill -STOP "$runner"
    touch go
    sleep 3
    kill -CONT "$runner"
    finish
    same "$status" 0
}

@test "a case or a trial that is killed from outside breaks no clause, and is run on resuming" {
    for fields in "" "explore = 5," 'sweep = { "thread_start" },'; do
        for signal in KILL TERM; do
            rm -rf out ran
            task_pool
            one_task "$fields" "if io.open('ran', 'a'):write('x'):seek('end') == ${fields:+1 + }1 then
                os.execute('kill -$signal \$PPID') end"
            run -3 poolproof run a.lua --backend ./pool.so --out out
            agrees
            says "NOT-RUN a/x"
            says "SIG$signal from outside"
            never_says breaks
            run -0 poolproof run a.lua --backend ./pool.so --out out --resume
        done
    done
}

@test "a thread or a descriptor that the machine refuses breaks no clause" {
    task_pool
    # No room at all, and room for everything but a thread's stack.
    for spare in 0 4000000; do
        one_task 'explore = 5,' "local bytes = io.open('/proc/self/statm'):read('n') * $(getconf PAGESIZE)
            os.execute('prlimit --pid \$PPID --as=' .. bytes + $spare)"
        run -3 prlimit --stack=8388608 poolproof run a.lua --backend ./pool.so --out out
        says "the machine refused"
        never_says breaks
    done
    one_task '' 'os.execute("prlimit --nofile=3 --pid $PPID") t:check(io.open("a.lua") ~= nil)'
    run -3 poolproof run a.lua --backend ./pool.so --out out
    says "the machine refused a file descriptor"
}

@test "a low limit on processes gives an incomplete run at every stage" {
    ((EUID == 0)) || skip "it takes root to count one user's processes alone"
    cmake --install "$BUILD" --prefix "${shared:=$(mktemp -d)}" >/dev/null
    chmod a+rwx "$shared"
    for limit in 1 2 3 4 5; do
        run -3 env -C "$shared" setpriv --reuid $((200000 + $$)) --regid 65534 --clear-groups \
            prlimit --nproc=$limit bin/poolproof run -j1 --filter 'thread_pool/loops/*' --out out
        never_says breaks
    done
    rm -rf "$shared"
}

# on_small_disk SIZE COMMAND: runs a shell command with a file system of that size as out/.
on_small_disk() {
    mkdir -p out kept
    unshare --map-root-user --mount true || skip "this machine allows no mounts"
    run unshare --map-root-user --mount sh -c \
        "mount -t tmpfs -o size=$1 none out && { $2; }; status=\$?; cp -r out/. kept; exit \$status"
}

@test "logs are given up before results, and the folder stays usable" {
    scenario a.lua <<'END'
pp.scenario("x", { matrix = { size = { 300000, 20000000, 800000, 800001 } }, run = function(t, p)
  io.write(("x"):rep(p.size))
  t:fail("the real failure")
end })
pp.scenario("y", { run = function() end })
END
    on_small_disk 2m "poolproof run a.lua --out out; poolproof run a.lua --out out"
    same "$status" 1
    agrees kept
    same "${lines[-1]}" "1 passed, 4 failed, 0 skipped"
    same "$(xpath 'count(//failure[contains(@message, "the real failure")])' kept)" 4
}

@test "so is what many cases print" {
    trivial a.lua 100
    sed -i 's/function() end/function() io.write(("x"):rep(30000)) end/' a.lua
    on_small_disk 1m "poolproof run a.lua --out out"
    same "$status" 0
    agrees kept
    grep -q "the disk was nearly full" kept/junit.xml
}

@test "a standard output that does not block loses nothing" {
    trivial a.lua 640
    sed -i 's/"case"/("long"):rep(40)/' a.lua
    perl -MFcntl -e 'fcntl(STDOUT, F_SETFL, O_NONBLOCK); exec @ARGV' poolproof run a.lua --out out |
        { sleep 2 && cat; } >console
    same "$(grep -c '^PASS' console) $(tail -1 console)" "640 640 passed, 0 failed, 0 skipped"
}
