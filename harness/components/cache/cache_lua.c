/* t:cache and its entries. Every value is checked as it is handed out and as it is given back, so
 * each scenario judges the cache's answers without saying so. */
#include "components/cache/cache_convolution.h"
#include "components/cache/cache_values.h"
#include "lua/binding.h"
#include "probe/interpose/threads.h"

#include <stdlib.h>
#include <string.h>

typedef struct cache {
    pp_handle handle;
    void *native;
    bool makes_keys;
    _Atomic unsigned requests;
    pp_value_account account;
} cache;

typedef struct entry {
    pp_handle handle;
    cache *parent;
    void *pin;
    pp_value *value;
} entry;

/* What a request's callbacks need. */
typedef struct lookup {
    pp_value_order order;
    pp_handle *on_build; /* may be null */
} lookup;

static const pp_handle_type cache_type, entry_type;

static const pp_backend_cache *backend(void) {
    return pp_loader_backend()->cache;
}

static void take_refusal(lua_State *L, int count, void *refused) {
    *(bool *)refused = count > 0 && lua_isboolean(L, -count) && !lua_toboolean(L, -count);
}

/* Read only `context` from the request: it may be an older plug-in's copy, shorter than its size.
 */
static pp_backend_status allocate(const pp_backend_cache_request *request,
                                  pp_backend_cache_value *value) {
    const lookup *call = request->context;
    uint64_t begun = pp_value_begin(&call->order);
    bool refused = false;
    if (call->on_build)
        pp_body_run(call->on_build, &(pp_invocation){.take = take_refusal, .context = &refused});
    if (refused)
        return PP_BACKEND_FAILED;
    pp_value_make(&call->order, begun, value);
    return PP_BACKEND_OK;
}

static pp_backend_status build(const pp_backend_cache_request *request, const float *zeros,
                               pp_backend_cache_value *value) {
    static float own_zeros[PP_CACHE_MOST_CHANNELS];
    const lookup *call = request->context;
    pp_backend_status status = allocate(request, value);
    if (status == PP_BACKEND_OK)
        pp_model_write_value(call->order.request, zeros ? zeros : own_zeros, value->data);
    return status;
}

static void prepare(cache *self, const pp_model *model, pp_backend_cache_kind kind, lookup *call,
                    pp_backend_cache_request *request) {
    /* Padding bytes differ from one request to the next, as they would on a real stack. */
    memset(request, (int)atomic_fetch_add_explicit(&self->requests, 1, memory_order_relaxed),
           sizeof *request);
    request->size = sizeof *request;
    pp_model_describe(model, kind, request);
    call->order = pp_value_order_open(&self->account, request);
    request->key = self->makes_keys ? NULL : call->order.key;
    request->key_size = self->makes_keys ? 0 : call->order.key_size;
    request->build = build;
    request->allocate = allocate;
    request->context = call;
}

/* Pushes the entry for the convolution at index 2. `on_build` may be null. */
static entry *push_entry(lua_State *L, pp_backend_cache_kind kind, pp_handle *on_build) {
    cache *self = pp_handle_check(L, 1, &cache_type);
    const pp_model *model = pp_convolution_check(L, 2);
    entry *got = pp_handle_new(L, &entry_type, sizeof *got);
    lookup call = {.on_build = on_build};
    pp_backend_cache_request request;
    const void *data = NULL;

    pp_handle_use(L, &self->handle);
    prepare(self, model, kind, &call, &request);
    pp_backend_status status =
        PP_CALL_AS(PP_OWNER_CACHE, backend()->get(self->native, &request, &data, &got->pin));
    if (status == PP_BACKEND_OK) {
        got->parent = self;
        got->value = pp_value_pin(&call.order, data);
        pp_handle_open(&got->handle, &self->handle);
    }
    pp_handle_leave(&self->handle);
    free((void *)call.order.key);
    if (on_build)
        pp_body_finish(on_build);
    pp_call_raise(L, status, "get");
    return got;
}

