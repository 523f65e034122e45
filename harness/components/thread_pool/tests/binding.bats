#!/usr/bin/env bats
# The Lua calls for thread pools: their answers to misuse and to a lacking library.
load ../../../tests/helpers

@test "a misspelt option is an error that names the right one" {
    body_gives error "denormal_as_zero" <<<'t:thread_pool({ denormals_as_zero = true })'
}

@test "a value of the wrong kind is an error" {
    body_gives error "threads" <<<'t:thread_pool({ threads = -1 })'
    body_gives error "t:thread_manager" <<<'t:thread_pool({ manager = t:counter() })'
    body_gives error "CPU numbers" <<<'t:set_cpus({ 1 << 40 })'
}

@test "a closed pool cannot be used" {
    body_gives error "this thread pool is closed" <<'LUA'
local pool = t:thread_pool({ threads = 2 })
pool:close()
pool:parallel_for(2, t:counter())
LUA
}

@test "a forked child's failure is the case's" {
    body_gives fail "in the child" <<<'t:fork(function() t:fail("in the child") end)'
    body_gives fail "in the child" <<<'t:fork(function() error("in the child") end)'
}

@test "the CPU time of other threads is seen" {
    body_gives pass "1 passed" <<'LUA'
local stop = t:gate()
t:spawn(function() repeat until stop:is_open() end)
local used = 0
repeat used = used + t:idle_cpu(0.01) until used > 0.005
stop:open()
LUA
}

@test "what a library lacks skips the case by name" {
    local lacking=(--backend pthreadpool)
    body_gives skip "thread_pool.submit" "${lacking[@]}" <<<'t:thread_pool():submit(t:counter())'
    body_gives skip "thread_pool.affinity" "${lacking[@]}" <<<'t:thread_pool({ affinity = "1" })'
}
