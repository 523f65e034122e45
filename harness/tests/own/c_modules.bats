#!/usr/bin/env bats
# What a Lua module in C does is on the backend's account.
load ../helpers

# module STATUS TEXT [FIELDS]: standard input is the body, which has `boxes`.
module() {
    scenario case.lua <<LUA
${TOP:-}
pp.scenario("case", { ${3:-} run = function(t) local boxes = require("boxes") $(cat) end })
LUA
    LUA_CPATH="$BUILD/tests/?.so" run poolproof run case.lua --out out
    [ "$(status_of case)" = "$1" ]
    says "$2"
}

@test "its leaks fail, however its function is reached" {
    module fail 'leak (boxes.c:' <<<'boxes.leak()'
    TOP='require("boxes")' module fail '1000 bytes' <<<'boxes.leak()'
    module fail '1000 bytes' <<<'boxes.box(os.clock)()'
    module fail '1000 bytes' <<<'coroutine.wrap(boxes.leak)()'
    module fail '1000 bytes' <<<'t:spawn(function() boxes.leak() end):join()'
}

@test "state made once, objects that Lua collects and the harness's memory are no leaks" {
    local body='boxes.keep_once()
        local box = boxes.box(function() t:tally(9) end)
        t:spawn(function() require("boxes").box(os.clock) end):join()'
    module pass '' <<<"$body"
    module pass '' 'explore = 5, sweep = { "malloc" },' <<<"$body"
    TOP='require("boxes")' module pass '' <<<"$body"
}

@test "its allocations are swept" {
    module pass '4 fault points' 'sweep = { "malloc" },' <<<'pcall(boxes.pair)'
    module fail 'malloc point 2 (once): leaked' 'sweep = { "malloc" },' <<<'pcall(boxes.pair, true)'
    module inconclusive 'call the module through pcall' 'sweep = { "malloc" },' <<<'boxes.pair()'
}
