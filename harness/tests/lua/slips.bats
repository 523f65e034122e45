#!/usr/bin/env bats
# Slips that Lua would pass over in silence. passing/lookalikes.lua has what only resembles them.
load ../helpers

# slip BODY MESSAGE
slip() {
    body_gives error "$2" <<<"$1"
}

@test "an argument that would be ignored is an error" {
    slip "t:thread_pool():submit(print, 5)" "'submit' takes at most 1 argument, and would ignore argument 2, 5"
    says case.lua:3
    slip "t:tally(2):expect(0, nil, 7)" "argument 3, 7"
    slip "t:counter():get(t:counter():get())" "'get' takes at most 0"
    slip "return t:gate():open(false)" "argument 1, false"
    slip "t:equal(1, 1, 'note', ('text'):find('t'))" "'equal' takes at most 3"
    slip "t:spawn(t:counter(), 2)" "'spawn' takes at most 1"
    slip "t:spawn(function() t:now(1) end)" "'now' takes at most 0"
    slip "pcall(t.gate, t, 1)" "'gate' takes at most 0"
    slip "t:try(t.thread_pool, t, {}, {})" "'thread_pool' takes at most 1"
    slip "coroutine.resume(coroutine.create(t.gate), t, 1)" "'gate' takes at most 0"
}

@test "so is one of pp.scenario" {
    scenario case.lua <<<'pp.scenario("case", { run = print }, { explore = true })'
    run ! poolproof run --out out case.lua
    says "'scenario' takes at most 2"
}

@test "a note that is not text is an error" {
    slip "t:check(3, 4)" "not 4; to compare two values, use t:equal"
    slip "t:check(true, false)" "must be text, not false"
    slip "t:check(3, math.abs(4))" "must be text, not 4"
    slip "t:check({ 1 }, { 2 })" "must be text, not {2}"
    slip "t:equal(1, 1, 2)" "argument 3 of this check is its note"
    slip "t:at_most(1, 2, 3)" "must be text"
    slip "t:near(1, 1, 1, t:gate())" "must be text, not gate"
}

@test "a method that is not called is no condition" {
    slip "t:check(t:gate().is_open)" "the condition is a method"
}

@test "a list with a gap or a name in it is an error" {
    slip "t:set_cpus({ t:this_thread().cpus[1], other = 1 })" "not a list of CPU numbers"
    slip "t:fails({ 'invalid', also = 'bsuy' }, t.thread_pool, t, { threads = 2, affinity = 'x' })" \
        "not a list of statuses"
    scenario case.lua <<'LUA'
pp.scenario("case", { needs = { "event_pool" }, matrix = { api = { "level-zero" } }, run = function(t)
  local queue = t:event_pool():queue()
  queue:launch({ after = { first = queue:launch() } })
end })
LUA
    run -1 poolproof run --out out case.lua
    says "'after' must be a list of events"
}

@test "an error in a finalizer is an error, wherever and whenever it would run" {
    local object="setmetatable({}, { __gc = function() error('boom') end })"
    slip "$object collectgarbage()" "a finalizer failed"
    says "case.lua:3: boom"
    slip "$object" boom
    slip "warn('@off') kept = debug.$object" boom
    slip "t:spawn(function() $object end)" boom
    slip "t:spawn(function() package.loaded.kept = $object end)" boom
    slip "t:thread_pool({ threads = 2 }):parallel_for(4, function() $object end)" boom
    slip "t:thread_pool({ threads = 2 }):submit(function() $object end)" boom
    slip "t:fork(function() $object collectgarbage() end)" boom
}

@test "a finalizer of a file's top level counts too" {
    local object="setmetatable({}, { __gc = function() error('boom') end })"
    scenario garbage.lua <<<"$object pp.scenario('case', { run = print })"
    run ! poolproof run --out out garbage.lua
    says boom
    scenario kept.lua <<<"kept = $object pp.scenario('case', { run = print })"
    run -1 poolproof run --out out kept.lua
    says boom
    [ "$(status_of case)" = error ]
}

@test "a check in a finalizer or in __close is made" {
    body_gives fail "made" <<<"kept = setmetatable({}, { __gc = function() t:fail('made') end })"
    slip "local _ <close> = setmetatable({}, { __close = function() t:nope() end })" nope
}

@test "a warning goes to the case's output" {
    body_gives fail "Lua warning: one two" <<<"warn('one', ' two') t:fail()"
}

@test "a write to the standard library is an error before another thread can miss it" {
    slip "local gate = t:gate()
        t:spawn(function() math.tau = 6 gate:open() t:gate():wait() end)
        gate:wait() t:equal(math.tau, 6)" "table 'math'"
    slip "local done = t:counter()
        t:thread_pool({ threads = 2 }):submit(function() os.seen = 1 done:add() t:gate():wait() end)
        done:wait(1) t:equal(os.seen, 1)" "table 'os'"
    slip "local done = t:counter()
        t:spawn(t:steps(function() io.seen = 1 end, done)) done:wait(1) t:equal(io.seen, 1)" "table 'io'"
    slip "t:spawn(function() setmetatable(table, { __index = print }) end)" "table 'table'"
}
