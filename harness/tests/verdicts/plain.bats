#!/usr/bin/env bats
# Each way in which a backend can go wrong gets the right verdict, and nothing else gets one.
load verdicts

@test "a backend with no quirk passes" {
    quirk none "" --strict
    verdict pass
}

@test "a dropped index fails the scenario's clause" {
    quirk drop_index
    verdict fail failure
    says pool.for.once
}

@test "a leaked block, descriptor, thread key or thread is named with the line that made it" {
    for leak in "block:1 heap block (48 bytes)" "descriptor:1 descriptor" "key:1 thread key" \
        "thread:1 thread each"; do
        quirk "leak_${leak%%:*}" "timeout = 2,"
        verdict fail failure
        says "leaked ${leak#*:}"
        says pool.destroy.joins
        shows "leak_${leak%%:*}"
    done
}

@test "a block from C++'s new leaks too" {
    judge "$BUILD/tests/standard-library.so" "" --set leak=yes
    verdict fail failure
    says "leaked 1 heap block (4 bytes)"
    shows lost_new standard_library.cpp
}

@test "a double free shows where the block was made and both frees" {
    quirk free_twice
    verdict fail failure
    shows allocation
    shows first_free
    shows second_free
}

@test "a segfault, an abort and exit(0) are crashes, with their lines" {
    for crash in segfault:SIGSEGV call_abort:SIGABRT "call_exit:exit(0)"; do
        quirk "${crash%%:*}"
        verdict crash error
        says "${crash#*:}"
        shows "${crash%%:*}"
        says loop.lua:5
    done
}

@test "a hang shows each thread's stack with file and line" {
    quirk hang "timeout = 1,"
    verdict timeout error
    shows hang
    shows worker
    says loop.lua:5
}

@test "a child that holds the output pipe does not hold up the run" {
    quirk leave_child
    verdict pass
}

@test "state that is made once is no leak" {
    quirk keep_state "" --strict
    verdict pass
}

@test "a detached thread that ends late is no leak" {
    quirk detach_thread "" --strict
    verdict pass
}
