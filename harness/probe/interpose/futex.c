/* syscall(), by which libraries reach futexes, and now and then the other calls that matter here.
 */
#include "probe/interpose/futex.h"

#include "probe/binary/inline_calls.h"
#include "probe/heap.h"
#include "probe/interpose/interruption.h"
#include "probe/interpose/real.h"
#include "probe/kernel.h"
#include "probe/machine/machine.h"
#include "probe/mapping.h"
#include "probe/memory/atomics.h"
#include "probe/memory/order.h"
#include "probe/scheduler/turn.h"
#include "probe/scheduler/virtual_time.h"
#include "probe/scheduler/wait_queue.h"

#include <errno.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <stdarg.h>
#include <sys/param.h>

enum {
    ARGUMENTS = 6
};

typedef struct futex_call {
    _Atomic uint32_t *word;
    int operation;
    uint32_t value;
    long fourth; /* a timeout, or a second count */
    const void *other_word;
    uint32_t last; /* a mask, or a value to compare */
    uintptr_t caller;
} futex_call;

static clockid_t clock_of(const futex_call *call) {
    return call->operation & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
}

static long wait_on(pp_thread *self, const futex_call *call, bool absolute) {
    const struct timespec *timeout = (const void *)call->fourth;
    if (!pp_time_is_valid(timeout) || (timeout && timeout->tv_sec < 0) || (absolute && !call->last))
        return -EINVAL;
    pp_turn_step(self,
                 (pp_step){PP_STEP_SLEEP, "waits on a futex", call->word, call->caller, false});
    pp_heap_check_access(call->word, false);
    pp_atomic_note_futex(self, call->word);
    pp_order_flush(self);
    if (*call->word != call->value)
        return -EAGAIN;
    uint64_t deadline = absolute ? pp_time_at(clock_of(call), timeout) : pp_time_after(timeout);
    bool woken =
        pp_turn_wait(self, (pp_step){PP_STEP_CALL, "wakes", call->word, call->caller - 1, true},
                     (pp_wait){"a futex", .deadline = deadline, .queue = PP_QUEUE_FUTEX,
                               .mask = absolute ? call->last : PP_QUEUE_ALL});
    return !woken && deadline <= pp_the_run.now ? -ETIMEDOUT : 0;
}

/* The word may have been freed by now, which is allowed: the kernel does not read it. */
static long wake(pp_thread *self, const futex_call *call, uint32_t mask) {
    pp_turn_step(self, (pp_step){PP_STEP_CALL, "wakes a futex", call->word, call->caller, true});
    pp_order_flush(self);
    /* As in the kernel, asking for none wakes one. */
    uint32_t most = (uint32_t)MAX((int32_t)call->value, 1);
    long woken = pp_queue_wake(self, PP_QUEUE_FUTEX, call->word, most, mask);
    /* A waiter that went to the kernel by itself, or is in another process. */
    if (woken < most) {
        long unseen =
            pp_kernel_call(SYS_futex, call->word, call->operation, most - woken, 0, 0, mask);
        woken += MAX(unseen, 0);
    }
    pp_turn_step_after(self, PP_STEP_MINOR, "goes on from waking a futex");
    return woken;
}

static long requeue(pp_thread *self, const futex_call *call, bool compares) {
    pp_turn_step(self, (pp_step){PP_STEP_CALL, "requeues a futex", call->word, call->caller, true});
    pp_order_flush(self);
    if (compares && *call->word != call->last)
        return -EAGAIN;
    long woken = pp_queue_wake(self, PP_QUEUE_FUTEX, call->word, call->value, PP_QUEUE_ALL);
    return woken + pp_queue_move(call->word, call->other_word, (uint32_t)call->fourth);
}

/* Returns false for an operation that is not modelled. */
static bool run_futex(pp_thread *self, const futex_call *call, long *result) {
    int command = call->operation & FUTEX_CMD_MASK;
    if (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET)
        *result = wait_on(self, call, command == FUTEX_WAIT_BITSET);
    else if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET)
        *result = wake(self, call, command == FUTEX_WAKE ? PP_QUEUE_ALL : call->last);
    else if (command == FUTEX_REQUEUE || command == FUTEX_CMP_REQUEUE)
        *result = requeue(self, call, command == FUTEX_CMP_REQUEUE);
    else
        return false;
    return true;
}

static bool would_block(const futex_call *call) {
    const struct timespec *timeout = (const void *)call->fourth;
    int command = call->operation & FUTEX_CMD_MASK;
    bool has_time = command == FUTEX_WAIT ? pp_span_is_ahead(timeout)
                                          : command == FUTEX_WAIT_BITSET && call->last &&
                                                pp_deadline_is_ahead(clock_of(call), timeout);
    return has_time && *call->word == call->value;
}

