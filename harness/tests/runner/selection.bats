#!/usr/bin/env bats
load ../helpers
load ../reports/checks

one() {
    mkdir -p "$(dirname "$1")"
    scenario "$1" <<<"pp.scenario('${2:-x}', { run = function() end })"
}

@test "an id does not depend on the working folder or on how the file is named" {
    one suite/a.lua
    one suite/deep/b.lua
    same "$(poolproof list suite)" $'a/x\ndeep/b/x'
    same "$(cd suite && poolproof list .)" $'a/x\ndeep/b/x'
    same "$(cd / && poolproof list "$BATS_TEST_TMPDIR/suite/")" $'a/x\ndeep/b/x'
    same "$(poolproof list ./suite/deep/../a.lua)" a/x
    same "$(poolproof list suite/deep/b.lua suite suite/a.lua suite)" $'a/x\ndeep/b/x'
}

@test "a shipped file keeps its id when it is named by path" {
    same "$(poolproof list "$SOURCE/scenarios/cache")" "$(poolproof list --filter 'cache/*')"
    same "$(poolproof list "$SOURCE/scenarios/cache/keys.lua")" "$(poolproof list --filter 'cache/keys/*')"
    run -0 poolproof list
    [[ $'\n'$output != *$'\n'@(lib|contract)/* ]]
}

@test "files of one name are told apart by their folders" {
    one red/same/a.lua
    one blue/same/a.lua
    same "$(poolproof list red/same/a.lua blue/same)" $'blue/same/a/x\nred/same/a/x'
}

@test "two cases with one id are an error" {
    one suite/a.lua b/c
    one suite/a/b.lua c
    run -1 poolproof run suite --out out
    same "$(statuses)" $'a/b/c (duplicate) error\na/b/c pass'
    says "suite/a.lua and suite/a/b.lua both declare"
}

@test "in a folder, modules are not taken for scenario files" {
    one suite/a.lua
    mkdir suite/lib suite/.git suite/parts
    echo 'return {}' | tee suite/{lib/one,.git/two,helper,parts/late,stray}.lua
    scenario suite/b.lua <<'END'
require "helper"
pp.scenario("x", { run = function() require('parts.late') end })
END
    ln -s . suite/loop
    run -1 poolproof run suite --out out
    same "$(statuses)" $'a/x pass\nb/x pass\nstray/(load) error'
    run -1 poolproof run suite/helper.lua suite/b.lua --out out
    says "helper.lua declares no scenario"
}

@test "filters, tags and clauses select" {
    scenario a.lua <<'END'
local function run() end
pp.scenario("m", { matrix = { n = { 1, 2 } }, tags = { "leak" }, run = run })
pp.scenario("m1", { covers = { "cache.key", "cache.hit" }, tags = { "slow", "leak" }, run = run })
pp.scenario("other", { tags = { "teardown" }, run = run })
END
    same "$(poolproof list a.lua --filter 'a/m[n=1]')" 'a/m[n=1]'
    same "$(poolproof list a.lua --filter '*2]' --filter '?/other')" $'a/m[n=2]\na/other'
    same "$(poolproof list a.lua --tag slow --tag teardown)" $'a/m1\na/other'
    same "$(poolproof list a.lua --clause cache.hit)" 'a/m1'
    same "$(poolproof list a.lua --tag leak --filter '*1*')" $'a/m[n=1]\na/m1'
    run -0 poolproof run a.lua --filter 'a/m[n=2]' --out out
    same "$(statuses)" 'a/m[n=2] pass'
}

@test "selecting nothing exits 2" {
    one a.lua
    mkdir empty
    run -2 poolproof run a.lua --filter x
    says "no case matches --filter 'x'. A filter must match a whole id: try '*x*'"
    run -2 poolproof run a.lua --filter 'z*' --shard 1/2
    run -2 poolproof run a.lua --clause cache.hti
    says "the nearest is 'cache.hit'"
    run -2 poolproof run empty
    says "found no scenario file"
    run -2 poolproof run a.lua missing.lua
    says "cannot read missing.lua"
}

@test "a run whose cases are all skipped exits 2" {
    scenario a.lua <<<'pp.scenario("x", { run = function(t) t:skip("not today") end })'
    run -2 poolproof run a.lua --out out
    says "1 not today"
    says "no case ran"
    agrees
}

@test "a filter does not hide a file that is broken" {
    one good.lua
    echo 'this is not Lua' >bad.lua
    run -1 poolproof run good.lua bad.lua --filter 'good/*' --out out
    same "$(statuses)" $'bad/(load) error\ngood/x pass'
    run -1 --separate-stderr poolproof list good.lua bad.lua
    same "$output" good/x
    echo 'error("no place", 0)' >bad.lua
    run -1 poolproof list bad.lua
    says "bad/(load): no place"
}

@test "a byte-order mark, CRLF, a shebang and an awkward path change nothing" {
    mkdir 'my café; "ñ"?'
    scenario clean.lua <<<'pp.scenario("x", { run = function(t) t:equal(1, 2) end })'
    { printf '\xef\xbb\xbf#!/usr/bin/env -S poolproof run\r\n' && sed 's/$/\r/' clean.lua; } >'my café; "ñ"?/é 1.lua'
    run -1 poolproof run my* --out out
    same "$(statuses)" 'é 1/x fail'
    says '/é 1.lua:3'
    run -1 poolproof replay "$(token_of x)"
    says 'FAIL é 1/x'
}

@test "a file is loaded once for each job, not for each case" {
    trivial a.lua 50
    echo 'io.open("loads", "a"):write("x"):close()' >>a.lua
    run -0 poolproof run a.lua -j2 --out out
    same "$(<loads)" xxx
}

@test "shards split the plan exactly, and one may be empty" {
    trivial a.lua 7
    same "$(for i in 1 2 3; do poolproof list a.lua --shard "$i/3"; done | sort)" "$(poolproof list a.lua)"
    run -0 poolproof run a.lua --shard 8/8 --out out
    agrees
}

@test "one word that matches nothing is named, even among others that do" {
    scenario b.lua <<<'pp.scenario("x", { tags = { "quick" }, covers = { "cache.hit" }, run = function() end })'
    run -2 poolproof run b.lua --out out --filter 'b/*' --filter 'c/*' --filter x
    says "--filter 'c/*'"
    says "try '*x*'"
    never_says "'b/*'"
    run -2 poolproof run b.lua --out out --tag quick --tag quikc
    says "--tag 'quikc'; the nearest is 'quick'"
    run -2 poolproof list b.lua --clause cache.hit --clause cache.key
    says "--clause 'cache.key'"
    run -0 poolproof run b.lua --out out --filter 'b/*' --filter '*x' --tag quick --shard 2/2
}
