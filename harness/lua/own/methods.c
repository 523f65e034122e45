/* The methods and classes of an adapter's own API. */
#include "loader/own_api.h"
#include "lua/binding.h"
#include "lua/own/arguments.h"
#include "lua/own/scalar.h"

#include <stdlib.h>
#include <string.h>

typedef struct own_method {
    pp_method method;
    const pp_own_method *own;
} own_method;

typedef struct class_type {
    pp_handle_type type;
    const pp_backend_class *declared;
} class_type;

typedef struct instance {
    pp_handle handle;
    void *object;
} instance;

/* In the order of their declarations. */
static own_method *methods;
static class_type *classes;

static pp_backend_status close_instance(pp_handle *handle) {
    const pp_backend_class *declared = ((const class_type *)handle->type)->declared;
    return declared->close
               ? PP_CALL_AS(PP_OWNER_OWN_API, declared->close(((instance *)handle)->object))
               : PP_BACKEND_OK;
}

static void push_result(lua_State *L, const pp_type *type, const pp_backend_value *value,
                        const char *name, pp_handle *parent) {
    if (!type->of_class || pp_scalar_is_nil(type, value, name)) {
        pp_scalar_push(L, type, value, name);
        return;
    }
    const class_type *made = &classes[type->of_class - pp_own_api_get()->declared.classes];
    instance *self = pp_handle_new(L, &made->type, sizeof *self);
    self->object = value->object;
    pp_handle_open(&self->handle, type->of_class->outlives ? NULL : parent);
}

static pp_backend_status attempt(const pp_own_method *own, const pp_handle *self,
                                 const pp_backend_value *values, pp_backend_value *results) {
    memset(results, 0, own->gives.count * sizeof *results);
    return own->declared->call(pp_own_object(self), values, results);
}

static int call(lua_State *L) {
    const pp_own_method *own = ((const own_method *)pp_handle_running_method(L))->own;
    if (!own->declared->call)
        pp_skip("needs the capability %s: the backend does not offer it", own->capability);
    pp_handle *self = pp_handle_check(L, 1, NULL), *held[1 + PP_SIGNATURE_LONGEST] = {self};
    bool is_object = self->type->object, closes = own->declared->closes;
    pp_own_arguments arguments = {
        .host = is_object ? self : NULL, .handles = held, .handle_count = is_object && !closes};
    pp_backend_value values[PP_SIGNATURE_LONGEST], results[PP_SIGNATURE_LONGEST];
    luaL_checkstack(L, 2 * PP_SIGNATURE_LONGEST + LUA_MINSTACK, NULL);
    lua_settop(L, 1 + (int)own->takes.count);
    for (int i = 0; i < (int)own->takes.count; i++)
        pp_own_argument_read(L, i + 2, &own->takes.types[i], own->name, i + 1, &arguments,
                             &values[i]);

    if (closes && !pp_handle_begin_close(L, self))
        pp_raise(L, "this %s is closed", self->type->name);
    pp_handle_use_all(L, held, arguments.handle_count);
    pp_backend_status status = PP_CALL_AS(is_object ? self->type->owner : PP_OWNER_OWN_API,
                                          attempt(own, self, values, results));
    if (closes)
        pp_handle_end_close(self, status);
    pp_own_arguments_end(&arguments, status == PP_BACKEND_OK);
    /* While the object is held, since a string may lie in it and a new object is its child. */
    for (size_t i = 0; status == PP_BACKEND_OK && i < own->gives.count; i++)
        push_result(L, &own->gives.types[i], &results[i], own->name,
                    is_object && !closes ? self : NULL);
    for (size_t i = 0; i < arguments.handle_count; i++)
        pp_handle_leave(held[i]);
    pp_call_raise(L, status, own->name);
    return (int)own->gives.count;
}

static const pp_method *find_method(const pp_handle_type *type, const pp_method *standard,
                                    pp_suggestion *wanted) {
    for (size_t i = 0; methods && i < pp_own_api_get()->method_count; i++) {
        const pp_own_method *own = methods[i].own;
        if (strcmp(own->declared->on, type->kind) != 0)
            continue;
        if (strcmp(own->name, wanted->wrong) == 0 && standard)
            pp_slip(NULL, "the backend's own method '%s' has the name of one of Poolproof's",
                    own->name);
        if (strcmp(own->name, wanted->wrong) == 0)
            return &methods[i].method;
        if (!standard)
            pp_suggestion_offer(wanted, own->name);
    }
    return NULL;
}

static void prepare(void) {
    const pp_own_api *api = pp_own_api_get();
    if (methods || !api->method_count)
        return;
    methods = calloc(api->method_count, sizeof *methods);
    classes = calloc(api->class_count + 1, sizeof *classes);
    if (!methods || !classes)
        pp_slip(NULL, "no memory for the backend's own API");
    for (size_t i = 0; i < api->method_count; i++) {
        const pp_own_method *own = &api->methods[i];
        methods[i] = (own_method){{own->name, call, (int)own->takes.count}, own};
    }
    for (size_t i = 0; i < api->class_count; i++) {
        const pp_backend_class *declared = &api->declared.classes[i];
        classes[i] = (class_type){{.name = declared->name,
                                   .kind = declared->name,
                                   .object = offsetof(instance, object),
                                   .owner = PP_OWNER_OWN_API,
                                   .close = close_instance},
                                  declared};
    }
}

PP_LUA_EXTENSION(.find_method = find_method, .begin = prepare)
