#include "lua/handle_life.h"

#include "lua/fields.h"
#include "probe/schedule.h"

#include <pthread.h>

/* A handle's state is a phase, plus USER for each call in progress. */
enum {
    CLOSED,
    OPEN,
    CLOSING,
    PHASE = 3,
    USER = 4
};

/* For each stage, the handles opened since the last pp_handle_close_all. */
static _Atomic(pp_handle *) newest_opened[PP_CLOSE_LAST - PP_CLOSE_THREADS + 1];

static _Thread_local pp_hosting *hostings;

/* Only a close that must wait uses these, so that others add no steps to a schedule. */
static pthread_mutex_t waiting_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t state_changed = PTHREAD_COND_INITIALIZER;
static _Atomic unsigned waiters;

static void push_front(_Atomic(pp_handle *) *list, pp_handle *handle, pp_handle **link) {
    *link = atomic_load_explicit(list, memory_order_relaxed);
    while (!atomic_compare_exchange_weak_explicit(list, link, handle, memory_order_release,
                                                  memory_order_relaxed)) {
    }
}

void pp_handle_open(pp_handle *handle, pp_handle *parent) {
    pp_schedule_release(handle);
    atomic_store_explicit(&handle->state, OPEN, memory_order_release);
    if (!handle->type->close)
        return;
    if (parent)
        push_front(&parent->youngest_child, handle, &handle->older_sibling);
    push_front(&newest_opened[handle->type->stage - PP_CLOSE_THREADS], handle, &handle->older);
}

void pp_hosting_begin(pp_hosting *hosting, pp_handle *host) {
    *hosting = (pp_hosting){.host = host, .outer = hostings};
    hostings = hosting;
}

void pp_hosting_end(pp_hosting *hosting) {
    hostings = hosting->outer;
}

bool pp_handle_is_host(const pp_handle *handle) {
    for (const pp_hosting *hosting = hostings; hosting; hosting = hosting->outer)
        if (hosting->host == handle)
            return true;
    return false;
}

static void announce_change(void) {
    if (atomic_load(&waiters) == 0)
        return;
    pthread_mutex_lock(&waiting_mutex);
    pthread_cond_broadcast(&state_changed);
    pthread_mutex_unlock(&waiting_mutex);
}

static bool has_users(uint32_t state) {
    return state >= USER;
}

static bool is_closing(uint32_t state) {
    return (state & PHASE) == CLOSING;
}

static void wait_while(pp_handle *handle, bool (*condition)(uint32_t state)) {
    if (condition(atomic_load(&handle->state))) {
        atomic_fetch_add(&waiters, 1);
        pthread_mutex_lock(&waiting_mutex);
        while (condition(atomic_load(&handle->state)))
            pthread_cond_wait(&state_changed, &waiting_mutex);
        pthread_mutex_unlock(&waiting_mutex);
        atomic_fetch_sub(&waiters, 1);
    }
    pp_schedule_acquire(handle);
}

bool pp_handle_enter(pp_handle *handle) {
    uint32_t state = atomic_load_explicit(&handle->state, memory_order_relaxed);
    /* That the object outlasts a body that it is running is the backend's promise to keep. */
    if (pp_handle_is_host(handle))
        return (state & PHASE) != CLOSED;
    /* Relaxed, or ThreadSanitizer would take all calls on one object as ordered. */
    while ((state & PHASE) == OPEN)
        if (atomic_compare_exchange_weak_explicit(&handle->state, &state, state + USER,
                                                  memory_order_relaxed, memory_order_relaxed))
            return true;
    return false;
}

void pp_handle_leave(pp_handle *handle) {
    if (pp_handle_is_host(handle))
        return;
    pp_schedule_release(handle);
    if (atomic_fetch_sub_explicit(&handle->state, USER, memory_order_release) == CLOSING + USER) {
        /* Orders the change before the look at `waiters`. */
        atomic_fetch_add(&waiters, 0);
        announce_change();
    }
}

