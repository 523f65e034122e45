# Code that is not instrumented: its own system calls, and its spin loops.
load explore

# replays PROGRAM...: the failure that exploring finds comes back from its token, by the same course.
replays() {
    local found
    run -1 poolproof explore --seed 1 --schedules 200 -- "$@"
    found=$(token)
    for _ in 1 2 3 4 5; do
        run -1 poolproof explore --replay "$found" -- "$@"
        never_says "diverged"
    done
}

@test "inline system calls are steps" {
    explore_group "$PLAIN" inline_calls twin 20 0
    replays "$PLAIN" woken_before_the_flag buggy
    says "waits for a futex at "
    says "(inline_calls.c:"
    never_says "libc.so"
    run -1 poolproof explore --seed 1 --schedules 200 -- "$PLAIN" has_own_signals_and_children buggy
}

@test "so are those of a library that is loaded late" {
    cat >loop.c <<'END'
int loop(void) {
    int total = 0;
#pragma omp parallel for num_threads(3) reduction(+ : total)
    for (int index = 0; index < 6; index++)
        total += index;
    return total;
}
END
    cat >late.c <<'END'
#include <dlfcn.h>
int main(void) { return ((int (*)(void))dlsym(dlopen("./loop.so", RTLD_NOW), "loop"))() != 15; }
END
    gcc -fopenmp -shared -fPIC loop.c -o loop.so
    cc late.c -o late
    run -0 poolproof explore --schedules 30 -- ./late
    says "30 schedules, 0 failed"
}

@test "a kernel that will not trap them is named" {
    cat >refuse.c <<'END'
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int argc, char **argv) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_prctl, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, 59, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EINVAL),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){6, rules}) == 0)
        execvp(argv[1], argv + 1);
    return 99;
}
END
    cc refuse.c -o refuse
    run -3 ./refuse poolproof explore --seed 1 --schedules 8 -- "$PLAIN" woken_before_the_flag twin
    says "the kernel refuses syscall user dispatch"
}

@test "a spin gives way, and its schedule replays" {
    explore_group "$PLAIN" spins twin 24 0
    for name in $("$PLAIN" --list spins); do
        echo "$name"
        replays "$PLAIN" "$name" buggy
    done
}

@test "a spin that nothing can end is a deadlock, and says where" {
    run -1 poolproof explore -- "$PLAIN" turn_is_dropped buggy
    says "deadlock"
    says "waits for memory to change, in a spin loop at "
    says "(unseen_spins.c:"
}

@test "a spin that counts for ever gives way too" {
    explore_group "$PLAIN" slow_spins twin 24 0
}

@test "what only looks like a hang is none" {
    explore_group "$PLAIN" no_spins twin 6 0
}

@test "instructions are decoded as objdump decodes them" {
    objdump -d -w -j .text "$(cc -print-file-name=libc.so.6)" "$PLAIN" >listing
    "$BUILD/tests/decode" <listing
}

@test "a backend's spins replay, in gdb too" {
    cat >step.c <<'END'
#include <immintrin.h>
#include <pthread.h>
#include <stdatomic.h>
static _Atomic int stage, seen;
static void *work(void *unused) {
    while (stage < 1) _mm_pause();
    stage = 2;
    while (stage < 3) continue;
    seen = stage;
    return unused;
}
int take_step(void) {
    pthread_t thread;
    stage = 0;
    pthread_create(&thread, 0, work, 0);
    sched_yield();
    stage = 1;
    while (stage < 2) continue;
    stage = 3;
    sched_yield();
    stage = 4;
    pthread_join(thread, 0);
    return pp_schedule_active() && seen == 3;
}
END
    cc -O1 -shared -fPIC -I "$SOURCE/harness/include" -include "$SOURCE/harness/probe/schedule.h" \
        step.c "$BATS_TEST_DIRNAME/../verdicts/one_step.c" -o step.so
    scenario pool.lua <<<'pp.scenario("pool", { explore = 50, run = function(t) t:thread_pool() end })'
    run -1 poolproof run pool.lua --seed 1 --out out --backend ./step.so
    found=$(grep -m1 -oP 'poolproof replay \K\S+' <<<"$output")
    run -1 poolproof replay "$found"
    says "in a spin loop"
    never_says "diverged"
    gdb -q -batch -ex run true 2>&1 | grep -q 'exited normally' || skip "gdb cannot run programs here"
    run poolproof replay --gdb "$found" <<<backtrace
    says pp_finding_end
}
