#!/usr/bin/env bats
# A mistake in a model is an error that names it, and never a verdict on the backend.
load model

# broken FIELDS TEXT
broken() {
    scenario m.lua <<<"local run, count = function() end, 0
pp.model('m', { covers = { 'pool.for.once' }, programs = { races = 0 }, $1 })"
    run -1 poolproof run m.lua --out out --seed 1
    says "$2"
    same "$(status_of m/ | sort -u)" error
}

@test "a declaration is checked as the file loads" {
    broken '' "m.lua:3: model 'm': it has no operations"
    broken 'operations = { a = { run = run, wieght = 1 } }' "weight"
    broken 'operations = { a = {} }' "the operation 'a' has no 'run' function"
    broken 'operations = { a = { run = 1 } }' "'run' of the operation 'a' must be a function"
    broken 'operations = { ["a b"] = { run = run } }' "'a b' cannot be a name"
    broken 'operations = { close = { run = run } }' "cannot be named 'close'"
    broken 'operations = { a = { run = run, clause = "pool.for.onse" } }' "pool.for.once"
    broken 'operations = { a = { run = run, needs = { "cahce" } } }' "unknown capability"
    broken 'operations = { a = { run = run } }, objects = { pin = {} }' "no operation makes a 'pin'"
    broken 'operations = { a = { run = run } }, faults = { "malloc" }' "maps each kind to a clause"
    broken 'operations = { a = { run = run } }, faults = { maloc = true }' "malloc"
    broken 'includes = { a = pp.import("cache/hits.lua", "x") }' "declares no model named 'x'"
}

@test "so is what a draw does" {
    broken 'operations = { a = { run = run, draw = function(d) return d.nothing.more end } }' "m.lua:3:"
    broken 'operations = { a = { run = run, draw = function(d) return { d:one("pin") } end } }' \
        "m.lua:3: no operation makes a 'pin'"
    broken 'operations = { a = { run = run, draw = function(d) return { d:count(1, 2.5) } end } }' \
        "d:count takes two whole numbers"
    broken 'operations = { a = { run = run, draw = function() return { run } end } }' \
        "a draw may return only"
    broken 'operations = { a = { run = run, when = function(d) return d:has("cahce") end } }' "cache"
    broken 'operations = { a = { run = run, draw = function(d) d:steps({ count = 1 }) end } }' \
        "cannot be given 'count'"
}

@test "and what an operation does" {
    broken 'operations = { a = { run = function(t) t:reached("ful") end } }, states = { "full" }' \
        "unknown state 'ful'"
    broken 'operations = { a = { run = run, makes = "pin" } }' "'a' must return its object"
    broken 'operations = { a = { run = function() count = count + 1 end } }' \
        "write to the upvalue 'count' would be lost"
}

@test "a model's cases have its matrix and the tag, and leave out what the backend lacks" {
    scenario m.lua <<'END'
pp.model("m", { matrix = { size = { 7 } }, programs = { races = 0 }, operations = {
  loop = { clause = "pool.for.once", draw = function(d) return d.parameters end,
    run = function(t, a) t:equal(a.size, 7) end },
  nest = { clause = "pool.for.concurrent", needs = { "cache" }, run = function() end },
  get = { clause = "cache.key", run = function(t) t:fail("it has no cache") end },
} })
END
    cc -shared -fPIC "$BATS_TEST_DIRNAME/../compatibility/first_plugin.c" -o pool.so
    run -0 poolproof run m.lua --out out --backend ./pool.so --set excuse=none --tag generated
    says "PASS m/m[size=7,style=long]"
    says "meets 1 of"
    says "cache        not offered"
    sed -i /loop/,+1d m.lua
    run -2 poolproof run m.lua --out out --backend ./pool.so --set excuse=none
    says "offers none of the model's operations"
}
