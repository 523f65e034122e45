#include "drivers/model/model.h"

#include "probe/finding.h"
#include "probe/heap.h"
#include "probe/lock.h"
#include "probe/schedule.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SECOND = 1000000000
};

pp_sim_call pp_sim_current;
pp_simulator_counts pp_sim_counts;
bool pp_sim_is_used, pp_sim_is_shut_down;

static pp_lock lock;
static _Atomic uint64_t memo_epoch = 1;

/* Sleepers block on a condition variable, so that the scheduler sees a deadlock among them. */
static pthread_mutex_t sleep_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t device_progress = PTHREAD_COND_INITIALIZER;
static _Atomic uint64_t generation;
static uint32_t sleepers;
static bool changed;
static void (*deferred)(void);

/* A fork waits for the call in hand, so that the child's model is whole. */
static void prepare_fork(void) {
    pp_lock_acquire(&lock);
}

static void resume_parent(void) {
    pp_lock_release(&lock);
}

static void forget_sleepers(void) {
    sleepers = 0;
    pp_sim_counts.blocked = 0;
    pthread_mutex_init(&sleep_mutex, NULL);
    pthread_cond_init(&device_progress, NULL);
}

__attribute__((constructor)) static void guard_fork(void) {
    pthread_atfork(prepare_fork, resume_parent, forget_sleepers);
}

void pp_sim_lock(pp_sim_call call) {
    pp_lock_acquire(&lock);
    pp_sim_current = call;
}

pp_sim_call pp_sim_unlock(void) {
    pp_sim_call call = pp_sim_current;
    bool wake = changed && sleepers > 0;
    void (*action)(void) = deferred;
    deferred = NULL;
    changed = false;
    if (wake)
        generation++;
    pp_sim_news_exchange(call.news);
    pp_lock_release(&lock);
    if (wake) {
        pthread_mutex_lock(&sleep_mutex);
        pthread_cond_broadcast(&device_progress);
        pthread_mutex_unlock(&sleep_mutex);
    }
    if (action)
        action();
    return call;
}

void pp_sim_open(pp_sim_call *call, const char *name) {
    *call = (pp_sim_call){.name = name, .caller = pp_owner_swap(PP_OWNER_HARNESS)};
    pp_schedule_point(&lock, true, name);
    pp_sim_lock(*call);
    pp_sim_is_used = true;
}

void pp_sim_close(pp_sim_call *call) {
    pp_sim_unlock();
    pp_owner_swap(call->caller);
}

void pp_sim_defer(void (*action)(void)) {
    deferred = action;
}

void pp_sim_changed(void) {
    changed = true;
}

static struct timespec from_now(uint64_t nanoseconds) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    uint64_t fraction = (uint64_t)time.tv_nsec + nanoseconds % SECOND;
    time.tv_sec += (time_t)(nanoseconds / SECOND + fraction / SECOND);
    time.tv_nsec = (long)(fraction % SECOND);
    return time;
}

/* Reading the clock may be a schedule point. */
struct timespec pp_sim_deadline(uint64_t nanoseconds) {
    pp_sim_call call = pp_sim_unlock();
    struct timespec deadline = from_now(nanoseconds);
    pp_sim_lock(call);
    return deadline;
}

bool pp_sim_sleep(const struct timespec *deadline) {
    uint64_t seen = generation;
    sleepers++;
    pp_sim_call call = pp_sim_unlock();
    int error = 0;
    pthread_mutex_lock(&sleep_mutex);
    while (generation == seen && error != ETIMEDOUT)
        error = deadline ? pthread_cond_clockwait(&device_progress, &sleep_mutex, CLOCK_MONOTONIC,
                                                  deadline)
                         : pthread_cond_wait(&device_progress, &sleep_mutex);
    pthread_mutex_unlock(&sleep_mutex);
    pp_sim_lock(call);
    sleepers--;
    return error != ETIMEDOUT;
}

bool pp_sim_recall(const pp_sim_memo *memo, const void *handle) {
    return memo->handle == handle && memo->epoch == memo_epoch &&
           pp_owner_get() == PP_OWNER_HARNESS;
}

void pp_sim_remember(pp_sim_memo *memo, const void *handle, uint64_t value) {
    *memo = (pp_sim_memo){handle, value, memo_epoch};
}

void pp_sim_forget(void) {
    memo_epoch++;
}

void pp_sim_violation_after(const pp_stack *earlier, const char *earlier_text, const char *format,
                            ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    char location[512];
    pp_finding_locate(location, sizeof location);
    pp_stack stack;
    pp_stack_capture(&stack);
    pp_finding_begin(PP_FINDING_VIOLATION, NULL, location, "%s: %s", pp_sim_current.name, text);
    pp_finding_note(&stack, "called at");
    if (earlier)
        pp_finding_note(earlier, "%s", earlier_text);
    pp_finding_end();
}

void pp_sim_remark(_Atomic bool *said, const char *function, const char *text) {
    if (atomic_exchange(said, true))
        return;
    pp_owner caller = pp_owner_swap(PP_OWNER_HARNESS);
    fprintf(stderr, "simulator: %s %s\n", function, text);
    pp_owner_swap(caller);
}

/* Inlined, it would turn pp_sim_allocate into calloc, which bypasses the per-thread cache. */
__attribute__((noinline)) void *pp_sim_reallocate(void *block, size_t size) {
    block = pp_heap_resize_private(block, size);
    if (block)
        return block;
    pp_finding_begin(PP_FINDING_ERROR, NULL, NULL, "the simulator ran out of memory");
    pp_finding_end();
}

void *pp_sim_allocate(size_t size) {
    return memset(pp_sim_reallocate(NULL, size), 0, size);
}

pp_simulator_counts pp_simulator_count(void) {
    PP_SIM_CONTROL();
    return pp_sim_counts;
}
