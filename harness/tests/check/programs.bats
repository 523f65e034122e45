# `poolproof check` on one program.
# shellcheck disable=SC2016 # the wrappers are expanded by the shells that run them
load check

@test "what is lost at exit is a leak, with its stack" {
    for name in loses_block loses_cycle loses_argument; do
        check 1 -- "$SUBJECTS" "$name"
        says "that nothing refers to"
        says "made at $name (subjects.c:"
    done
    check 1 -- "$SUBJECTS" loses_block_on_thread
    says "(48 bytes) made at drop_block"
    check 1 -- "$SUBJECTS" loses_descriptor
    says "1 descriptor made at loses_descriptor"
    for name in loses_pool forgets_join; do
        check 1 -- "$SUBJECTS" "$name"
        says "1 thread never joined"
    done
}

@test "state that is still held at exit is no leak, wherever it is held" {
    check 0 -- "$SUBJECTS" keeps_state
    printf 'int main(void) {\n#pragma omp parallel num_threads(3)\n{ volatile int own = 0; }\n}' >team.c
    gcc -fopenmp team.c -o team
    check 0 --schedules 5 -- ./team
}

@test "a leak that needs a race is found, and replays" {
    check 1 -- "$SUBJECTS" loses_in_race
    replay 1
    says "made at fill_once"
    never_says diverged
}

@test "a leak hides no deadlock" {
    check 1 -- "$SUBJECTS" leaks_and_may_deadlock
    says "leaked"
    says "deadlock: "
    run -1 poolproof explore --seed 1 -- "$SUBJECTS" leaks_and_may_deadlock
    says "deadlock: "
    run -1 poolproof explore --schedules 5 -- "$SUBJECTS" loses_block
    run -1 poolproof explore --replay "$(sed -n 's/^replay: //p' <<<"$output")" "$SUBJECTS" loses_block
    says "leaked"
}

@test "a program with one thread is run once, and one with few schedules stops early" {
    check 0 -- "$SUBJECTS" single_threaded
    [ "$(cat runs)" = run ]
    run -0 poolproof check --out out -- "$SUBJECTS" clean
    jq -se 'any(.schedules > 300 and .schedules < 1000 and .schedules_left_out == null)' out/results.jsonl
}

@test "a deadlock in the plain run does not wait for the time limit, and a sleep is none" {
    check 1 --timeout 500 -- "$SUBJECTS" always_deadlocks
    says "thread 1 waits for a condition variable"
    check 1 --timeout 1.5 -- sleep 100
    gives main timeout
}

@test "a wrapper's program is checked, be it forked, executed or run from Python" {
    check 1 -- env NAME=value "$SUBJECTS" may_deadlock
    check 1 -- bash -c '"$0" clean; "$0" may_deadlock; echo done' "$SUBJECTS"
    replay 1
    says "lock_backwards"
    never_says diverged
    check 1 -- sh -c '"$0" loses_block; echo done' "$SUBJECTS"
    says "made at loses_block"
    check 1 -- "$SUBJECTS" child_may_deadlock
    check 1 -- python3 -S -c 'import subprocess, sys; subprocess.run(sys.argv[1:], timeout=9)' \
        "$SUBJECTS" loses_block --no-explore
    says "made at loses_block"
    check 0 -- bash -c 'set -e; "$0" clean | sort; ! "$0" nothing' "$SUBJECTS"
}

@test "a crash that a wrapper hides in some schedules fails" {
    check 1 -- sh -c '"$0" may_abort; true' "$SUBJECTS"
    says "crashed at abort"
    says "the wrapper passed all the same"
}

@test "a Python script gets its own verdict" {
    cat >pool.py <<'END'
import sys, threading
done = []
threads = [threading.Thread(target=done.append, args=(n,)) for n in range(2)]
[each.start() for each in threads]
[each.join() for each in threads]
sys.exit(len(done) != int(sys.argv[1]))
END
    python=$(python3 -c 'import sys; print(sys.executable)')
    check 0 --schedules 5 -- "$python" -S pool.py 2
    check 1 -- "$python" -S pool.py 3
}

@test "files that a program consumes are put back for each run, and end as after one" {
    echo hello >input
    check 0 -- "$SUBJECTS" consumes_file
    says "40 schedules"
    [ "$(cat output)" = hello ]
    [ ! -e input ]
    touch runs
    check 3 -- "$SUBJECTS" runs_only_once
    says "no later one does"
}

@test "each run gets the standard input" {
    check 0 --repeat 2 -- sh -c 'grep -q words && exec "$0" clean' "$SUBJECTS" < <(echo words)
}

