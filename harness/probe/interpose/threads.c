/* Starting and ending threads: ownership, the ledger, faults, and the way into the scheduler.
 *
 * A sanitizer's pthread_create calls this one, so `run` starts before the sanitizer knows of the
 * thread. This file is therefore never instrumented, and `run` calls nothing that is. */
#include "probe/interpose/threads.h"

#include "probe/arena.h"
#include "probe/crash.h"
#include "probe/fault.h"
#include "probe/interpose/machine_fault.h"
#include "probe/interpose/real.h"
#include "probe/ledger.h"
#include "probe/lock.h"
#include "probe/owner.h"
#include "probe/program/thread_areas.h"
#include "probe/scheduler/lifecycle.h"

#include <errno.h>
#include <limits.h>

/* What must happen before a thread has been given back. */
enum {
    CREATED = 1,  /* pthread_create is done with the record */
    ENDED = 2,    /* the thread has run its destructors */
    RELEASED = 4, /* joined or detached */
    ALL = CREATED | ENDED | RELEASED,
};

typedef struct started {
    struct started *next;
    void *(*routine)(void *);
    void *argument;
    pp_owner owner;
    uint64_t elders; /* threads that the ledger had counted before it */
    pp_thread *scheduled;
    _Atomic pthread_t handle; /* stored by both sides, since either may hand it out first */
    unsigned progress;
    _Atomic bool claimed; /* a join or a detach is under way */
    unsigned destructor_rounds;
    _Atomic pid_t id;
    size_t stack_size;
    pp_mask mask; /* where the CPUs are made up */
} started;

static pp_lock lock;
static started *live, *spare;
static pthread_key_t end_key;
static bool prepared;
static pp_mask_source *mask_source;
static pp_mask first_mask; /* of the thread that the process began with */

static void advance(started *thread, unsigned progress) {
    pp_lock_acquire(&lock);
    thread->progress |= progress;
    if (thread->progress == ALL) {
        pp_ledger_remove(PP_RESOURCE_THREAD, (uintptr_t)thread);
        started **link = &live;
        while (*link && *link != thread)
            link = &(*link)->next;
        if (*link)
            *link = thread->next;
        thread->argument = NULL; /* or a leak checker would take it for a reference */
        thread->next = spare;
        spare = thread;
    }
    pp_lock_release(&lock);
}

/* Waits out the other keys' destructors, but not the last round: the scheduler and the sanitizers
 * give the thread up in that. */
static void note_end(void *value) {
    started *thread = value;
    if (++thread->destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS - 1)
        pthread_setspecific(end_key, thread);
    else
        advance(thread, ENDED);
}

/* A forked child has none of the other threads, and reuses their handles. */
static void forget_threads(void) {
    const started *self = pthread_getspecific(end_key);
    if (self)
        first_mask = self->mask;
    lock = (pp_lock){0};
    live = spare = NULL;
}

/* Needs the lock. Records are the probe's own, so that starting a thread changes nothing on the
 * heap. */
static started *take_record(void) {
    started *thread = spare;
    if (!thread)
        return pp_arena_take(sizeof *thread);
    spare = thread->next;
    return thread;
}

static started *new_record(void *(*routine)(void *), void *argument, pp_owner owner,
                           uint64_t elders) {
    pp_lock_acquire(&lock);
    if (!prepared)
        prepared = PP_REAL(pthread_key_create)(&end_key, note_end) == 0 &&
                   pthread_atfork(NULL, NULL, forget_threads) == 0;
    started *thread = prepared ? take_record() : NULL;
    if (thread) {
        *thread = (started){.next = live,
                            .routine = routine,
                            .argument = argument,
                            .owner = owner,
                            .elders = elders};
        live = thread;
    }
    pp_lock_release(&lock);
    return thread;
}

bool pp_threads_any_newer(uint64_t made) {
    pp_lock_acquire(&lock);
    const started *thread = live;
    while (thread && (thread->owner == PP_OWNER_HARNESS || thread->elders < made))
        thread = thread->next;
    pp_lock_release(&lock);
    return thread;
}

void pp_threads_each(void (*visit)(const pp_thread_state *state)) {
    for (const started *thread = live; thread; thread = thread->next)
        visit(&(pp_thread_state){(uintptr_t)thread, thread->handle, thread->id, thread->argument,
                                 !(thread->progress & RELEASED) && !thread->claimed,
                                 thread->progress & ENDED});
}

