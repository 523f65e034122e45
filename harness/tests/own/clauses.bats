#!/usr/bin/env bats
# A folder's own clauses are listed, selected, judged and reported as the contract's are.
load ../helpers
load ../reports/checks

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -p mine/deep
    cat >mine/own_clauses.lua <<'LUA'
return {
  { id = "my.good", level = "must", text = "All is well." },
  { id = "my.bad", level = "must", text = "Nothing is amiss.", needs = { "thread_pool" } },
  { id = "my.mild", level = "should", text = "It is tidy." },
  { id = "my.absent", level = "must", text = "It flies.", needs = { "my.wings" } },
}
LUA
    scenario mine/deep/a.lua <<'LUA'
pp.scenario("good", { covers = { "my.good" }, run = function() end })
pp.scenario("bad", { covers = { "my.bad" }, run = function(t) t:fail("amiss") end })
pp.scenario("mild", { run = function(t) t:clause("my.mild"):fail() end })
pp.scenario("absent", { covers = { "my.absent" }, run = function(t) t:fail() end })
LUA
}

@test "they get a verdict in every report, which is whole if their folder ran" {
    local verdict="not conformant: meets 1 of 4 clauses; breaks MUST my.bad; breaks SHOULD my.mild"
    run -1 poolproof run mine --out out
    says "my           $verdict"
    says "my.bad (MUST): Nothing is amiss."
    same "$(status_of mild) $(status_of absent)" "warn skip"
    same "$(xpath 'string(//property[@name="verdict.my"]/@value)')" "$verdict"
    grep -qF "$verdict" out/report.html
    run -1 poolproof replay "$(jq -r 'select(.id == "deep/a/bad").findings[0].replay // empty' out/results.jsonl)"
    says "my.bad (MUST)"
    run -1 poolproof run mine/deep/a.lua --out out
    says "not conformant (partial): meets 1 of 4"
    run -0 poolproof run mine --out out --shard 1/4
    says "conformant (partial): meets 1 of 4"
    rm -r mine
    run poolproof report out --out again
    says "meets 1 of 4"
}

@test "list, --clause, baselines and --resume know them" {
    run -0 poolproof list --clauses mine
    same "${lines[-1]}" $'my.absent\tMUST\tIt flies.'
    run -0 poolproof list mine/*.lua mine/deep --clause my.bad
    same "$output" a/bad
    run -2 poolproof list mine --clause my.bda
    says "the nearest is 'my.bad'"
    run -1 poolproof run mine --out out --update-baseline known.txt
    grep -q '^fail my.bad deep/a/bad' known.txt
    run -0 poolproof run mine --out out --baseline known.txt
    sed -i 's/It flies/It soars/' mine/own_clauses.lua
    run -2 poolproof run mine --out out --baseline known.txt --resume
    says "the contract differs"
}

@test "another folder cannot cover them, unless it imports from theirs" {
    mkdir other
    scenario other/b.lua <<<'pp.scenario("b", { covers = { "my.good" }, run = function() end })'
    run -1 poolproof list mine other -j 1
    says "unknown clause 'my.good': declare a clause of your own in own_clauses.lua"
    scenario mine/m.lua <<<'pp.model("m", { operations = { go = { clause = "my.good", run = print } } })'
    sed -i '1a pp.import("../mine/m.lua", "m")' other/b.lua
    run -0 poolproof run other --out out
}

@test "a wrong declaration is refused with its file and cause" {
    while IFS='|' read -r text message; do
        echo "$text" >mine/own_clauses.lua
        run -2 poolproof list mine
        says mine/own_clauses.lua
        says "$message"
    done <<'CASES'
return 7|must return a list of clauses
return { id = "my.a", level = "must", text = "x" }|must return a list of clauses
return { {|near <eof>
while true do end|runs for too long
return { "my.a" }|clause 1: it must be a table
return { { id = "my.a", level = "must" } }|'text' needs a string
return { { id = "my.a", levle = "must", text = "x" } }|did you mean 'level'?
return { { id = "my.a", level = "may", text = "x" } }|must be "must" or "should"
return { { id = "cancel", level = "must", text = "x" } }|'cancel' cannot be an id
return { { id = "pool.mine", level = "must", text = "x" } }|is Poolproof's
return { { id = "thread_pool.a", level = "must", text = "x" } }|is Poolproof's
return { { id = "my.a", level = "must", text = "x", needs = "cache" } }|must be a list of strings
local a = { id = "my.a", level = "must", text = "x" } return { a, a }|clause 2: my.a is declared already
CASES
}

@test "a clause that needs an unknown capability is an error" {
    sed -i 's/"thread_pool"/"thread_pool.sumbit"/' mine/own_clauses.lua
    run -1 poolproof list mine
    says "did you mean 'thread_pool.submit'?"
}