@test "a program that the probe cannot have can fail, but not pass" {
    echo 'int main(int count, char **words) { return count > 1; }' >small.c
    cc -static small.c -o static
    cc -fsanitize=address small.c -o sanitized
    check 3 -- ./static
    says "statically linked"
    check 1 -- ./static fail
    check 3 -- sh -c './sanitized; exit'
    says "sanitizer's run-time"
    echo 'char room[1 << 20], *next = room;
          void *malloc(unsigned long size) { return (next += size + 15 & ~15UL) - (size + 15 & ~15UL); }
          void free(void *block) {}' >>small.c
    cc small.c -o own_heap
    check 3 -- ./own_heap
    says "a malloc of its own"
    check 3 -- poolproof run --filter 'cache/keys/*' --no-explore --out inner
    says "checks of its own"
}

@test "at a fault point an error exit is right, and a crash is not" {
    check 0 --sweep malloc,thread_start -- "$SUBJECTS" checks_allocations
    says "(4 fault points)"
    check 1 --sweep malloc -- bash -c '"$0" ignores_allocations; exit' "$SUBJECTS"
    says "at malloc point 1 (once): crashed with SIGSEGV"
    replay 1
    says "ignores_allocations"
    check 3 --sweep driver -- "$SUBJECTS" clean
    says "no call to fail"
}

@test "an owner answers only for its own leaks and calls" {
    cat >pair.c <<'END'
#include <stdlib.h>
void **make_pair(void) {
    void **pair = malloc(16);
    if (pair && !(*pair = malloc(8)))
        TIDY;
    return pair && *pair ? pair : 0;
}
END
    cat >user.c <<'END'
#include <stdlib.h>
void **make_pair(void);
int main(void) {
    *(char *volatile)malloc(1) = 0;
    void **pairs[2];
    for (int index = 0; index < 2; index++)
        if (!(pairs[index] = make_pair()))
            return 1;
    for (int index = 0; index < 2; index++)
        free(*pairs[index]), free(pairs[index]);
}
END
    cc -g -shared -fPIC '-DTIDY=return free(pair), NULL' pair.c -o libpair.so
    cc -g user.c -L. -lpair -Wl,-rpath,"$PWD" -o user
    check 1 -- ./user
    check 0 --owner libpair.so --sweep malloc -- ./user
    says "(8 fault points)"
    check 3 --owner libother -- ./user
    says "names no library"
    cc -g -shared -fPIC '-DTIDY=return NULL' pair.c -o libpair.so
    check 1 --owner pair --sweep malloc -- ./user
    says "at malloc point 2 (once): leaked"
    says "made at make_pair (pair.c:3)"
}

@test "a driver object is lost once nothing refers to it, and misuse has a stack" {
    [ -e "$BUILD/lib/poolproof/simulator/libcuda.so.1" ] || skip "built without CUDA"
    cat >device.c <<'END'
#include <dlfcn.h>
#include <string.h>
#define CALL(name, ...) ((int (*)())dlsym(cuda, #name))(__VA_ARGS__)
void *context, *stream, *memory;
int main(int count, char **words) {
    void *cuda = dlopen("libcuda.so.1", RTLD_NOW);
    if (CALL(cuInit, 0) || CALL(cuDevicePrimaryCtxRetain, &context, 0) ||
        CALL(cuCtxSetCurrent, context) || CALL(cuStreamCreate, &stream, 0) ||
        CALL(cuMemAlloc_v2, &memory, 64L) || CALL(cuMemsetD8Async, memory, 0, 64L, stream) ||
        CALL(cuStreamSynchronize, stream))
        return 9;
    if (strcmp(words[1], "drops") == 0)
        stream = memory = 0;
    for (int round = 0; round < 2 && strcmp(words[1], "misuses") == 0; round++)
        CALL(cuStreamDestroy_v2, stream);
}
END
    cc -g device.c -o device
    check 0 -- ./device keeps
    check 1 -- ./device drops
    says "1 driver stream made at"
    says "1 device object made at"
    check 1 -- ./device misuses
    says "has been destroyed"
    says "main (device.c:15)"
}

@test "a failure replays in gdb" {
    check 1 -- "$SUBJECTS" may_deadlock
    run poolproof replay --gdb "$(sed -n 's/^ *poolproof replay //p' <<<"$output" | tail -1)" <<<"thread apply all bt"
    says "hit Catchpoint"
    says "in lock_both"
}

@test "wrong usage is refused with its cause" {
    check 2
    says "no program to check"
    check 2 -- ./missing
    says "No such file"
    printf '#!/bin/sh\r\n' >script && chmod +x script
    check 1 -- ./script
    says "ends in CRLF"
    check 2 --sweep maloc -- true
    says "the nearest is 'malloc'"
    check 2 --gtest -- true
    says "not a GoogleTest program"
    check 2 --ctest .
    says "no CTestTestfile.cmake"
    check 2 --gtest --ctest . -- true
    says "only one of"
}

@test "a fault in an inlined lambda is named after the function that holds it" {
    cat >inlined.cpp <<'END'
#include <cstdlib>
#include <thread>
int *volatile nowhere;
void spoil() {
    std::thread([] { *nowhere = 1; }).join();
}
int main() {
    spoil();
}
END
    c++ -g -O2 inlined.cpp -o inlined
    check 1 -- ./inlined
    says crash/spoil@inlined.cpp
}
