#!/usr/bin/env bats
# Grouping findings into faults, on a library whose faults are known: flawed/library/flawed.c.
load ../helpers
load checks

FLAWED=$BATS_TEST_DIRNAME/flawed

# adapter ARGUMENT...: builds pool.so.
adapter() {
    cc -g -shared -fPIC -I"$SOURCE/harness/include" "$FLAWED/adapter.c" "$@" -o pool.so
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    adapter "$FLAWED/library/flawed.c"
    scenario a.lua <<'END'
local function case(name, clause, size, length, fields)
  fields = fields or {}
  fields.covers = { clause }
  fields.run = function(t)
    local pool <close> = t:thread_pool({ threads = size })
    local visits = t:tally(length)
    pool:parallel_for(length, visits)
    visits:expect(1)
  end
  pp.scenario(name, fields)
end
local function swept() return { sweep = { "malloc" } } end
case("fine", "pool.for.once", 1, 1)
case("crash split 1", "pool.for.once", 1, 11)
case("crash split 2", "pool.size", 2, 11)
case("crash join", "pool.for.once", 1, 12)
case("leak name 1", "pool.for.once", 3, 1)
case("leak name 2", "pool.size", 3, 2)
case("leak size", "pool.for.once", 4, 1)
case("short 1", "pool.for.once", 1, 21)
case("short 2", "pool.size", 1, 22)
case("hang", "pool.for.once", 1, 13, { timeout = 0.3 })
case("swept queue", "pool.for.once", 5, 1, swept())
case("swept table", "pool.for.once", 6, 1, swept())
case("swept list", "pool.for.once", 7, 1, swept())
case("loop swept", "pool.create.failure", 1, 14, swept())
END
}

heap_is_counted() {
    ! grep -q '^POOLPROOF_SANITIZE:STRING=.' "$BUILD/CMakeCache.txt" || skip "a sanitizer has its own heap"
}

# try STATUS FILTER [ARGUMENT...]
try() {
    run "-$1" poolproof run a.lua --backend ./pool.so --filter "a/$2" --out out "${@:3}"
}

# The names in the last run's summary, sorted.
faults() {
    grep -oP '^ *\d+\. (NEW )?\K\S+' <<<"$output" | LC_ALL=C sort | xargs
}

@test "a fault has the library's line, its clauses, its simplest case and a replay that shows it" {
    try 1 'crash*' --filter 'a/short*' --filter a/fine
    agrees
    says $'\n3 faults:\n'
    same "$(faults)" "crash/join@flawed.c crash/split@flawed.c fail/parallel_for/index-has-a-count-of-expected"
    local line told
    line=$(grep -n 'line: split' "$FLAWED/library/flawed.c" | cut -d: -f1)
    told=$(grep -A5 '\. crash/split' <<<"$output")
    [[ $told == *"in split (flawed.c:$line)"*"breaks pool.for.once (MUST), pool.size (MUST)"*"2 cases, the simplest: a/crash split 1"* ]]
    same "$(xmllint --html --xpath 'string(//h2)' out/report.html 2>/dev/null)" "3 faults"
    [[ $(xmllint --html --xpath 'string(//*[@class="faults"])' out/report.html 2>/dev/null) == *"split (flawed.c:$line)"*"a/crash split 1"*"${told##* }"* ]]
    same "$(xpath 'count(//testcase)')" 6
    run -1 poolproof replay "${told##* }"
    says "fault crash/split@flawed.c"
}

@test "leaks through one allocator are told apart, and names outlast a rebuild and a seed" {
    heap_is_counted
    try 1 'leak*' --filter 'a/crash*' --seed 1
    local before
    before=$(faults)
    same "$before" "crash/join@flawed.c crash/split@flawed.c leak/keep_name@flawed.c leak/keep_size@flawed.c"
    { printf 'int more(void) { return 1; }\n\n\n' && cat "$FLAWED/library/flawed.c"; } >flawed.c
    adapter -O1 flawed.c
    try 1 'leak*' --filter 'a/crash*' --seed 2
    same "$(faults)" "$before"
}

@test "a stripped library's faults are told apart by function" {
    heap_is_counted
    cc -s -shared -fPIC "$FLAWED/library/flawed.c" -o libflawed.so
    adapter "$PWD/libflawed.so"
    try 1 'leak*' --filter 'a/crash*' --filter a/hang
    says $'\n5 faults:\n'
    [[ $(faults) == crash/libflawed+0x*" hang/flawed_for leak/libflawed+0x"* ]]
    # The name has the function's start, and not the instruction's.
    cc -shared -fPIC "$FLAWED/library/flawed.c" -o named.so
    [[ $(faults) == *"crash/libflawed+0x$(nm named.so | sed -n 's/^0*\(.*\) t split$/\1/p') "* ]]
}

