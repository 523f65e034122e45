#!/usr/bin/env bats
# What the harness makes of a plug-in's description.
load ../helpers

PLUGIN=$BUILD/tests/declaring.so

# refused OPTION MESSAGE
refused() {
    scenario any.lua <<<'pp.scenario("any", { run = print })'
    run -2 poolproof run --out out --backend "$PLUGIN" --set "$1" any.lua
    says "$2"
}

@test "capabilities, bounds and explanations reach the scenario" {
    scenario asks.lua <<'LUA'
pp.scenario("asks", { run = function(t)
  t:check(t:has("thread_pool.nested") and t:has("thread_pool.submit"))
  t:check(not t:has("thread_pool.wait") and not t:has("thread_pool.fork") and not t:has("cache"))
  t:equal(t:bound("thread_pool.queue_length"), 7)
  t:equal(t:bound("thread_pool.spin_microseconds"), nil)
  local pool = t:thread_pool({ threads = 1 })
  t:check(t:fails("exhausted", pool.submit, pool, print).message:find("on holiday"))
end })
LUA
    run -0 poolproof run --out out --backend "$PLUGIN" asks.lua
}

@test "a plug-in with shorter structs loads, and lacks what they leave out" {
    scenario old.lua <<'LUA'
pp.scenario("old", { run = function(t)
  t:check(not t:has("thread_pool.submit") and not t:has("session") and not t:has("event_pool"))
  local visits = t:tally(3)
  t:thread_pool({ threads = 1 }):parallel_for(3, visits)
  visits:expect(1)
end })
LUA
    run -0 poolproof run --out out --backend "$PLUGIN" --set shape=short old.lua
}

@test "a wrong description is refused with its cause" {
    refused shape=new "too new: it was built for version 3"
    refused shape=misspelt "did you mean 'thread_pool.nested'?"
    refused shape=bound "unknown bound 'thread_pool.queue'"
    refused shape=incomplete "thread_pool has no 'destroy'"
    refused shape=sizeless "does not begin with its size"
    refused shape=refusing "failed to open: no licence file"
    refused shpae=short "unknown backend option 'shpae'; did you mean 'shape'?"
}

@test "backend.h compiles alone, as C and as C++" {
    cc -std=c11 -pedantic -Wall -Wextra -Werror -fsyntax-only "$SOURCE/harness/include/poolproof/backend.h"
    c++ -std=c++11 -pedantic -Wall -Wextra -Werror -fsyntax-only -x c++ \
        "$SOURCE/harness/include/poolproof/backend.h"
}
