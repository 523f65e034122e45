#include "components/thread_pool/thread_pool_manager.h"

#include "probe/ending.h"
#include "probe/lock.h"

#include <pthread.h>
#include <stdlib.h>

static const char clause[] = "pool.manager";

typedef struct manager {
    pp_handle handle;
    bool has_create, has_join;
    lua_Integer fail_at;
    _Atomic lua_Integer asked, created, joined;
} manager;

/* Never freed, so that a second join finds it. */
typedef struct managed_thread {
    manager *owner;
    void (*run)(void *argument);
    void *argument;
    pthread_t id;
    atomic_bool claimed;
    struct managed_thread *older;
} managed_thread;

static pp_lock threads_lock;
static managed_thread *newest_thread;
static _Thread_local const manager *own_manager;

static void *run_thread(void *context) {
    const managed_thread *thread = context;
    own_manager = thread->owner;
    thread->run(thread->argument);
    return NULL;
}

static managed_thread *new_thread(void) {
    pp_owner owner = pp_owner_swap(PP_OWNER_HARNESS);
    managed_thread *thread = calloc(1, sizeof *thread);
    pp_owner_swap(owner);
    if (!thread)
        return NULL;
    pp_lock_acquire(&threads_lock);
    thread->older = newest_thread;
    newest_thread = thread;
    pp_lock_release(&threads_lock);
    return thread;
}

/* The thread starts on the backend's account, so the ledger and the sweeps take it for a worker. */
static void *create_thread(void *context, void (*run)(void *argument), void *argument) {
    manager *self = context;
    if (!self)
        pp_fail(clause, "the create hook was called without its context");
    if (atomic_fetch_add(&self->asked, 1) + 1 == self->fail_at) {
        pp_ending_note_refusal(PP_FAULT_THREAD_START);
        pp_fault_note_refusal(PP_FAULT_THREAD_START, "the create hook");
        return NULL;
    }
    managed_thread *thread = new_thread();
    if (!thread)
        return NULL;
    thread->owner = self;
    thread->run = run;
    thread->argument = argument;
    if (pthread_create(&thread->id, NULL, run_thread, thread) != 0)
        return NULL;
    atomic_fetch_add(&self->created, 1);
    return thread;
}

static managed_thread *find_thread(const void *handle) {
    pp_lock_acquire(&threads_lock);
    managed_thread *thread = newest_thread;
    while (thread && thread != handle)
        thread = thread->older;
    pp_lock_release(&threads_lock);
    return thread;
}

static void join_thread(void *handle) {
    managed_thread *thread = find_thread(handle);
    if (!thread)
        pp_fail(clause, "the join hook was given %s",
                handle ? "a handle that the create hook never returned" : "a null handle");
    if (atomic_exchange(&thread->claimed, true))
        pp_fail(clause, "the join hook was given one thread twice");
    if (pthread_join(thread->id, NULL) != 0)
        pp_fail(clause, "the join hook was called on the thread that it was to join");
    atomic_fetch_add(&thread->owner->joined, 1);
}

static int created(lua_State *L) {
    lua_pushinteger(L, atomic_load(&((manager *)pp_handle_check(L, 1, NULL))->created));
    return 1;
}

static int joined(lua_State *L) {
    lua_pushinteger(L, atomic_load(&((manager *)pp_handle_check(L, 1, NULL))->joined));
    return 1;
}

static int owns_this_thread(lua_State *L) {
    lua_pushboolean(L, own_manager == pp_handle_check(L, 1, NULL));
    return 1;
}

static pp_backend_status check_all_joined(pp_handle *handle) {
    manager *self = (manager *)handle;
    lua_Integer made = atomic_load(&self->created), ended = atomic_load(&self->joined);
    if (made != ended)
        pp_fail(clause, "the create hook started %lld threads, and the join hook was given %lld",
                made, ended);
    return PP_BACKEND_OK;
}

static const pp_handle_type manager_type = {
    .name = "thread manager",
    .methods = PP_METHODS({"created", created, 0}, {"joined", joined, 0},
                          {"owns_this_thread", owns_this_thread, 0}),
    .close = check_all_joined,
    .stage = PP_CLOSE_LAST,
};

void pp_lua_manager_install(lua_State *L, int index, pp_backend_pool_options *options) {
    manager *self = pp_handle_test(L, index, &manager_type);
    if (!self)
        pp_raise(L, "'manager' must come from t:thread_manager");
    pp_handle_use(L, &self->handle);
    pp_handle_leave(&self->handle);
    options->create_thread = self->has_create ? create_thread : NULL;
    options->join_thread = self->has_join ? join_thread : NULL;
    options->manager = self;
}

static int new_manager(lua_State *L) {
    static const char *const names[] = {"create", "join", "fail_at", NULL};
    lua_settop(L, 2);
    pp_fields_check(L, 2, "thread manager option", names);
    manager *self = pp_handle_new(L, &manager_type, sizeof *self);
    self->has_create = pp_field_boolean(L, 2, "create", true);
    self->has_join = pp_field_boolean(L, 2, "join", true);
    self->fail_at = pp_field_integer(L, 2, "fail_at", 0, 1, LUA_MAXINTEGER);
    pp_handle_open(&self->handle, NULL);
    return 1;
}

PP_LUA_EXTENSION(.methods = PP_METHODS({"thread_manager", new_manager, 1}))
