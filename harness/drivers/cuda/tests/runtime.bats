#!/usr/bin/env bats
# The simulated CUDA runtime, as a backend and as a program that nvcc has built meet it.
load ../../../tests/simulator/simulator

PROGRAM=$BATS_FILE_TMPDIR/program

# decoy MAJOR: a runtime that aborts, to stand for the one that a library brings with it.
decoy() {
    echo "libcudart.so.$1 { global: cuda*; };" >versions
    cc -shared -fPIC -x c - -o "libcudart.so.$1" \
        "-Wl,-soname,libcudart.so.$1,--version-script,versions" <<'EOF'
void abort(void);
void cudaStreamCreate(void) { abort(); }
void cudaStreamDestroy(void) { abort(); }
EOF
}

# build_backend ARGUMENT...: a routes backend on streams.c, and a case that makes one stream of it.
build_backend() {
    cc -shared -fPIC -g -I "$SOURCE/harness/include" -DCAPABILITY='"stream_pool.cuda"' streams.c \
        "$SOURCE/harness/tests/simulator/routes.c" "$@" -o backend.so
    echo 't:stream_registry():close()' | body "matrix = { api = { 'cuda' } },"
}

# The program's DT_RPATH, which comes before LD_LIBRARY_PATH, leads to NVIDIA's runtime.
setup_file() {
    local nvcc toolkit
    nvcc=$(command -v nvcc) || return 0
    toolkit=$(dirname "$(realpath "$nvcc")")/..
    nvcc -g -c "$BATS_TEST_DIRNAME/program.cu" -o "$PROGRAM.o"
    nvcc -cudart shared --no-device-link "$PROGRAM.o" -o "$PROGRAM" \
        -Xlinker "--disable-new-dtags,-rpath,$toolkit/lib64:$toolkit/lib"
}

# check CODE ARGUMENT...
check() {
    needs_scheduler
    [[ -x $PROGRAM ]] || skip "there is no nvcc"
    run "-$1" poolproof check --out out --seed 1 --schedules 20 -- "${@:2}"
}

@test "a backend gets the simulated runtime of its version, whatever its rpath leads to" {
    cat >streams.c <<'EOF'
int cudaStreamCreate(void **), cudaStreamDestroy(void *), destroy_count(void);
int create_stream(void **stream) { return cudaStreamCreate(stream); }
int destroy_stream(void *stream) { return destroy_count() ? cudaStreamDestroy(stream) : 0; }
int call_what_is_not_simulated(void *stream) { return 0; }
EOF
    for major in 12 13; do
        decoy $major
        build_backend libcudart.so.$major "-Wl,--disable-new-dtags,-rpath,$PWD"
        run -0 on sim case.lua --strict --backend ./backend.so
        run -1 on sim case.lua --strict --backend ./backend.so --set fault=leak
        says "leaked 1 driver stream"
        says "streams.c:2"
    done
}

@test "so does a library that a backend opens only when it needs a stream" {
    cat >late.c <<'EOF'
int cudaStreamCreate(void **), cudaStreamDestroy(void *);
int make(void **stream) { return cudaStreamCreate(stream); }
int unmake(void *stream) { return cudaStreamDestroy(stream); }
EOF
    cat >streams.c <<'EOF'
#include <dlfcn.h>
static void *late;
static int call(const char *name, void *argument) {
    late = late ? late : dlopen("./late.so", RTLD_NOW);
    return ((int (*)(void *))dlsym(late, name))(argument);
}
int create_stream(void **stream) { return call("make", stream); }
int destroy_stream(void *stream) { return call("unmake", stream); }
int call_what_is_not_simulated(void *stream) { return 0; }
EOF
    decoy 13
    cc -shared -fPIC late.c libcudart.so.13 "-Wl,--disable-new-dtags,-rpath,$PWD" -o late.so
    build_backend
    run -0 on sim case.lua --strict --backend ./backend.so
}

@test "a program that launches kernels and replays a graph passes with no GPU" {
    check 0 "$PROGRAM"
    says "1 pass"
}

@test "a stream that is used after a reset fails, with both stacks" {
    check 1 "$PROGRAM" reset
    says "died in a device reset"
    for call in 'cudaDeviceReset()' 'cudaStreamSynchronize(stream)'; do
        says "program.cu:$(grep -nF "$call" "$BATS_TEST_DIRNAME/program.cu" | tail -1 | cut -d: -f1)"
    done
}

@test "lost events fail, with their maker" {
    check 1 "$PROGRAM" lose-events
    says "3 driver events"
    says run_batch
}

@test "a free that nothing orders after a use fails" {
    check 1 "$PROGRAM" early-free
    says "freed"
    says free_too_early
}

@test "a wait during a capture fails, whether or not the program looks at the error" {
    check 1 "$PROGRAM" wait-in-capture
    says "invalidated a stream capture"
    check 1 "$PROGRAM" ignore-capture
    says "the graph is null"
    says "program.cu:$(grep -n 'breaks the capture' "$BATS_TEST_DIRNAME/program.cu" | cut -d: -f1)"
}

@test "a program is not blamed for a call that is not simulated, or for its kernels' results" {
    check 3 "$PROGRAM" unsimulated
    says "needs cudaGraphCreate, which the simulator lacks"
    check 3 "$PROGRAM" results
    says "kernels do not run"
    check 3 "$PROGRAM" initial-value
    says "device variables start as zeros"
}

@test "a program with a static runtime is told how to link" {
    [[ ! -x $PROGRAM ]] || nvcc -cudart static --no-device-link "$PROGRAM.o" -o static
    check 3 ./static
    says "-cudart shared"
}
