/* t:spawn: a real thread of the scenario's own. */
#include "lua/binding.h"
#include "lua/parcel.h"
#include "lua/written_arguments.h"

#include <pthread.h>
#include <string.h>

typedef struct thread {
    pp_handle handle;
    pthread_t id;
    pp_handle *body;
    pp_parcel results;
    atomic_bool joined;
} thread;

static void take_results(lua_State *L, int count, void *context) {
    pp_parcel_pack(L, lua_gettop(L) - count + 1, count, &((thread *)context)->results);
}

static void *run_thread(void *context) {
    thread *self = context;
    pp_body_run(self->body, &(pp_invocation){.take = take_results, .context = self});
    pp_body_finish(self->body);
    return NULL;
}

static pp_backend_status close_thread(pp_handle *handle) {
    thread *self = (thread *)handle;
    if (pthread_join(self->id, NULL) != 0)
        pp_slip(NULL, "a thread cannot join itself");
    atomic_store(&self->joined, true);
    return PP_BACKEND_OK;
}

static int join(lua_State *L) {
    thread *self = pp_handle_check(L, 1, NULL);
    pp_handle_close(L, &self->handle);
    if (!atomic_load(&self->joined))
        pp_raise(L, "another thread is joining this thread, or it is not in this process");
    return pp_parcel_unpack(L, &self->results);
}

static const pp_handle_type thread_type = {
    .name = "thread",
    .methods = PP_METHODS({"join", join, 0}),
    .close = close_thread,
    .stage = PP_CLOSE_THREADS,
};

static int spawn(lua_State *L) {
    if (pp_handle_test(L, 2, NULL)) /* a native body takes no arguments */
        pp_arguments_limit(L, "spawn", true, 1);
    pp_handle *body = pp_body_bind(L, 2, lua_gettop(L) - 2);
    thread *self = pp_handle_new(L, &thread_type, sizeof *self);
    self->body = body;
    int error = pthread_create(&self->id, NULL, run_thread, self);
    if (error)
        pp_raise(L, "cannot start another thread: %s", strerror(error));
    pp_handle_open(&self->handle, NULL);
    return 1;
}

PP_LUA_EXTENSION(.methods = PP_METHODS({"spawn", spawn, PP_ANY_NUMBER}))