static pp_handle *optional_body(lua_State *L, int index) {
    return lua_isnoneornil(L, index) ? NULL : pp_body_check(L, index);
}

static int get_weights(lua_State *L) {
    push_entry(L, PP_BACKEND_CACHE_WEIGHTS, optional_body(L, 3));
    return 1;
}

static int get_table(lua_State *L) {
    push_entry(L, PP_BACKEND_CACHE_TABLE, optional_body(L, 3));
    return 1;
}

static int clear(lua_State *L) {
    cache *self = pp_handle_check(L, 1, &cache_type);
    pp_capability_require("cache.clear");
    PP_CALL(L, &self->handle, "clear", backend()->clear(self->native));
    return 0;
}

static int invalidate(lua_State *L) {
    cache *self = pp_handle_check(L, 1, &cache_type);
    uint32_t device = (uint32_t)pp_check_range(L, 2, 0, UINT32_MAX);
    pp_capability_require("cache.invalidate");
    PP_CALL(L, &self->handle, "invalidate", backend()->invalidate(self->native, device));
    return 0;
}

static void set_count(lua_State *L, const char *name, _Atomic uint64_t *count) {
    pp_field_set_integer(L, name, (lua_Integer)atomic_load_explicit(count, memory_order_relaxed));
}

static int counts(lua_State *L) {
    cache *self = pp_handle_check(L, 1, &cache_type);
    lua_createtable(L, 0, 6);
    set_count(L, "begun", &self->account.begun);
    set_count(L, "built", &self->account.built);
    set_count(L, "live", &self->account.live);
    set_count(L, "live_bytes", &self->account.live_bytes);
    set_count(L, "pinned", &self->account.pinned);
    set_count(L, "pinned_bytes", &self->account.pinned_bytes);
    return 1;
}

static pp_backend_status close_cache(pp_handle *handle) {
    cache *self = (cache *)handle;
    atomic_store_explicit(&self->account.destroying, true, memory_order_relaxed);
    pp_backend_status status = PP_CALL_AS(PP_OWNER_CACHE, backend()->destroy(self->native));
    uint64_t live = atomic_load_explicit(&self->account.live, memory_order_relaxed);
    if (status == PP_BACKEND_OK && live > 0)
        pp_fail("cache.teardown", "destroy returned with %llu of the cache's values not released",
                (unsigned long long)live);
    return status;
}

static const pp_handle_type cache_type = {
    .name = "cache",
    .kind = "cache",
    .object = offsetof(cache, native),
    .methods = PP_METHODS({"weights", get_weights, 2}, {"table", get_table, 2}, {"clear", clear, 0},
                          {"invalidate", invalidate, 1}, {"counts", counts, 0}),
    .owner = PP_OWNER_CACHE,
    .close = close_cache,
};

static int entry_id(lua_State *L) {
    entry *self = pp_handle_check(L, 1, &entry_type);
    pp_handle_use(L, &self->handle);
    pp_value_contents(self->value);
    pp_handle_leave(&self->handle);
    lua_pushinteger(L, (lua_Integer)pp_value_number(self->value));
    return 1;
}

static int entry_begun(lua_State *L) {
    entry *self = pp_handle_check(L, 1, &entry_type);
    pp_handle_use(L, &self->handle);
    pp_handle_leave(&self->handle);
    lua_pushinteger(L, (lua_Integer)pp_value_begun(self->value));
    return 1;
}

static pp_backend_status close_entry(pp_handle *handle) {
    entry *self = (entry *)handle;
    pp_value_unpin(self->value);
    pp_backend_status status =
        PP_CALL_AS(PP_OWNER_CACHE, backend()->release(self->parent->native, self->pin));
    if (status != PP_BACKEND_OK)
        pp_fail("cache.pinned", "releasing a pin returned an error, so its value can never go");
    return status;
}

static const pp_handle_type entry_type = {
    .name = "cache entry",
    .methods = PP_METHODS({"id", entry_id, 0}, {"begun", entry_begun, 0}),
    .owner = PP_OWNER_CACHE,
    .close = close_entry,
};

