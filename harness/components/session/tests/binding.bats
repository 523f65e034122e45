#!/usr/bin/env bats
# The Lua calls for sessions: their answers to misuse and to a lacking library.
load ../../../tests/helpers

@test "a misspelt lane or a value of the wrong kind is an error" {
    body_gives error "inter_op" <<<'t:environment():session():submit(t:counter(), "interop")'
    body_gives error "t:work_callbacks" <<<'t:environment():session({ callbacks = {} })'
}

@test "work callbacks serve one session" {
    body_gives error "given to a session already" <<'LUA'
local environment, callbacks = t:environment(), t:work_callbacks()
environment:session({ callbacks = callbacks })
environment:session({ callbacks = callbacks })
LUA
}

@test "a library with no sessions skips the case by name" {
    body_gives skip "capability session" --backend pthreadpool <<<'t:environment()'
}
