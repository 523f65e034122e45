#!/usr/bin/env bats
# What pp.scenario accepts, and what it says of the rest.
load ../helpers

# refused FIELDS MESSAGE
refused() {
    scenario bad.lua <<<"pp.scenario('name', { $1 })"
    run -1 poolproof run --out out bad.lua
    says "$2"
    says "bad.lua:2"
    [ "$(status_of bad)" = error ]
}

@test "a matrix gives a case for each combination, with sorted keys" {
    scenario grid.lua <<'LUA'
pp.scenario("grid", { matrix = { b = { "x", true }, a = { 1, 2.5 } }, run = function(t, p)
  t:check((p.a == 1 or p.a == 2.5) and (p.b == "x" or p.b == true))
end })
pp.scenario("device", { needs = { "event_pool" }, run = function() end })
LUA
    run -0 poolproof list grid.lua
    diff - <(echo "$output") <<'IDS'
grid/grid[a=1,b=x]
grid/grid[a=1,b=true]
grid/grid[a=2.5,b=x]
grid/grid[a=2.5,b=true]
grid/device[api=cuda]
grid/device[api=level-zero]
IDS
    run -0 poolproof run --out out --filter 'grid/grid*' grid.lua
    says "4 passed"
}

@test "misspelt names suggest the nearest" {
    refused "run = print, tgas = {}" "unknown scenario field 'tgas'; did you mean 'tags'?"
    refused "run = print, covers = { 'pool.for.onse' }" "did you mean 'pool.for.once'?"
    refused "run = print, needs = { 'threadpool' }" "did you mean 'thread_pool'?"
    refused "run = print, sweep = { 'maloc' }" "did you mean 'malloc'?"
    refused "run = print, needs = { 'driver' }, matrix = { api = { 'cude' } }" "did you mean 'cuda'?"
}

@test "fields of the wrong shape are refused" {
    refused "" "has no 'run' function"
    refused "run = 1" "'run' must be a function"
    refused "run = print, tags = 'leak'" "'tags' must be a list of strings"
    refused "run = print, tags = { leak = true }" "'tags' must be a list of strings"
    refused "run = print, timeout = -1" "'timeout' must be from"
    refused "run = print, timeout = 0/0" "'timeout' must be from"
    refused "run = print, explore = 'yes'" "'explore' must be true, false or a number"
    refused "run = print, matrix = { n = {} }" "'n' must have a list of values"
    refused "run = print, matrix = { n = { 1, '1' } }" "has the value 1 twice"
    refused "run = print, matrix = { n = { {} } }" "'n' has a table"
    refused "run = print, matrix = { { 1, 2 } }" "keys must be names"
}

@test "a huge matrix is refused without being expanded" {
    local ten="{ 1, 2, 3, 4, 5, 6, 7, 8, 9, 10 }" key axes=
    for key in a b c d e f g h i j k l; do axes+="$key = $ten, "; done
    refused "run = print, matrix = { $axes }" "has 1000000000000 cases, more than the limit of 1000000"
}

@test "a duplicate name says where the first is" {
    scenario twice.lua <<'LUA'
pp.scenario("same", { run = print })
pp.scenario("same", { run = print })
LUA
    run -1 poolproof run --out out twice.lua
    says 'twice.lua:3: duplicate scenario name "same", first declared on line 2'
}