static long call_kernel(long number, const long *word, uintptr_t caller) {
    const futex_call call = {(void *)word[0], (int)word[1],    (uint32_t)word[2],
                             word[3],         (void *)word[4], (uint32_t)word[5],
                             caller};
    if (number == SYS_futex && pp_interruption_looms() && would_block(&call) &&
        pp_interruption_strikes("a futex wait", NULL))
        return -EINTR;
    pp_thread *self = number == SYS_futex ? pp_turn_enter() : NULL;
    if (self) {
        long result;
        bool modelled = run_futex(self, &call, &result);
        pp_turn_leave(self);
        if (modelled)
            return result;
        pp_run_note_unseen("futex operation %d is not modelled", call.operation & FUTEX_CMD_MASK);
    }
    return pp_kernel_enter(number, word[0], word[1], word[2], word[3], word[4], word[5]);
}

/* Every thread passes a full barrier, wherever it stands. */
static long fence_everyone(const long *word, uintptr_t caller) {
    const long barriers = MEMBARRIER_CMD_GLOBAL | MEMBARRIER_CMD_GLOBAL_EXPEDITED |
                          MEMBARRIER_CMD_PRIVATE_EXPEDITED |
                          MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE;
    bool asked_before = atomic_exchange(&pp_order_asymmetric, true);
    long result = pp_kernel_call(SYS_membarrier, word[0], word[1], word[2]);
    pp_thread *self =
        pp_order_matters && result == 0 && word[0] & barriers ? pp_turn_enter() : NULL;
    if (self) {
        pp_turn_step(self, (pp_step){PP_STEP_CALL, "calls membarrier", NULL, caller, true});
        if (asked_before)
            pp_order_follow_steps(self);
        else
            pp_order_gather(&self->view.now);
        pp_order_precede_all(self);
        pp_turn_leave(self);
    }
    return result;
}

long pp_futex_system_call(long number, const long *word, uintptr_t caller) {
    if (*pp_controlled && number == SYS_sched_yield)
        return sched_yield();
    if (*pp_controlled && number == SYS_clock_gettime)
        return clock_gettime((clockid_t)word[0], (void *)word[1]) == 0 ? 0 : -errno;
    if ((*pp_controlled || pp_interruption_looms()) && number == SYS_nanosleep)
        return nanosleep((void *)word[0], (void *)word[1]) == 0 ? 0 : -errno;
    if (*pp_controlled && number == SYS_clock_nanosleep)
        return -clock_nanosleep((clockid_t)word[0], (int)word[1], (void *)word[2], (void *)word[3]);
    if (number == SYS_membarrier)
        return pp_machine_refuses_membarrier ? -EPERM : fence_everyone(word, caller);
    long result = call_kernel(number, word, caller);
    if (number == SYS_sched_getaffinity && result > 0)
        sched_getaffinity((pid_t)word[0], (size_t)result, (void *)word[2]);
    return result;
}

PP_INTERPOSER long syscall(long number, ...) {
    /* Like the C library's, this takes six arguments however many were passed. */
    long word[ARGUMENTS];
    va_list arguments;
    va_start(arguments, number);
    for (int index = 0; index < ARGUMENTS; index++)
        word[index] = va_arg(arguments, long);
    va_end(arguments);

    /* Abseil's low-level allocator maps so. */
    if (number == SYS_mmap)
        return (long)pp_mapping_map(PP_CALLER, (void *)word[0], (size_t)word[1], (int)word[2],
                                    (int)word[3], (int)word[4], word[5]);
    if (number == SYS_munmap)
        return pp_mapping_unmap(PP_CALLER, (void *)word[0], (size_t)word[1]);
    if (number == SYS_mremap)
        return (long)pp_mapping_remap(PP_CALLER, (void *)word[0], (size_t)word[1], (size_t)word[2],
                                      (int)word[3], (void *)word[4]);
    if (number == SYS_rt_sigprocmask || number == SYS_rt_sigaction)
        pp_inline_calls_release();
    if (number == SYS_sched_setaffinity)
        return sched_setaffinity((pid_t)word[0], (size_t)word[1], (void *)word[2]);
    if (number == SYS_sched_getaffinity && pp_machine_cpus())
        return sched_getaffinity((pid_t)word[0], (size_t)word[1], (void *)word[2]) == 0
                   ? (long)pp_machine_mask_size()
                   : -1;
    long result = pp_futex_system_call(number, word, PP_CALLER);
    if (result >= 0 || result < -4095)
        return result;
    errno = (int)-result;
    return -1;
}
