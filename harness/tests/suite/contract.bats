#!/usr/bin/env bats
# The contract, its scenarios and its page agree.
load ../helpers

# coverage SUITE
coverage() {
    find "$1" -name '*.lua' ! -path "$1/lib/*" \
        -exec lua5.4 "$BATS_TEST_DIRNAME/coverage.lua" "$1" {} +
}

@test "every clause has a scenario, and every scenario a clause and a kind" {
    coverage "$SOURCE/scenarios"
}

@test "a clause with no scenario is noticed" {
    cp -r "$SOURCE/scenarios" suite
    echo 'return { { id = "new.rule" } }' >suite/contract/new.lua
    scenario suite/bare.lua <<<'pp.scenario("bare", { run = print })'
    run -1 coverage "$PWD/suite"
    says "new.rule has no scenario"
    says "'bare' covers no clause"
    says "'bare' is not tagged"
}

@test "the contract's page is up to date" {
    "$SOURCE/scripts/contract-page.lua" | diff - "$SOURCE/docs/contract.md"
}

@test "a clause links the reports of its mutants, and no others" {
    awk '$1 == "clause:" { clause = $2 } $1 == "report:" { print clause, $2 }' \
        "$SOURCE"/harness/mutants/*/*.mutant | sort -u >of-mutants
    for file in "$SOURCE"/scenarios/contract/*.lua; do
        lua5.4 - "$file" <<'LUA'
for _, clause in ipairs(dofile(...)) do
  for _, address in ipairs(clause.reports or {}) do
    print(clause.id .. " " .. address)
  end
end
LUA
    done | sort >of-clauses
    [ -s of-mutants ]
    diff of-mutants of-clauses
}
