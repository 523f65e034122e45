#include "lua/own/arguments.h"

#include "lua/binding.h"
#include "lua/own/scalar.h"
#include "lua/show.h"

#include <string.h>

/* What has happened to a function. Relaxed, so that only the backend orders its runs. */
enum {
    STARTED = 1,
    REFUSED = 2,
    RETURNED = 4
};

typedef struct pp_own_function {
    pp_backend_callback callback;
    const pp_type *type;
    const char *name;
    pp_handle *body, *host;
    atomic_uint history;
    struct pp_own_function *next;
} function;

typedef struct exchange {
    const function *called;
    const pp_backend_value *arguments;
    pp_backend_value result;
} exchange;

static unsigned record(function *self, unsigned event) {
    unsigned before = atomic_fetch_or_explicit(&self->history, event, memory_order_relaxed);
    if (self->type->kind == PP_TYPE_TASK && (before | event) & STARTED &&
        (before | event) & REFUSED)
        pp_fail(NULL, "a task ran although '%s' refused it", self->name);
    return before;
}

static void run(const function *self, pp_invocation invocation) {
    invocation.host = self->host;
    if (!pp_body_run(self->body, &invocation))
        pp_fail(NULL, "the %s of '%s' was called after its scenario had ended", self->type->name,
                self->name);
}

static void run_task(void *context) {
    function *self = context;
    if (record(self, STARTED) & STARTED)
        pp_fail(NULL, "a task of '%s' ran twice", self->name);
    run(self, (pp_invocation){0});
    pp_body_finish(self->body);
}

static _Noreturn void fail_late(const function *self) {
    pp_fail(NULL, "the body of '%s' ran after that had returned", self->name);
}

static void check_in_time(const function *self) {
    if (atomic_load_explicit(&self->history, memory_order_relaxed) & RETURNED)
        fail_late(self);
}

static void run_body(void *context, size_t index) {
    check_in_time(context);
    run(context, (pp_invocation){.index = index + 1});
    check_in_time(context);
}

static void give_arguments(lua_State *L, void *context) {
    const exchange *call = context;
    const pp_signature *takes = &call->called->type->takes;
    if (takes->count && !call->arguments)
        pp_slip(NULL, "the adapter gave no arguments to the callback of '%s'", call->called->name);
    for (size_t i = 0; i < takes->count; i++)
        pp_scalar_push(L, &takes->types[i], &call->arguments[i], "a callback's caller");
}

static void take_result(lua_State *L, int count, void *context) {
    exchange *call = context;
    const pp_signature *gives = &call->called->type->gives;
    if (!gives->count)
        return;
    lua_settop(L, lua_gettop(L) - count + 1);
    if (!pp_scalar_read(L, -1, gives->types, &call->result))
        pp_raise(L, "the callback of '%s' must return a value of type %s, not %s",
                 call->called->name, gives->types->name, pp_show_value(L, -1));
    size_t size = call->result.length + 1;
    if (call->result.string)
        call->result.string = memcpy(pp_handle_memory(L, 1, size), call->result.string, size);
}

static pp_backend_value run_callback(pp_backend_callback *self, const pp_backend_value *arguments) {
    exchange call = {.called = (function *)self, .arguments = arguments};
    run(call.called,
        (pp_invocation){.give = give_arguments, .take = take_result, .context = &call});
    return call.result;
}

static bool read_function(lua_State *L, int index, const pp_type *type, const char *name,
                          pp_own_arguments *arguments, pp_backend_value *value) {
    const pp_handle *native = pp_handle_test(L, index, NULL);
    if (!lua_isfunction(L, index) && !(native && native->type->run && !type->gives.count))
        return false;
    function *self = pp_handle_memory(L, 1, sizeof *self);
    *self = (function){.callback.call = run_callback,
                       .type = type,
                       .name = name,
                       .body = pp_body_check(L, index),
                       .host = arguments->host,
                       .next = arguments->functions};
    arguments->functions = self;
    value->context = self;
    value->task = type->kind == PP_TYPE_TASK ? run_task : NULL;
    value->body = type->kind == PP_TYPE_BODY ? run_body : NULL;
    value->callback = type->kind == PP_TYPE_CALLBACK ? &self->callback : NULL;
    return true;
}

void *pp_own_object(const pp_handle *handle) {
    size_t offset = handle->type->object;
    return offset ? *(void *const *)((const char *)handle + offset) : NULL;
}

static bool read_object(lua_State *L, int index, const pp_type *type, pp_own_arguments *arguments,
                        pp_backend_value *value) {
    pp_handle *handle = pp_handle_test(L, index, NULL);
    if (!handle || !handle->type->kind || strcmp(handle->type->kind, type->name) != 0)
        return false;
    arguments->handles[arguments->handle_count++] = handle;
    value->object = pp_own_object(handle);
    return true;
}

void pp_own_argument_read(lua_State *L, int index, const pp_type *type, const char *name,
                          int position, pp_own_arguments *arguments, pp_backend_value *value) {
    *value = (pp_backend_value){0};
    bool fits = type->kind <= PP_TYPE_STRING || lua_isnoneornil(L, index)
                    ? pp_scalar_read(L, index, type, value)
                : type->kind == PP_TYPE_OBJECT
                    ? read_object(L, index, type, arguments, value)
                    : read_function(L, index, type, name, arguments, value);
    if (fits)
        return;
    const char *given = lua_isnoneornil(L, index) ? "nil" : pp_show_value(L, index);
    if (position)
        pp_raise(L, "argument %d of '%s' must be of type %s, not %s", position, name, type->name,
                 given);
    pp_raise(L, "'%s' must be of type %s, not %s", name, type->name, given);
}

void pp_own_arguments_end(pp_own_arguments *arguments, bool accepted) {
    for (function *each = arguments->functions; each; each = each->next) {
        record(each, accepted ? RETURNED : RETURNED | REFUSED);
        if (each->type->kind == PP_TYPE_BODY && !pp_body_finish(each->body))
            fail_late(each);
        if (each->type->kind == PP_TYPE_TASK && !accepted)
            pp_body_finish(each->body);
    }
}
