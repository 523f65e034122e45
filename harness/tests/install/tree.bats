#!/usr/bin/env bats
# The installed tree, moved to another place before it is used.
load ../helpers

setup_file() {
    export PREFIX=$BATS_FILE_TMPDIR/moved
    cmake --install "$BUILD" --prefix "$BATS_FILE_TMPDIR/installed" >/dev/null
    mv "$BATS_FILE_TMPDIR/installed" "$PREFIX"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export PATH=$PREFIX/bin:$PATH PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig
}

@test "it runs the shipped suite, on the simulator too, and leans on nothing outside itself" {
    run -0 poolproof run --strict --no-explore --filter 'thread_pool/wait/*' \
        --filter 'event_pool/order/finish*' --filter 'cache/model/*long*'
    grep -q 'api=level-zero' reports/latest/junit.xml
    find "$PREFIX" -type f -exec readelf -d {} + 2>/dev/null | grep -E 'R(UN)?PATH' >paths
    run -1 grep -E '(\[|:)[]/:]|simulator|tap' paths
    [ -z "$(find "$PREFIX" -type l)" ]
}

@test "the template builds by find_package, with its twin, and conforms" {
    cp -r "$PREFIX/share/poolproof/template" mine
    cmake -S mine -B build -G Ninja -DCMAKE_PREFIX_PATH="$PREFIX"
    cmake --build build
    [ -f build/template.instrumented.so ]
    readelf --sections build/template.so | grep -q debug_line
    run -0 poolproof run --strict --backend build/template.so
    says "thread_pool  conformant"
    says "cache        not offered"
}

@test "the template builds by pkg-config, and a bug put into it is found" {
    cp -r "$PREFIX/share/poolproof/template" mine
    # shellcheck disable=SC2046 # the flags are several words
    build() { cc -g -shared -fPIC $(pkg-config --cflags poolproof) mine/*.c -o file.so; }
    build
    run -0 poolproof run --backend ./file.so --filter 'thread_pool/wait/*'
    sed -i 's/while (pool->unfinished > 0)/while (pool->first)/' mine/tiny_pool.c
    build
    run -1 poolproof run --backend ./file.so --filter 'thread_pool/wait/*'
    says "breaks MUST pool.wait"
}

@test "a program links the reference by find_package and by pkg-config" {
    cp "$BATS_TEST_DIRNAME/user.c" .
    cat >CMakeLists.txt <<'CMAKE'
cmake_minimum_required(VERSION 3.22)
project(User C)
find_package(Poolproof 0.1 REQUIRED COMPONENTS reference)
add_executable(user user.c)
target_link_libraries(user Poolproof::reference)
CMAKE
    cmake -B build -G Ninja -DCMAKE_PREFIX_PATH="$PREFIX"
    cmake --build build
    build/user
    # shellcheck disable=SC2046 # the flags are several words
    cc user.c $(pkg-config --cflags --libs poolproof-reference) -o user
    ./user
}

@test "a plug-in that links the reference loads, however much thread-local data it has" {
    echo '_Thread_local char ballast[1 << 20]; void *touch(void) { return ballast; }' >ballast.c
    # shellcheck disable=SC2046 # the flags are several words
    cc -shared -fPIC ballast.c "$SOURCE"/harness/backends/reference/*.c \
        $(pkg-config --cflags --libs poolproof poolproof-reference) -o heavy.so
    run -0 poolproof run --strict --no-explore --backend ./heavy.so --filter 'thread_pool/wait/*'
}

@test "the man page has every command and option" {
    run -0 --separate-stderr env MANWIDTH=200 man --warnings -l "$PREFIX/share/man/man1/poolproof.1"
    # shellcheck disable=SC2154 # bats sets it
    [ -z "$stderr" ]
    for text in "poolproof run" "poolproof explore" "poolproof info" "--update-baseline FILE" \
        "--schedules N" "--compare DIR" "EXIT STATUS"; do
        says "$text"
    done
}

@test "bash completes commands, options, backends and clauses" {
    # shellcheck source=/dev/null
    source "$PREFIX/share/bash-completion/completions/poolproof"
    completes() {
        local COMP_WORDS=(poolproof "$@") COMP_CWORD=$#
        _poolproof poolproof "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[*]}"
    }
    [ "$(completes rep)" = "replay report" ]
    [ "$(completes run --s)" = "--set --shard --seed --strict" ]
    [ "$(completes run --backend p)" = pthreadpool ]
    [ "$(completes run --clause pool.for.o)" = pool.for.once ]
    [ "$(completes run --profile = n)" = nightly ]
    [ "$(completes explore -- ./program --s)" = "" ]
}