@test "a library that lacks what a SHOULD advises has one fault, unless it crashes" {
    cat >>a.lua <<'END'
case("mild hang", "pool.size.default", 1, 13, { timeout = 0.3 })
case("mild crash", "pool.size.default", 1, 12)
pp.scenario("mild check", { covers = { "pool.size.default" }, run = function(t) t:fail() end })
END
    try 1 'mild*'
    says "2 faults, 1 against a SHOULD only"
    same "$(faults)" "crash/join@flawed.c lacks/pool.size.default"
}

@test "a failure at a fault point is charged to the call that met the fault" {
    heap_is_counted
    try 1 'swept queue' --filter 'a/loop swept'
    same "$(jq -r 'select(.status) | .findings[] | "\(.clause) \(.noticed)"' out/results.jsonl | sort)" \
        $'pool.create.failure pool.destroy.joins\npool.failure pool.destroy.joins'
    says "breaks MUST pool.create.failure, pool.failure"$'\n'
    same "$(faults)" leak/no-memory/make_queue@flawed.c
    # An entry may name either clause, so one that an earlier release wrote still fits.
    printf 'leak pool.destroy.joins a/swept queue\nleak pool.failure a/loop swept\n' >known
    try 0 'swept queue' --filter 'a/loop swept' --baseline known
    printf 'leak pool.failure a/swept queue\n' >known
    try 1 'swept queue' --baseline known
}

@test "one way of mishandling a failed allocation, at three places, is one fault" {
    heap_is_counted
    try 1 'swept queue' --filter 'a/swept table' --out two
    says $'\n2 faults:\n'
    try 1 'swept*'
    same "$(faults)" 'leak/no-memory/*'
    says "make_list (flawed.c:"
    run -1 poolproof report out --compare two --out both
    says "1 fault, 0 new"
}

@test "a baseline accepts a fault wherever it shows, and no other" {
    printf 'fault crash/split@flawed.c  # known\nfault fail/parallel_for/*\n' >known
    try 0 'crash split*' --filter 'a/short*' --filter a/fine --baseline known
    says "EXPECTED-FAIL a/crash split 2: known"
    says "2 faults, 2 expected by the baseline"
    try 1 'crash*' --baseline known --update-baseline known
    says $'2 faults, 1 expected by the baseline:\n  1. crash/join@flawed.c\n'
    same "$(sed 's/  #.*//' known)" $'fault crash/split@flawed.c\nfault fail/parallel_for/*\ncrash pool.for.once a/crash join'
}

@test "a fault's entry does not speak for findings that were left out" {
    heap_is_counted
    cc -g -shared -fPIC -I"$SOURCE/harness/include" "$BATS_TEST_DIRNAME/../runner/task_pool.c" -DPLACES=20 -o pool.so
    scenario a.lua <<<'pp.scenario("x", { sweep = { "malloc" }, run = function(t) t:thread_pool({ threads = 1 }):submit(t:counter()) end })'
    echo 'fault *' >known
    try 1 x --baseline known
    says "were left out"
}

@test "a fault's entry that is no name is refused" {
    local line
    for line in 'fault' 'fault crash/a b' 'fault cache.hit' 'fault crash'; do
        printf '\n%s\n' "$line" >known
        try 2 fine --baseline known
        says "known:2: "
        says "name"
    done
}

@test "--compare says which faults are new and which have gone, across shards" {
    try 1 'crash split 1' --filter 'a/short*' --out before
    sed 's/count > 20/0/' "$FLAWED/library/flawed.c" >flawed.c
    adapter flawed.c
    try 1 'crash*' --filter 'a/short*' --shard 1/2 --out first
    try 1 'crash*' --filter 'a/short*' --shard 2/2 --out second
    run -1 poolproof report first second --compare before --out out
    says $'2 faults, 1 new:\n  1. NEW crash/join@flawed.c\n'
    says "  2. crash/split@flawed.c"
    says "2 cases, the simplest"
    says $'Faults that no longer show:\n  fail/parallel_for/'
    # What was not tested again is not gone.
    try 1 'crash join' --out few
    run -1 poolproof report few --compare before --out out
    never_says "no longer show"
}

@test "off a terminal, skips are summed up by reason" {
    scenario a.lua <<'END'
pp.scenario("x", { matrix = { n = { 1, 2, 3, 4 } }, run = function(t, p)
  t:skip(p.n == 1 and "rare" or "common")
end })
pp.scenario("y", { run = function() end })
END
    try 0 '*'
    says $'Skipped:\n     3 common\n     1 rare\n'
    never_says "a/x"
    never_says "fault"
}
