#!/usr/bin/env bats
load ../helpers
load ../reports/checks

@test "a token replays its case alone, with its seed, from any folder, and writes nothing" {
    scenario a.lua <<'END'
pp.scenario("x", { matrix = { n = { 1, 2 } }, run = function(t)
  t:fail("drew " .. math.random(1 << 40) .. " at size " .. t:size({ quick = 1, nightly = 2 }))
end })
END
    run -1 poolproof run a.lua --profile nightly --out out
    token=$(token_of 'n=2')
    [[ $token =~ ^1-[A-Za-z0-9._-]+$ ]]
    says "  poolproof replay $token"
    [[ $(xpath 'string(//testcase[2]/failure)') == *"poolproof replay $token"* ]]
    message=$(jq -r 'select(.id == "a/x[n=2]") | .findings[0].message // empty' out/results.jsonl)
    mkdir elsewhere && cd elsewhere
    run -1 poolproof replay "$token"
    says "$message"
    says "at size 2"
    never_says "n=1"
    same "$(ls -A)" ""
}

@test "a token holds the backend and its options, and serves in another checkout" {
    mkdir first && cd first
    cp "$BUILD/tests/unruly-plain.so" .
    scenario a.lua <<<'pp.scenario("x", { run = function(t) t:thread_pool({ threads = 1 }) end })'
    run -1 poolproof run a.lua --backend unruly-plain.so --set create=aborting --out out
    cd .. && mv first second && cd second
    run -1 poolproof replay "$(token_of x)"
    says SIGABRT
}

@test "a failure in a later repetition replays with that repetition's seed" {
    scenario a.lua <<<'pp.scenario("x", { run = function(t) t:check(math.random(8) > 1) end })'
    for seed in 1 2 3; do
        run -1 poolproof run a.lua --seed "$seed" --repeat 80 --out out
        run -1 poolproof replay "$(token_of x)"
    done
}

@test "a token holds the schedule that failed" {
    scenario a.lua <<'END'
pp.scenario("x", { explore = 2000, run = function(t)
  if t:size({ quick = 0, controlled = 1 }) == 0 then return end
  local claims = t:counter()
  local function claim() if claims:get() == 0 then claims:add(1) end end
  local other = t:spawn(claim)
  claim()
  other:join()
  t:equal(claims:get(), 1)
end })
END
    run poolproof run a.lua --out out
    [[ $output != *"sanitizer build"* ]] || skip "a sanitizer build has no scheduler"
    token=$(token_of x)
    [[ $token == 1-*.* ]]
    for _ in 1 2 3; do
        run -1 poolproof replay "$token"
        says "expected 1, got 2"
    done
}

@test "replay says when the case passes, has gone, or has lost its file" {
    scenario a.lua <<<'pp.scenario("x", { run = error })'
    run -1 poolproof run a.lua --out out
    token=$(token_of x)
    scenario a.lua <<<'pp.scenario("new", { run = error }) pp.scenario("x", { run = type })'
    run -0 poolproof replay "$token"
    says "did not fail this time"
    scenario a.lua <<<'pp.scenario("renamed", { run = error })'
    run -2 poolproof replay "$token"
    says "no longer declares"
    rm a.lua
    run -2 poolproof replay "$token"
    says "cannot read the token's scenario file"
}

@test "a file that did not load has a token too" {
    echo 'not Lua' >a.lua
    run -1 poolproof run a.lua --out out
    run -1 poolproof replay "$(token_of load)"
    says "a.lua:1:"
}

@test "a damaged token is refused" {
    scenario a.lua <<<'pp.scenario("x", { run = error })'
    run -1 poolproof run a.lua --out out
    token=$(token_of x)
    run -2 poolproof replay "${token%??}"
    says damaged
    run -2 poolproof replay "2${token#1}"
    says "version 2"
    run -2 poolproof replay nonsense
    says "not a replay token"
}

@test "--gdb stops at the failure" {
    gdb -q -batch -ex run true 2>&1 | grep -q 'exited normally' || skip "gdb cannot run programs here"
    scenario a.lua <<<'pp.scenario("x", { run = function(t) t:equal(1, 2) end })'
    run -1 poolproof run a.lua --out out
    run poolproof replay --gdb "$(token_of x)" <<<backtrace
    says SIGTRAP
    says pp_finding_end
}