/* Needs the lock. Handles and ids are reused, so the newest thread that has one is meant. */
static pp_mask *find_mask(const pthread_t *handle, pid_t id) {
    for (started *thread = live; thread; thread = thread->next)
        if (handle ? pthread_equal(thread->handle, *handle) : thread->id == id)
            return &thread->mask;
    return handle || id == getpid() || id == gettid() ? &first_mask : NULL;
}

bool pp_threads_swap_mask(const pthread_t *handle, pid_t id, const pp_mask *mask,
                          pp_mask *earlier) {
    pp_lock_acquire(&lock);
    pp_mask *found = find_mask(handle, id ? id : gettid());
    if (found)
        *earlier = *found;
    if (found && mask)
        *found = *mask;
    pp_lock_release(&lock);
    return found;
}

void pp_threads_set_mask_source(pp_mask_source *source) {
    mask_source = source;
}

void pp_threads_clear_masks(void) {
    pp_lock_acquire(&lock);
    first_mask = (pp_mask){0};
    for (started *thread = live; thread; thread = thread->next)
        thread->mask = first_mask;
    pp_lock_release(&lock);
}

/* Must be called before the real join or detach. After that the handle may be another thread's,
 * even before this record is released, so the record is claimed. A claim that was never given up,
 * by a joiner that was cancelled, gives way if there is no other record. */
static started *find_unreleased(pthread_t handle) {
    pp_lock_acquire(&lock);
    started *found = NULL;
    for (started *thread = live; thread && (!found || found->claimed); thread = thread->next)
        if (!(thread->progress & RELEASED) && pthread_equal(thread->handle, handle))
            found = thread;
    if (found)
        found->claimed = true;
    pp_lock_release(&lock);
    return found;
}

static void *run(void *argument) {
    started *thread = argument;
    thread->handle = pthread_self();
    thread->id = gettid();
    pp_crash_prepare_thread();
#ifndef PP_SANITIZED
    pp_thread_area_enter(thread->stack_size);
#endif
    pthread_setspecific(end_key, thread);
    pp_thread_enter(thread->scheduled);
    pp_owner_swap(thread->owner);
    return thread->routine(thread->argument);
}

static bool starts_detached(const pthread_attr_t *attributes) {
    int state = PTHREAD_CREATE_JOINABLE;
    if (attributes)
        pthread_attr_getdetachstate(attributes, &state);
    return state == PTHREAD_CREATE_DETACHED;
}

static int create_really(pthread_t *handle, const pthread_attr_t *attributes, started *thread) {
    pthread_attr_t plain;
    int error = mask_source ? mask_source(&thread->mask, &attributes, &plain) : 0;
    if (!error)
        error = PP_REAL(pthread_create)(handle, attributes, run, thread);
    if (attributes == &plain)
        pthread_attr_destroy(&plain);
    return error;
}

PP_INTERPOSER int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                                 void *(*routine)(void *), void *argument) {
    pp_program_starts_thread();
    if (pp_fault_fires(PP_FAULT_THREAD_START, "pthread_create"))
        return EAGAIN;
    pp_owner heir = pp_owner_inherited();
    /* The stack and thread-local storage that libc makes, and caches, are not the backend's. */
    pp_owner owner = pp_owner_swap(PP_OWNER_HARNESS);
    started *thread = new_record(routine, argument, heir, pp_ledger_read(PP_RESOURCE_THREAD).made);
    pp_owner_swap(owner);
    if (!thread) {
        pp_machine_refused(PP_RESOURCE_BLOCK, sizeof *thread);
        return EAGAIN;
    }
    thread->stack_size = pp_thread_area_size(attributes);
    pp_ledger_add(PP_RESOURCE_THREAD, (uintptr_t)thread, 0);
    if (starts_detached(attributes))
        advance(thread, RELEASED);
    pp_thread *scheduled = pp_thread_announce((uintptr_t)routine, attributes, PP_CALLER);
    thread->scheduled = scheduled;

    pp_owner_swap(PP_OWNER_HARNESS);
    int error = create_really(handle, attributes, thread);
    pp_owner_swap(owner);
    if (error == EAGAIN)
        pp_machine_refused(PP_RESOURCE_THREAD, 0);
    /* A free-running thread may already have freed the memory that `handle` points to. */
    if (!error && !thread->handle) {
        pthread_t none = 0;
        atomic_compare_exchange_strong(&thread->handle, &none, *handle);
    }
    pthread_t created = thread->handle;
    advance(thread, error ? ALL : CREATED);
    pp_thread_launch(scheduled, error ? NULL : &created, PP_CALLER);
    return error;
}

