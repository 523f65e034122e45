#include "probe/scheduler/lifecycle.h"

#include "probe/arena.h"
#include "probe/binary/inline_calls.h"
#include "probe/binary/spins.h"
#include "probe/finding.h"
#include "probe/interpose/real.h"
#include "probe/kernel.h"
#include "probe/memory/order.h"
#include "probe/owner.h"
#include "probe/scheduler/pinning.h"
#include "probe/scheduler/strategy.h"
#include "probe/scheduler/switch_trace.h"
#include "probe/scheduler/turn.h"
#include "probe/scheduler/virtual_time.h"

#include <errno.h>
#include <limits.h>
#include <malloc.h>
#include <string.h>
#include <sys/mman.h>

enum {
    USUAL_STACK = 8 << 20
};

static pp_thread *newest; /* of all that there have been */
static pthread_key_t end_key;
static bool *controlled;

/* After the last round of destructors the thread runs none of the program's code. */
static void end_after_destructors(void *value) {
    pp_thread *self = value;
    if (++self->destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
        pthread_setspecific(end_key, self);
        return;
    }
    if (!pp_turn_enter())
        return;
    pp_turn_step(self, (pp_step){PP_STEP_MINOR, "ends", self, 0, true});
    self->ended = true;
    self->decisions++;
    pp_spin_close(&self->spin);
    uint32_t index = 0;
    while (pp_the_run.live[index] != self)
        index++;
    memmove(&pp_the_run.live[index], &pp_the_run.live[index + 1],
            (--pp_the_run.live_count - index) * sizeof pp_the_run.live[0]);
    if (!pp_the_run.live_count)
        return; /* the C library ends the process */
    pp_thread *next = pp_turn_find_next(self, true);
    pp_the_run.dying = self;
    pp_thread_summon(next, PP_SUMMONS_RUN);
}

static void stop_in_child(void) {
    *controlled = false;
}

/* Done once for all trials. The kernel clears the flag in a forked child, since other libraries'
 * fork handlers unlock their mutexes before ours could. */
__attribute__((constructor)) static void prepare(void) {
    static bool unwiped;
    if (controlled)
        return;
    controlled = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (controlled == MAP_FAILED)
        controlled = &unwiped;
    else
        madvise(controlled, 1, MADV_WIPEONFORK);
    pthread_atfork(NULL, NULL, stop_in_child);
    PP_REAL(pthread_key_create)(&end_key, end_after_destructors);
}

static pp_thread *new_thread(uintptr_t routine) {
    pp_thread *thread = pp_arena_take(sizeof *thread);
    thread->number = newest ? newest->number + 1 : 0;
    thread->step = (pp_step){PP_STEP_CALL, "starts", NULL, routine ? routine + 1 : 0, false};
    thread->older = newest;
    return newest = thread;
}

/* The C library gives a new thread the stack of one that has ended. */
static void renew_stack(pp_thread *thread) {
    pp_owner owner = pp_owner_swap(PP_OWNER_HARNESS);
    pthread_attr_t attributes;
    void *start;
    size_t size;
    if (pthread_getattr_np(thread->handle, &attributes) == 0) {
        pthread_attr_getstack(&attributes, &start, &size);
        pthread_attr_destroy(&attributes);
        thread->stack = (pp_range){(uintptr_t)start, (uintptr_t)start + size};
        pp_schedule_note_fresh(start, size);
    }
    pp_owner_swap(owner);
}

static void admit(pp_thread *thread, pthread_t handle, pp_thread *parent) {
    thread->handle = handle;
    pp_order_admit(thread, parent);
    if (parent && pp_order_matters)
        renew_stack(thread);
    pp_spin_open(&thread->spin);
    pp_the_run.live[pp_the_run.live_count++] = thread;
    pp_the_run.schedule->result.threads++;
}

static void become(pp_thread *thread) {
    pthread_mutexattr_t robust;
    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&thread->life, &robust);
    PP_REAL(pthread_mutex_lock)(&thread->life);
    pthread_setspecific(end_key, thread);
    thread->id = (pid_t)pp_kernel_call(SYS_gettid);
    pp_self = thread;
    pp_inline_calls_trap();
}

void pp_schedule_suspend(void) {
    if (!*pp_controlled)
        return;
    pp_spins_end_leeway();
    pp_pinning_end(pp_self);
    PP_REAL(pthread_mutex_unlock)(&pp_self->life);
    *controlled = false;
}

/* What the earlier run has left is as it would be for a body's second run in one schedule. */
static void resume(pp_thread *self) {
    become(self);
    self->script_cursor = 0;
    self->decisions = 0;
    pp_the_run.schedule->result.threads = 1;
    pp_trace_clear();
    pp_strategy_begin();
    *controlled = true;
}

