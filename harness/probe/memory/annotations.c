/* What libraries tell ThreadSanitizer by hand, when they see that they are being compiled for it.
 */
#include "probe/interpose/real.h"
#include "probe/memory/order.h"
#include "probe/memory/plain_hooks.h"
#include "probe/memory/shadow.h"

enum {
    READ_LOCK = 1 << 3, /* flags of <sanitizer/tsan_interface.h> */
    TRY_FAILED = 1 << 5,
};

static void ignore(int change) {
    if (pp_self && (change > 0 || pp_self->view.ignoring))
        pp_self->view.ignoring += (uint32_t)change;
}

static void note_locked(const char *lock, bool shared) {
    pp_schedule_acquire(lock);
    if (!shared)
        pp_schedule_acquire(lock + 1);
}

static void note_unlocked(const char *lock, bool shared) {
    pp_schedule_release(lock + shared);
}

#define ANNOTATION(name, parameters, action)                                                       \
    PP_INTERPOSER void name parameters {                                                           \
        action;                                                                                    \
    }

/* clang-format off */
ANNOTATION(__tsan_acquire, (void *object), pp_schedule_acquire(object))
ANNOTATION(__tsan_release, (void *object), pp_schedule_release(object))
ANNOTATION(__tsan_ignore_thread_begin, (void), ignore(1))
ANNOTATION(__tsan_ignore_thread_end, (void), ignore(-1))

/* What a lock does inside is its own affair. */
ANNOTATION(__tsan_mutex_create, (void), )
ANNOTATION(__tsan_mutex_destroy, (void), )
ANNOTATION(__tsan_mutex_pre_lock, (void), ignore(1))
ANNOTATION(__tsan_mutex_post_unlock, (void), ignore(-1))
ANNOTATION(__tsan_mutex_pre_signal, (void), ignore(1))
ANNOTATION(__tsan_mutex_post_signal, (void), ignore(-1))
ANNOTATION(__tsan_mutex_pre_divert, (void), ignore(-1))
ANNOTATION(__tsan_mutex_post_divert, (void), ignore(1))

/* The older "dynamic annotations", which all begin with a file and a line. */
#define WHERE const char *file, int line
ANNOTATION(AnnotateHappensBefore, (WHERE, void *object), pp_schedule_release(object))
ANNOTATION(AnnotateHappensAfter, (WHERE, void *object), pp_schedule_acquire(object))
ANNOTATION(AnnotateRWLockCreate, (WHERE, void *lock), )
ANNOTATION(AnnotateRWLockDestroy, (WHERE, void *lock), )
ANNOTATION(AnnotateRWLockAcquired, (WHERE, void *lock, long writes), note_locked(lock, !writes))
ANNOTATION(AnnotateRWLockReleased, (WHERE, void *lock, long writes), note_unlocked(lock, !writes))
ANNOTATION(AnnotateIgnoreReadsBegin, (WHERE), ignore(1))
ANNOTATION(AnnotateIgnoreReadsEnd, (WHERE), ignore(-1))
ANNOTATION(AnnotateIgnoreWritesBegin, (WHERE), ignore(1))
ANNOTATION(AnnotateIgnoreWritesEnd, (WHERE), ignore(-1))
/* clang-format on */

PP_INTERPOSER void __tsan_mutex_post_lock(void *lock, unsigned flags, int recursion) {
    ignore(-1);
    if (!(flags & TRY_FAILED))
        note_locked(lock, flags & READ_LOCK);
}

/* Returns how often a recursive lock was held, which is only ever passed back to the above. */
PP_INTERPOSER int __tsan_mutex_pre_unlock(void *lock, unsigned flags) {
    note_unlocked(lock, flags & READ_LOCK);
    ignore(1);
    return 1;
}

PP_INTERPOSER void AnnotateBenignRaceSized(WHERE, const char *memory, size_t size,
                                           const char *reason) {
    pp_thread *self = pp_order_matters ? pp_turn_enter() : NULL;
    if (!self)
        return;
    for (uintptr_t byte = (uintptr_t)memory; byte < (uintptr_t)memory + size; byte++)
        pp_shadow_line(byte, true)->benign |= UINT64_C(1) << byte % PP_LINE_BYTES;
    pp_turn_leave(self);
}