static int release(started *thread, int error) {
    if (thread && !error)
        advance(thread, RELEASED);
    else if (thread)
        thread->claimed = false;
    return error;
}

static int join_until(pthread_t handle, void **result, clockid_t clock,
                      const struct timespec *deadline, uintptr_t caller) {
    pp_join_result state = pp_thread_await(handle, true, clock, deadline, caller);
    if (state == PP_JOIN_RUNNING)
        return ETIMEDOUT;
    started *thread = find_unreleased(handle);
    if (state == PP_JOIN_ENDED || !deadline)
        return release(thread, PP_REAL(pthread_join)(handle, result));
    return release(thread, PP_REAL(pthread_clockjoin_np)(handle, result, clock, deadline));
}

PP_INTERPOSER int pthread_join(pthread_t handle, void **result) {
    return join_until(handle, result, CLOCK_REALTIME, NULL, PP_CALLER);
}

PP_INTERPOSER int pthread_timedjoin_np(pthread_t handle, void **result,
                                       const struct timespec *deadline) {
    return join_until(handle, result, CLOCK_REALTIME, deadline, PP_CALLER);
}

PP_INTERPOSER int pthread_clockjoin_np(pthread_t handle, void **result, clockid_t clock,
                                       const struct timespec *deadline) {
    return join_until(handle, result, clock, deadline, PP_CALLER);
}

PP_INTERPOSER int pthread_tryjoin_np(pthread_t handle, void **result) {
    pp_join_result state = pp_thread_await(handle, false, CLOCK_REALTIME, NULL, PP_CALLER);
    if (state == PP_JOIN_RUNNING)
        return EBUSY;
    started *thread = find_unreleased(handle);
    return release(thread, state == PP_JOIN_ENDED ? PP_REAL(pthread_join)(handle, result)
                                                  : PP_REAL(pthread_tryjoin_np)(handle, result));
}

PP_INTERPOSER int pthread_detach(pthread_t handle) {
    started *thread = find_unreleased(handle);
    return release(thread, PP_REAL(pthread_detach)(handle));
}

/* Keys count from 0, which the ledger may take for no id at all. */
static uintptr_t key_id(pthread_key_t key) {
    return (uintptr_t)key + 1;
}

_Atomic bool pp_threads_keys_used_up, pp_threads_values_allocate;

PP_INTERPOSER int pthread_key_create(pthread_key_t *key, void (*destructor)(void *)) {
    if (pp_threads_keys_used_up && pp_owner_get() != PP_OWNER_HARNESS)
        return EAGAIN;
    int error = PP_REAL(pthread_key_create)(key, destructor);
    /* A sanitizer makes its key before any instrumented code may run. */
    if (!error && pp_owner_get() != PP_OWNER_HARNESS)
        pp_ledger_add(PP_RESOURCE_THREAD_KEY, key_id(*key), 0);
    return error;
}

PP_INTERPOSER int pthread_key_delete(pthread_key_t key) {
    pp_ledger_remove(PP_RESOURCE_THREAD_KEY, key_id(key));
    return PP_REAL(pthread_key_delete)(key);
}

#ifndef PP_SANITIZED
/* Once a thread has had a value for a key, it has room for any later value. Keys that share a bit
 * only fail less often. The probe's own get their first values while the owner is the harness. */
PP_INTERPOSER int pthread_setspecific(pthread_key_t key, const void *value) {
    static _Thread_local uint64_t have_room;
    uint64_t bit = UINT64_C(1) << key % 64;
    if (value && !(have_room & bit)) {
        if (pp_threads_values_allocate && pp_fault_fires(PP_FAULT_MALLOC, "pthread_setspecific"))
            return ENOMEM;
        have_room |= bit;
    }
    return PP_REAL(pthread_setspecific)(key, value);
}
#endif
