#!/usr/bin/env bats
# The scenario API used rightly.
load ../helpers

@test "the scenarios that exercise the API pass" {
    run -0 poolproof run --strict --out out "$BATS_TEST_DIRNAME/passing"
    says " passed, 0 failed, 0 skipped"
}

@test "random numbers follow from the seed, on every thread" {
    scenario random.lua <<'LUA'
pp.scenario("draws", { run = function(t)
  local draws = t:tally(8)
  t:thread_pool({ threads = 3 }):parallel_for(8, function(i) draws:add(i, math.random(1e9)) end)
  local file <close> = assert(io.open(os.getenv("DRAWS"), "w"))
  file:write(math.random(0), "\n", t:spawn(math.random, 0):join(), "\n")
  for i = 1, 8 do file:write(draws:get(i), "\n") end
end })
LUA
    DRAWS=first poolproof run --out out --seed 7 random.lua
    DRAWS=again poolproof run --out out --seed 7 random.lua
    DRAWS=other poolproof run --out out --seed 8 random.lua
    cmp first again
    [ "$(sort -u first other | wc -l)" = 20 ]
}

@test "t:size follows the profile, and is small at fault points and under schedules" {
    scenario size.lua <<'LUA'
local function run(t)
  t:thread_pool({ threads = 2 })
  local file <close> = assert(io.open("sizes", "a"))
  file:write(t:size({ quick = "quick", nightly = "nightly", controlled = "small" }), "\n")
end
pp.scenario("explored", { explore = 2, run = run })
pp.scenario("swept", { sweep = { "thread_start" }, run = run })
LUA
    for name in explored swept; do
        rm -f sizes
        poolproof run --out out --profile nightly --filter "*$name" size.lua
        [ "$(uniq sizes | xargs)" = "nightly small" ]
    done
}