static entry *check_entry_for(lua_State *L, int index, const pp_model *model,
                              pp_backend_cache_kind kind) {
    entry *self = pp_handle_check(L, index, &entry_type);
    pp_backend_cache_request request = {0};
    pp_model_describe(model, kind, &request);
    luaL_argcheck(L, pp_value_answers(self->value, &request), index,
                  "not this convolution's entry of that kind");
    return self;
}

static int push_output(lua_State *L) {
    pp_convolution_push_output(L, lua_touserdata(L, 1), lua_touserdata(L, 2), lua_touserdata(L, 3));
    return 1;
}

static int convolve(lua_State *L) {
    const pp_model *model = pp_convolution_check(L, 2);
    entry *weights = check_entry_for(L, 3, model, PP_BACKEND_CACHE_WEIGHTS);
    entry *table = check_entry_for(L, 4, model, PP_BACKEND_CACHE_TABLE);
    pp_handle_use_all(L, (pp_handle *[]){&weights->handle, &table->handle}, 2);
    lua_pushcfunction(L, push_output);
    lua_pushlightuserdata(L, (void *)model);
    lua_pushlightuserdata(L, (void *)pp_value_contents(weights->value));
    lua_pushlightuserdata(L, (void *)pp_value_contents(table->value));
    /* The list may not fit in the state's memory, and the entries must be left even then. */
    int outcome = lua_pcall(L, 3, 1, 0);
    pp_handle_leave(&table->handle);
    pp_handle_leave(&weights->handle);
    return outcome == LUA_OK ? 1 : lua_error(L);
}

static pp_backend_cache_options read_options(lua_State *L) {
    static const char *const names[] = {"scope", "budget", "max_entries", NULL};
    static const char *const scopes[] = {"shared", "thread", NULL};
    pp_fields_check(L, 2, "cache option", names);
    pp_backend_cache_options options = {.size = sizeof options};
    options.thread_scope = pp_field_choice(L, 2, "scope", !pp_loader_has("cache.shared"), scopes);
    options.budget = (size_t)pp_field_integer(L, 2, "budget", 0, 1, LUA_MAXINTEGER);
    options.max_entries = (size_t)pp_field_integer(L, 2, "max_entries", 0, 1, LUA_MAXINTEGER);
    if ((options.budget > 0) != (options.max_entries > 0))
        pp_raise(L, "give 'budget' and 'max_entries' together: a library counts in one of them");
    return options;
}

static int new_cache(lua_State *L) {
    lua_settop(L, 2);
    pp_backend_cache_options options = read_options(L);
    pp_capability_require("cache");
    pp_capability_require(options.thread_scope ? "cache.thread" : "cache.shared");
    if (options.budget > 0)
        pp_capability_require("cache.bounded");

    cache *self = pp_handle_new(L, &cache_type, sizeof *self);
    self->makes_keys = pp_loader_has("cache.key");
    self->account.thread_scope = options.thread_scope;
    pp_call_raise(L, PP_CALL_AS(PP_OWNER_CACHE, backend()->create(&options, &self->native)),
                  "creating a cache");
    pp_handle_open(&self->handle, NULL);
    return 1;
}

static int let_thread_keys_fail(lua_State *L) {
    (void)L;
    pp_threads_values_allocate = true;
    return 0;
}

static int use_up_thread_keys(lua_State *L) {
    (void)L;
    pp_threads_keys_used_up = true;
    return 0;
}

static void restore(void) {
    pp_threads_values_allocate = pp_threads_keys_used_up = false;
}

PP_LUA_EXTENSION(.methods = PP_METHODS({"cache", new_cache, 1}, {"convolve", convolve, 3},
                                       {"let_thread_keys_fail", let_thread_keys_fail, 0},
                                       {"use_up_thread_keys", use_up_thread_keys, 0}),
                 .end = restore)
