# That the benchmark runs, on figures that need no peer. Nothing here depends on a time.
load ../helpers

@test "the table has a row for each contender, and the figure beside its target" {
    run -0 "$BUILD/bench/bench" --rounds 1 callbacks
    [[ $(grep -cE '^  (empty work callbacks|none) +2 +[0-9.]+ [num]s( +[0-9.]+){3}' <<<"$output") == 2 ]]
    grep -qE '^  callbacks = [0-9.e+-]+, which (meets|MISSES) the target of at most 1.1$' <<<"$output"
    never_says for_2
}

@test "--json prints one object from each name to its figure" {
    "$BUILD/bench/bench" --json --rounds 1 callbacks schedules >figures.json
    jq -es 'length == 1 and (.[0] | keys == ["callbacks", "schedules"] and
        all(type == "number" and . > 0))' figures.json
}

@test "a contender that fails or is missing ends the benchmark, by name" {
    cp "$BUILD/bench/bench" .
    run -2 ./bench callbacks
    says "cannot run $(pwd -P)/pool-reference"
    ln -s "$(type -P false)" pool-reference
    run -1 ./bench callbacks
    says "pool-reference for_1000 2 callbacks"
}

@test "wrong arguments are refused before anything is measured" {
    run -2 "$BUILD/bench/bench" callbacks for_3
    says "no figure named 'for_3'"
    never_says median
    run -2 "$BUILD/bench/bench" --rounds 0
    says "--rounds takes a number from 1 to 99"
}
