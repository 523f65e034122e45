#!/usr/bin/env bats
# What scripts/mutants says of a mutant that no case catches.
load ../helpers

# A checkout and a build whose one mutant, `sample`, is the file that the test puts in its place.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -p harness/mutants/cache build/{bin,mutants}
    cp -r "$SOURCE/scripts" .
    printf 'fault: None.\nclause: cache.hit\n' >harness/mutants/cache/sample.mutant
    # shellcheck disable=SC2016 # the variable is CMake's
    echo 'cmake_minimum_required(VERSION 3.22)
        project(Sample NONE)
        foreach(target product mutant-edits mutant-sample)
          add_custom_target(${target})
        endforeach()' >CMakeLists.txt
    cmake -B build -G Ninja >/dev/null
    echo sample >build/mutants/buildable.txt
    printf '#!/bin/sh\nexec "%s" "$@" case.lua\n' "$BUILD/bin/poolproof" >build/bin/poolproof
    chmod +x build/bin/poolproof
    cp "$BUILD/lib/poolproof/backends/reference.so" build/mutants/sample.so
}

# judge BODY: with one case that covers the mutant's clause.
judge() {
    scenario case.lua <<<"pp.scenario('only', { covers = { 'cache.hit' }, run = function(t) $1 end })"
    POOLPROOF_BUILD=$PWD/build run -1 scripts/mutants
}

unjudged() {
    grep -q "^UNJUDGED sample .*$1" <<<"$output"
    never_says SURVIVED
    [ "${lines[-1]}" = "0 caught, 0 survived, 1 could not be judged" ]
}

@test "a mutant that passes its cases has survived" {
    judge "t:equal(1, 1)"
    says "SURVIVED sample"
    [ "${lines[-1]}" = "0 caught, 1 survived" ]
}

@test "one that does not load has not" {
    echo junk >build/mutants/sample.so
    judge "t:equal(1, 1)"
    unjudged "not an ELF shared library"
}

@test "nor has one whose cases skip, are broken, or fail on the reference too" {
    judge "t:skip('not here')"
    unjudged "no case ran"
    judge "t:no_such_method()"
    unjudged "ERROR .*only"
    judge "t:equal(1, 2)"
    unjudged "the reference does not pass it either"
}
