#!/usr/bin/env bats
# A twin is used if it was built with its plug-in, and only then.
load ../helpers

setup_file() {
    export PREFIX=$BATS_FILE_TMPDIR/prefix
    cmake --install "$BUILD" --prefix "$PREFIX" >/dev/null
}

setup() {
    cp -r "$PREFIX/share/poolproof/template" "$BATS_TEST_TMPDIR/mine"
    cd "$BATS_TEST_TMPDIR/mine" || return
    touch -d '1 hour ago' ./*
    scenario case.lua <<<'pp.scenario("one", { run = function(t) t:thread_pool({ threads = 2 }) end })'
}

# pairing PLUGIN: what the journal says of its twin.
pairing() {
    poolproof run --backend "$1" --out out case.lua >/dev/null || true
    run -0 jq -r '.backend // empty | .twin // .twin_ignored // "nothing"' out/results.jsonl
}

used() {
    pairing "$1"
    [[ $output == /*.instrumented.so ]]
}

# ignored PLUGIN REASON
ignored() {
    pairing "$1"
    says ".instrumented.so was not used, because "
    says "$2"
}

with_cmake() {
    cmake -B build -G Ninja -DCMAKE_PREFIX_PATH="$PREFIX" "$@"
    cmake --build build --target template-backend
}

plugin() {
    cc -shared -fPIC -I"$PREFIX/include" "$@" adapter.c tiny_pool.c -o x.so
}

twin() {
    cc -c -fPIC -fsanitize=thread -I"$PREFIX/include" "$@" adapter.c tiny_pool.c
    cc -shared adapter.o tiny_pool.o -L"$PREFIX/lib" -lpoolproof-probe -o x.instrumented.so
}

# A wait that returns while tasks still run.
add_bug() {
    sed -i 's/while (pool->unfinished > 0)/while (pool->first)/' tiny_pool.c
}

@test "a marked pair outlasts installing, stripping, copying and any dates" {
    used "$PREFIX/lib/poolproof/backends/reference.so"
    with_cmake -DCMAKE_MODULE_LINKER_FLAGS=-Wl,--gc-sections
    cp build/template*.so .
    strip template*.so
    touch -d '1 year ago' template.instrumented.so
    used ./template.so
    touch -d '2 years ago' template.so
    used ./template.so
}

@test "an old twin is not tested in place of a new plug-in, nor the other way round" {
    with_cmake
    mkdir old && cp build/template*.so old/
    add_bug
    with_cmake
    used build/template.so
    cp build/template.so x.so && cp old/template.instrumented.so x.instrumented.so
    touch -r x.so x.instrumented.so
    ignored ./x.so "not from the same build"
    run -1 poolproof run --backend ./x.so --filter 'thread_pool/wait/*'
    cp old/template.so x.so && cp build/template.instrumented.so x.instrumented.so
    ignored ./x.so "not from the same build"
    plugin -g -O2
    ignored ./x.so "not from the same build"
}

@test "a pair that is built by hand is used, in either order and with or without debug information" {
    for options in "-g" "-g -O2" "-O2"; do
        # shellcheck disable=SC2086 # they are several words
        twin $options && plugin $options
        used ./x.so
    done
    twin -O2
    used ./x.so
    rm x.instrumented.so
    pairing ./x.so
    [ "$output" = nothing ]
}

@test "such a twin is ignored when a source has been edited since" {
    twin -g
    add_bug
    touch -d '2 minutes ago' x.instrumented.so && touch -d '1 minute ago' tiny_pool.c
    plugin -g
    ignored ./x.so "tiny_pool.c was edited"
}

@test "or when it has other code, makes other calls, is much older or is no library" {
    printf '%s\n' '#ifdef MORE' 'int more(int x) {' 'x *= 3;' 'return x; }' '#endif' \
        '#ifdef CALLS' 'int getpid(void); int calls(void) { return getpid(); }' '#endif' >>tiny_pool.c
    twin -g && plugin -g -DMORE
    ignored ./x.so "same lines"
    twin && plugin -DCALLS
    ignored ./x.so "same functions"
    plugin && touch -d '1 day ago' x.instrumented.so
    ignored ./x.so "long before"
    echo junk >x.instrumented.so
    ignored ./x.so "cannot be read"
}