void pp_handle_use_all(lua_State *L, pp_handle *const *handles, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (pp_handle_enter(handles[i]))
            continue;
        for (size_t entered = 0; entered < i; entered++)
            pp_handle_leave(handles[entered]);
        pp_raise(L, "this %s is closed", handles[i]->type->name);
    }
}

void pp_handle_use(lua_State *L, pp_handle *handle) {
    pp_handle_use_all(L, &handle, 1);
}

bool pp_handle_retire(pp_handle *handle) {
    uint32_t unused = OPEN;
    pp_schedule_acquire(handle);
    pp_schedule_release(handle);
    return atomic_compare_exchange_strong(&handle->state, &unused, CLOSED);
}

static void close_children(lua_State *L, pp_handle *parent) {
    for (pp_handle *child = atomic_load(&parent->youngest_child); child;
         child = child->older_sibling) {
        pp_handle_close(L, child);
        if (!pp_handle_is_host(child))
            wait_while(child, is_closing);
    }
}

static bool has_open_child(pp_handle *parent) {
    for (pp_handle *child = atomic_load(&parent->youngest_child); child;
         child = child->older_sibling)
        if ((atomic_load(&child->state) & PHASE) == OPEN)
            return true;
    return false;
}

/* Returns false if the handle is not open. */
static bool begin_closing(lua_State *L, pp_handle *handle) {
    uint32_t state = atomic_load(&handle->state);
    pp_schedule_acquire(handle);
    do {
        if ((state & PHASE) != OPEN)
            return false;
        if (has_users(state) && pp_handle_is_host(handle))
            pp_raise(L, "a %s's own work cannot close it while a call on it is in progress",
                     handle->type->name);
    } while (!atomic_compare_exchange_weak(&handle->state, &state, state - OPEN + CLOSING));
    wait_while(handle, has_users);
    return true;
}

static void end_closing(pp_handle *handle, uint32_t phase) {
    pp_schedule_release(handle);
    atomic_store(&handle->state, phase);
    announce_change();
}

bool pp_handle_begin_close(lua_State *L, pp_handle *handle) {
    for (;; end_closing(handle, OPEN)) {
        close_children(L, handle);
        if (!begin_closing(L, handle))
            return false;
        /* A call that was in progress may have added one. */
        if (!has_open_child(handle))
            return true;
    }
}

void pp_handle_end_close(pp_handle *handle, pp_backend_status status) {
    end_closing(handle, status == PP_BACKEND_OK ? CLOSED : OPEN);
}

void pp_handle_close(lua_State *L, pp_handle *handle) {
    if (!pp_handle_begin_close(L, handle))
        return;
    pp_backend_status status = handle->type->close(handle);
    pp_handle_end_close(handle, status);
    if (status != PP_BACKEND_OK)
        pp_call_raise(L, status, lua_pushfstring(L, "closing the %s", handle->type->name));
}

void pp_handle_close_all(lua_State *L) {
    const size_t stages = sizeof newest_opened / sizeof *newest_opened;
    for (size_t stage = 0; stage < stages;) {
        pp_handle *handle = atomic_exchange(&newest_opened[stage], NULL);
        /* What runs while these close may open more, of any stage. */
        stage = handle ? 0 : stage + 1;
        for (; handle; handle = handle->older) {
            pp_schedule_acquire(handle);
            while ((atomic_load(&handle->state) & PHASE) != CLOSED) {
                pp_handle_close(L, handle);
                wait_while(handle, is_closing);
            }
        }
    }
    pp_handle_renew_limit();
}

void pp_handle_forget_parent(void) {
    pthread_mutex_init(&waiting_mutex, NULL);
    pthread_cond_init(&state_changed, NULL);
    waiters = 0;
    for (size_t stage = 0; stage < sizeof newest_opened / sizeof *newest_opened; stage++) {
        for (pp_handle *handle = newest_opened[stage]; handle; handle = handle->older) {
            bool lives = (handle->state & PHASE) == OPEN && handle->type->stage != PP_CLOSE_THREADS;
            handle->state = lives ? OPEN : CLOSED;
        }
    }
}