static long reserve(size_t size) {
    return pp_kernel_call(SYS_mmap, NULL, size, PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
}

/* Fills holes of `size` that lie above `bottom`, up to `most` of them. Returns how many. */
static size_t plug_holes(size_t size, uintptr_t bottom, size_t most) {
    size_t count = 0;
    for (long plug; count < most; count++)
        if ((plug = reserve(size)) <= (long)bottom) {
            pp_kernel_call(SYS_munmap, plug, size);
            break;
        }
    return count;
}

/* A thread's handle is the address of its stack, and libraries seed themselves from that. So the
 * space that the process has used so far, which depends on its past, is padded to a round address.
 * Stacks then follow from there. Smaller mappings go in a gap that is too narrow for a stack. */
static void pad_address_space(void) {
    const uintptr_t round = UINT64_C(1) << 36, gap = USUAL_STACK - (1 << 20);
    long start = reserve(2 * round);
    if (start < 0)
        return;
    /* Where mappings go upwards instead, there is no such address. */
    if (start > (long)(uintptr_t)&errno) {
        pp_kernel_call(SYS_munmap, start, 2 * round);
        return;
    }
    uintptr_t bottom = (uintptr_t)start + round - (uintptr_t)start % round;
    pp_kernel_call(SYS_munmap, start, bottom - (uintptr_t)start);
    if (plug_holes(USUAL_STACK / 4, bottom, 1))
        for (size_t size = USUAL_STACK; size >= USUAL_STACK / 4; size /= 2)
            plug_holes(size, bottom, SIZE_MAX);
    pp_kernel_call(SYS_munmap, bottom + USUAL_STACK, gap);
}

void pp_schedule_start(pp_schedule *schedule) {
    extern void *__libc_stack_end;
    pp_the_run.schedule = schedule;
    if (schedule->unscheduled)
        return;
    prepare();
    pp_spins_prepare();
    if (pp_self) {
        resume(pp_self);
        return;
    }
    pad_address_space();
    /* One thread runs at a time, so a heap for each would only cost its mappings. */
    mallopt(M_ARENA_MAX, 1);
    pp_thread *self = new_thread(0);
    become(self);
    self->stack_top = (uintptr_t)__libc_stack_end;
    self->stack = (pp_range){self->stack_top - USUAL_STACK, self->stack_top};
    schedule->result.threads = 0;
    admit(self, pthread_self(), NULL);
    pp_the_run.current = self;
    pp_time_begin();
    pp_strategy_begin();
    pp_finding_set_epilogue(pp_trace_explain);
    *controlled = true;
    pp_controlled = controlled;
    pp_turn_leave(self);
}

static void note_threaded_child(pp_schedule_result *result) {
    pid_t self = getpid();
    result->threaded_children += result->threaded_child != self;
    result->threaded_child = self;
}

pp_thread *pp_thread_announce(uintptr_t routine, const pthread_attr_t *attributes,
                              uintptr_t caller) {
    pp_thread *self = pp_turn_enter();
    if (!self) {
        if (pp_the_run.schedule && !*pp_controlled)
            note_threaded_child(&pp_the_run.schedule->result);
        return NULL;
    }
    pp_spin_forget(&self->spin);
    pp_turn_step(self, (pp_step){PP_STEP_MINOR, "starts a thread", NULL, caller, false});
    if (pp_the_run.live_count == PP_MOST_THREADS) {
        pp_run_note_unseen("there are more than %d threads", PP_MOST_THREADS);
        pp_run_give_up();
    }
    pp_spins_prepare(); /* for libraries that have been loaded since */
    pp_thread *thread = new_thread(routine);
    pp_pinning_inherit(self, thread, attributes);
    return thread; /* the caller stays inside, and keeps the turn, until pp_thread_launch */
}

void pp_thread_launch(pp_thread *thread, const pthread_t *handle, uintptr_t caller) {
    if (!thread)
        return;
    if (handle) {
        admit(thread, *handle, pp_self);
        pp_strategy_admit(thread);
        pp_turn_step(pp_self, (pp_step){PP_STEP_SPAWN, "goes on from starting a thread", NULL,
                                        caller, true});
    }
    pp_turn_leave(pp_self);
}

void pp_thread_enter(pp_thread *thread) {
    if (!thread)
        return;
    become(thread);
    thread->stack_top = (uintptr_t)__builtin_frame_address(0);
    pp_turn_park(thread);
    pp_turn_leave(thread);
}

/* Handles are reused, so the newest thread that has had this one is meant. */
static pp_thread *find(pthread_t handle) {
    pp_thread *thread = newest;
    while (thread && !pthread_equal(thread->handle, handle))
        thread = thread->older;
    return thread;
}

static bool peer_has_ended(const pp_thread *waiter) {
    return waiter->wait.peer->ended;
}

pp_join_result pp_thread_await(pthread_t handle, bool wait, clockid_t clock,
                               const struct timespec *deadline, uintptr_t caller) {
    for (pp_thread *self; pp_time_is_valid(deadline) && (self = pp_turn_enter());) {
        pp_thread *peer = find(handle);
        if (!peer || peer == self) {
            pp_turn_leave(self);
            break;
        }
        uint64_t limit = wait ? pp_time_at(clock, deadline) : 0;
        bool ended = pp_turn_wait(
            self, (pp_step){PP_STEP_CALL, "joins a thread", peer, caller, wait},
            (pp_wait){"another to end", peer_has_ended, limit, .peer = peer, .cancellable = true});
        if (ended)
            pp_order_follow(self, peer);
        bool expired = limit <= pp_the_run.now;
        pp_turn_leave(self);
        if (ended || expired)
            return ended ? PP_JOIN_ENDED : PP_JOIN_RUNNING;
        pp_turn_test_cancel(self);
    }
    return PP_JOIN_UNSCHEDULED;
}

PP_INTERPOSER int pthread_cancel(pthread_t handle) {
    pp_thread *self = pp_turn_enter();
    if (self) {
        pp_thread *peer = find(handle);
        pp_turn_step(self, (pp_step){PP_STEP_CALL, "cancels a thread", peer, PP_CALLER, true});
        if (peer)
            peer->cancelled = true;
        pp_turn_leave(self);
    }
    return PP_REAL(pthread_cancel)(handle);
}
