#!/usr/bin/env bats
# --exclude and --no-sweep leave things out, and nothing that a run says hides that.
load ../helpers
load ../reports/checks

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    scenario a.lua <<'LUA'
local function use(t) t:thread_pool({ threads = 2 }) end
pp.scenario("good", { covers = { "pool.size" }, run = use })
pp.scenario("bad", { covers = { "pool.idle" }, run = function(t) t:fail() end })
pp.scenario("failed", { covers = { "pool.create.failure" }, sweep = { "thread_start" },
  run = function(t)
    use(t)
    t:equal(t:injected(), 0)
  end })
pp.scenario("injected", { run = function(t) t:inject("thread_start", 1) t:fail() end })
LUA
}

@test "--exclude drops cases from any selection, and the verdict says how many" {
    run -0 poolproof list a.lua --filter '*d' --exclude '*ed' --exclude a/bad
    same "$output" a/good
    run -0 poolproof run a.lua --out out --exclude '*ed' --exclude a/bad
    says "conformant (partial): meets 1 of $(pool_clauses) clauses; --exclude left out 3 of the run's cases"
    run -2 poolproof run a.lua --out out --resume --exclude '*ed'
    says "--exclude differs"
}

@test "an --exclude that matches nothing, or everything, is a mistake" {
    run -2 poolproof list a.lua --exclude bad
    says "no case matches --exclude 'bad'. A filter must match a whole id: try '*bad*'"
    run -2 poolproof list a.lua --exclude '*'
}

@test "only --exclude drops a file that does not load" {
    echo 'nonsense' >b.lua
    run -1 poolproof run a.lua b.lua --out out --filter a/good
    run -0 poolproof run a.lua b.lua --out out --filter a/good --exclude 'b/*'
}

@test "--no-sweep skips what it could not try, and leaves the baseline's entries alone" {
    run -1 poolproof run a.lua --out out --update-baseline known.txt
    cp known.txt before.txt
    run -0 poolproof run a.lua --out out --no-sweep --baseline known.txt --update-baseline known.txt
    same "$(status_of failed) $(status_of injected)" "skip skip"
    says "meets 1 of $(pool_clauses) clauses"
    says "run with --no-sweep"
    diff before.txt known.txt
    run -0 poolproof run --out out --no-sweep --filter 'cache/model/programs[style=faults]' \
        --filter 'cache/teardown/*' --no-explore
    same "$(status_of style=faults)" skip
}

@test "a run without sweeps is not resumed or merged with one that has them" {
    run poolproof run a.lua --out one --seed 1 --shard 1/2 --no-sweep
    run -2 poolproof run a.lua --out one --seed 1 --shard 1/2 --resume
    says "--no-sweep differs"
    run poolproof run a.lua --out two --seed 1 --shard 2/2
    run poolproof report one two --out merged
    says "shard 2 of 2 missing"
}
