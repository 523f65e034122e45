#!/usr/bin/env bats
# How a body goes wrong, and what is said of it.
load ../helpers

# ends STATUS BODY MESSAGE: the body stands on line 3.
ends() {
    scenario case.lua <<<"pp.scenario('name', { covers = { 'pool.for.once' }, run = function(t)
        $2
    end })"
    run -1 poolproof run --out out case.lua
    says "$3"
    [ "$(status_of name)" = "$1" ]
}

@test "a failed check shows both values, its clause and its line" {
    ends fail "t:equal(1 + 1, 3, 'sum')" "sum: expected 3, got 2"
    says "case.lua:3"
    says pool.for.once
    ends fail "t:equal('1', 1)" 'expected 1, got "1"'
    ends fail "t:equal(0.1 + 0.2, 0.3)" "expected 0.3, got 0.30000000000000004"
    ends fail "t:equal({ a = { 1, 2 } }, { a = { 1, 3 } })" 'at ["a"][2]: expected 3, got 2'
    ends fail "t:equal({ 1, 2 }, { 1 })" "at [2]: expected nil, got 2"
    ends fail "t:not_equal({}, {})" "expected anything but {}"
    ends fail "t:at_most(2, 1)" "expected at most 1, got 2"
    ends fail "t:at_least(nil, 1)" "expected at least 1, got nil"
    ends fail "t:near(0/0, 1, 0.5)" "expected within 0.5 of 1"
    ends fail "t:check(false)" "the condition does not hold"
    ends fail "t:tally(3):expect(1)" "index 1 has a count of 0, expected 1; 3 of 3"
    ends fail "t:clause('pool.wait'):fail('why')" pool.wait
}

@test "error, assert and a backend's error fail the case" {
    ends fail "error('on purpose')" "on purpose"
    ends fail "assert(nil, 'asserted')" asserted
    ends fail "error({ code = 7 })" "{code = 7}"
    ends fail "coroutine.wrap(error)('inside')" inside
    ends fail "coroutine.wrap(function() coroutine.wrap(assert)(false, 'deep') end)()" deep
    ends fail "coroutine.wrap(t.thread_pool)(t, { threads = 2, affinity = 'x' })" "'invalid'"
    ends fail "t:thread_pool({ threads = 2, affinity = 'x' })" "returned the error 'invalid'"
    ends fail "t:fails('invalid', print)" 'expected the error "invalid", but the call succeeded'
    ends fail "t:fails('busy', t.thread_pool, t, { threads = 2, affinity = 'x' })" "'invalid'"
}

@test "a failure cannot be caught, and does not wait for blocked threads" {
    ends fail "pcall(t.equal, t, 1, 2)" "expected 2, got 1"
    ends fail "t:try(error, 'not a status')" "not a status"
    ends fail "local thread <close> = t:spawn(t:gate()) error('first')" first
    ends fail "t:spawn(function() t:equal(1, 2) end) t:gate():wait()" case.lua:3
    ends fail "t:thread_pool({ threads = 2 }):parallel_for(9, function(i) assert(i < 9) end)" assertion
}

@test "misuse is an error, not a failure" {
    ends error "t:equl(1, 1)" "did you mean 'equal'?"
    ends error "t.equal(1, 1)" "call methods with ':'"
    ends error "coroutine.wrap(function() t:equl(1, 1) end)()" "did you mean 'equal'?"
    ends error "local once = coroutine.wrap(print) once() once()" "cannot resume dead coroutine"
    ends error "t:equal(1)" "value expected"
    ends error "local missing missing()" "attempt to call a nil value"
    ends error "t:thread_pool({ thraeds = 2 })" "did you mean 'threads'?"
    ends error "t:fails('invalld', print)" "did you mean 'invalid'?"
    ends error "pp.scenario('late', { run = print })" "only while the file loads"
    ends error "os.exit(0)" "os.exit cannot end a scenario"
    ends error "pcall(os.exit, 1)" "os.exit cannot end a scenario"
    ends error "t:gate().open(t:counter())" "expected a gate first, not a counter"
    ends error "local body = t:counter() for _ = 1, 1e5 do body = t:steps(body) end t:spawn(body)" \
        "nested more than 1000 deep"
    ends error "local function f() return 1 + f() end f()" "stack overflow"
    ends error "local all, big = {}, ('x'):rep(1e6) for i = 1, 1e9 do all[i] = big .. i end" "limit of 512 MiB"
    ends error "t:tally(1 << 40)" "limit of 1024 MiB"
}

@test "a write to a copy is an error, on whichever thread it ran" {
    ends error "local n = 0 t:spawn(function() n = n + 1 end):join()" "the upvalue 'n'"
    says "t:counter()"
    says case.lua:3
    ends error "local seen = { 0 } t:spawn(function() seen[1] = 1 end)" "seen[1]"
    ends error "local set = { a = { b = 1 } } t:spawn(function() set.a.b = nil end)" 'a["b"]'
    ends error "t:spawn(function() total = 1 end)" 'the global "total"'
    ends error "local list = {} t:spawn(function() table.insert(list, 1) end)" "list[1]"
    ends error "local n = 0 t:thread_pool({ threads = 1 }):parallel_for(9, function(i)
        if i == 9 then n = i end end) t:equal(n, 9)" "the upvalue 'n'"
    ends error "local n, gate = 0, t:gate()
        t:spawn(function() n = 1 gate:open() t:gate():wait() end) gate:wait() t:equal(n, 1)" "'n'"
    ends error "local n, done = 0, t:counter()
        t:spawn(function() n = 1 done:add() t:gate():wait() end) done:wait(1) t:equal(n, 1)" "'n'"
    ends error "local object = {} t:spawn(function() setmetatable(object, {}) end)" "metatable"
}

@test "a write to a thread's argument is an error too" {
    ends error "t:spawn(function(results) results.sum = 1 end, {})" 'key "sum" of a table'
    says case.lua:3
    ends error "local n = 0 t:spawn(pcall, function() n = 1 end)" "the upvalue 'n'"
    ends error "t:spawn(table.insert, {}, 'x')" "key 1 of a table"
}

@test "so is another thread's write to the standard library" {
    ends error "t:spawn(function() string.trim = print end):join() t:check(string.trim)" "table 'string'"
    says case.lua:3
    ends error "t:spawn(function() math.pi = 3 end)" "table 'math'"
    ends error "t:thread_pool({ threads = 1 }):parallel_for(9, function(i)
        if i == 9 then os.time = nil end end)" "table 'os'"
}

@test "growth fails a plateau check, with the stack that made it" {
    ends fail "t:plateau('threads', 1, function() t:thread_pool({ threads = 2 }) end)" \
        "live threads grew from 1 after 1 operations to 10 after 10"
    says pp_thread_pool_create
}

@test "a skip gives its reason" {
    scenario case.lua <<'LUA'
pp.scenario("passes", { run = function() end })
pp.scenario("by hand", { run = function(t) t:skip("not today") error("unreached") end })
pp.scenario("by need", { needs = { "cache" }, run = error })
pp.scenario("by clause", { covers = { "pool.for.nested" }, run = error })
LUA
    run -0 poolproof run --out out --backend pthreadpool case.lua
    says "1 passed, 0 failed, 3 skipped"
    grep -q "not today" out/junit.xml
    grep -q "needs the capability cache" out/junit.xml
    grep -q "needs the capability thread_pool.nested" out/junit.xml
}
