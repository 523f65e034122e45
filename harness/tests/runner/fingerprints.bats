#!/usr/bin/env bats
# Results of different code are never taken for one run's.
load ../helpers
load ../reports/checks
load task_pool

# library NAME VALUE
library() {
    cc -g -shared -fPIC -x c - -o "lib$1.so" <<<"int $1(void) { return $2; }"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    library linked 1
    library opened 1
    task_pool -DPLUG_IN='"./libopened.so"' -Wl,--no-as-needed ./liblinked.so
    mkdir elsewhere
    for name in early late crossing "done" loaded elsewhere/distant; do echo 'return 1' >"$name.lua"; done
    scenario a.lua <<'END'
require("early")
pp.scenario("x", { matrix = { n = { 1, 2 } }, sweep = { "thread_start" }, run = function(t)
  t:thread_pool({ threads = 1 })
  require("late")
  t:spawn(function() require("crossing") end):join()
  dofile("done.lua")
  loadfile("loaded.lua")
  package.path = "elsewhere/?.lua"
  require("distant")
end })
END
}

# change FILE: gives it other code. `change FILE back` undoes that.
change() {
    local name=${1#lib} value=${2:+1}
    if [[ $1 == *.so ]]; then library "${name%.so}" "${value:-2}"; else echo "return ${value:-2}" >"$1"; fi
}

FILES=(liblinked.so libopened.so early.lua late.lua crossing.lua done.lua loaded.lua elsewhere/distant.lua)

@test "--resume refuses once any code that the run loaded has changed" {
    run -0 poolproof run a.lua --backend ./pool.so --out out
    for file in "${FILES[@]}"; do
        change "$file"
        run -2 poolproof run a.lua --backend ./pool.so --out out --resume
        says "$file"
        [[ ! -e out/junit.xml ]]
        change "$file" back
        run -0 poolproof run a.lua --backend ./pool.so --out out --resume
    done
}

@test "shards of different builds are not one run" {
    run -0 poolproof run a.lua --backend ./pool.so --shard 1/2 --out first
    for file in "${FILES[@]}"; do
        change "$file"
        run -0 poolproof run a.lua --backend ./pool.so --shard 2/2 --out second
        run -3 poolproof report first second --out out
        says "different builds of ${file##*/}"
        change "$file" back
    done
}

@test "shards of the same code, built in other folders, are" {
    run -0 poolproof run a.lua --backend ./pool.so --shard 1/2 --out first
    mkdir copy && cp -r ./*.lua elsewhere copy && cd copy
    library linked 1
    library opened 1
    task_pool -DPLUG_IN='"./libopened.so"' -Wl,--no-as-needed ./liblinked.so
    run -1 cmp pool.so ../pool.so
    run -0 poolproof run a.lua --backend ./pool.so --shard 2/2 --out second
    run -0 poolproof report ../first second --out out
}

@test "a run whose code changes under it is incomplete" {
    echo 'pp.scenario("y", { run = function() io.open("early.lua", "w"):write("return 2"):close() end })' >>a.lua
    run -3 poolproof run a.lua --backend ./pool.so --out out
    says "early.lua changed"
    agrees
}
