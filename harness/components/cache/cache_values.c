#include "components/cache/cache_values.h"

#include "lua/binding.h"
#include "probe/schedule.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum {
    LIMIT_MIB = 1024,
    UNWRITTEN = 0x5b,
    RELEASED = 0x6d,
};

static const uint64_t value_mark = 0x65756c6176207070;

struct pp_value {
    pp_value *older;
    pp_value_account *account;
    uint64_t number, begun, thread;
    pp_backend_cache_kind kind;
    uint32_t channels;
    size_t bytes, key_size;
    /* In a table, the cells in the padding are 0 here, since any zeros will do for them. */
    const unsigned char *expected;
    const unsigned char *key;
    _Atomic uint32_t pins;
    atomic_bool served, released;
    uint64_t mark;
    alignas(max_align_t) unsigned char data[];
};

/* The list only keeps the values reachable, for LeakSanitizer. */
static _Atomic(pp_value *) newest;

static _Atomic uint64_t total; /* bytes taken in this run of the body */

static uint64_t add(_Atomic uint64_t *count, uint64_t amount) {
    return atomic_fetch_add_explicit(count, amount, memory_order_relaxed) + amount;
}

static bool is_set(const atomic_bool *flag) {
    return atomic_load_explicit(flag, memory_order_relaxed);
}

static const char *kind_name(pp_backend_cache_kind kind) {
    return kind == PP_BACKEND_CACHE_TABLE ? "table" : "packed weights";
}

static _Noreturn void run_out_of_memory(void) {
    pp_slip(NULL, "the scenario's cache values take too much memory: the limit is 1 GiB");
}

void *pp_value_allocate(size_t size) {
    pp_owner outer = pp_owner_swap(PP_OWNER_HARNESS);
    void *memory = malloc(size);
    pp_owner_swap(outer);
    if (!memory)
        run_out_of_memory();
    return memory;
}

static void note_table(pp_value_account *account, uint32_t channels) {
    uint32_t seen = 0;
    if (!atomic_compare_exchange_strong_explicit(&account->table_channels, &seen, channels,
                                                 memory_order_relaxed, memory_order_relaxed) &&
        seen != channels)
        atomic_store_explicit(&account->table_channels, UINT32_MAX, memory_order_relaxed);
}

pp_value_order pp_value_order_open(pp_value_account *account,
                                   const pp_backend_cache_request *request) {
    if (request->kind == PP_BACKEND_CACHE_TABLE)
        note_table(account, request->input_channels);
    size_t key_size = pp_model_key_size(request);
    unsigned char *key = pp_value_allocate(key_size);
    pp_model_write_key(request, key);
    return (pp_value_order){account, request, key, key_size, pp_thread_number()};
}

static void check_zeros(const pp_value *value, uintptr_t cell, const char *clause) {
    const uint32_t *zeros = (const uint32_t *)cell;
    for (size_t index = 0; index < value->channels; index++)
        if (zeros[index] != 0)
            pp_fail(clause,
                    "a table's padding must be %u zeros, but float %zu is 0x%08x: its pad buffer "
                    "is too small, was freed or was written to",
                    value->channels, index + 1, zeros[index]);
}

static void check_table(const pp_value *value, const char *clause, const char *padding_clause) {
    const uintptr_t *cells = (const uintptr_t *)value->data;
    const uintptr_t *expected = (const uintptr_t *)value->expected;
    uintptr_t checked = 0;
    for (size_t index = 0; index < value->bytes / sizeof *cells; index++) {
        uintptr_t cell = cells[index];
        if (expected[index] ? cell != expected[index] : cell == 0 || cell % sizeof(float) != 0)
            pp_fail(clause, "cell %zu of a table is not what an uncached build gives", index + 1);
        if (!expected[index] && cell != checked) {
            check_zeros(value, cell, padding_clause);
            checked = cell;
        }
    }
}

static void check_contents(const pp_value *value, const char *clause) {
    if (is_set(&value->released))
        pp_fail(clause, "the cache handed out a value (%s) that it had released",
                kind_name(value->kind));
    if (value->kind == PP_BACKEND_CACHE_TABLE)
        check_table(value, clause, "cache.padding");
    else if (memcmp(value->data, value->expected, value->bytes) != 0)
        pp_fail(clause, "packed weights are not what an uncached build gives");
}

/* A library may keep tables that went stale when its pad buffer grew, as long as it never serves
 * them. If the buffer never had to grow, it has no such excuse. */
static bool pad_must_be_intact(const pp_value *value) {
    const pp_value_account *account = value->account;
    return value->kind == PP_BACKEND_CACHE_TABLE && is_set(&value->served) &&
           is_set(&account->destroying) &&
           atomic_load_explicit(&account->table_channels, memory_order_relaxed) == value->channels;
}

static pp_value *value_of(const void *data) {
    pp_value *value = data ? (pp_value *)((char *)data - offsetof(pp_value, data)) : NULL;
    return value && value->mark == value_mark ? value : NULL;
}

static void release(void *data) {
    pp_value *value = value_of(data);
    if (!value)
        pp_fail("cache.teardown", "the cache released something that no build made");
    pp_schedule_point(value, true, "releases a cached value");
    if (atomic_exchange_explicit(&value->released, true, memory_order_relaxed))
        pp_fail("cache.teardown", "a value (%s) was released twice", kind_name(value->kind));
    if (atomic_load_explicit(&value->pins, memory_order_relaxed) > 0)
        pp_fail("cache.pinned", "a value (%s) was released while it was pinned",
                kind_name(value->kind));
    if (pad_must_be_intact(value))
        check_table(value, "cache.teardown", "cache.teardown");
    memset(value->data, RELEASED, value->bytes);
    add(&value->account->live_bytes, -value->bytes);
    add(&value->account->live, -(uint64_t)1);
}

uint64_t pp_value_begin(const pp_value_order *order) {
    return add(&order->account->begun, 1);
}

void pp_value_make(const pp_value_order *order, uint64_t begun, pp_backend_cache_value *made) {
    const pp_backend_cache_request *request = order->request;
    size_t bytes = pp_model_value_size(request, request->kind);
    size_t size = sizeof(pp_value) + 2 * bytes + order->key_size;
    if (add(&total, size) > (uint64_t)LIMIT_MIB << 20)
        run_out_of_memory();

    pp_value *value = pp_value_allocate(size);
    *value = (pp_value){
        .older = atomic_exchange_explicit(&newest, value, memory_order_relaxed),
        .account = order->account,
        .number = add(&order->account->built, 1),
        .begun = begun,
        .thread = order->thread,
        .kind = request->kind,
        .channels = request->input_channels,
        .bytes = bytes,
        .key_size = order->key_size,
        .expected = value->data + bytes,
        .key = value->data + 2 * bytes,
        .mark = value_mark,
    };
    memset(value->data, UNWRITTEN, bytes);
    pp_model_write_value(request, NULL, value->data + bytes);
    memcpy(value->data + 2 * bytes, order->key, order->key_size);
    add(&order->account->live, 1);
    add(&order->account->live_bytes, bytes);
    *made = (pp_backend_cache_value){sizeof *made, value->data, bytes, release};
}

static bool has_key(const pp_value *value, const unsigned char *key, size_t key_size) {
    return value->key_size == key_size && memcmp(value->key, key, key_size) == 0;
}

pp_value *pp_value_pin(const pp_value_order *order, const void *data) {
    pp_value *value = value_of(data);
    if (!value)
        pp_fail(NULL, "get succeeded, but gave %s", data ? "what no build made" : "a null value");
    pp_schedule_point(value, false, "reads a cached value");
    if (atomic_fetch_add_explicit(&value->pins, 1, memory_order_relaxed) == 0) {
        add(&value->account->pinned, 1);
        add(&value->account->pinned_bytes, value->bytes);
    }
    if (!has_key(value, order->key, order->key_size))
        pp_fail(NULL, "a request for %s was given the value of a different request",
                kind_name(order->request->kind));
    if (order->account->thread_scope && value->thread != order->thread)
        pp_fail("cache.thread", "in thread scope, a thread was given another thread's entry");
    check_contents(value, NULL);
    atomic_store_explicit(&value->served, true, memory_order_relaxed);
    return value;
}

const void *pp_value_contents(const pp_value *value) {
    pp_schedule_point(value, false, "reads a cached value");
    check_contents(value, "cache.pinned");
    return value->data;
}

void pp_value_unpin(pp_value *value) {
    pp_value_contents(value);
    if (atomic_fetch_sub_explicit(&value->pins, 1, memory_order_relaxed) == 1) {
        add(&value->account->pinned, -(uint64_t)1);
        add(&value->account->pinned_bytes, -value->bytes);
    }
}

bool pp_value_answers(const pp_value *value, const pp_backend_cache_request *request) {
    size_t key_size = pp_model_key_size(request);
    unsigned char *key = pp_value_allocate(key_size);
    pp_model_write_key(request, key);
    bool answers = has_key(value, key, key_size);
    free(key);
    return answers;
}

uint64_t pp_value_number(const pp_value *value) {
    return value->number;
}

uint64_t pp_value_begun(const pp_value *value) {
    return value->begun;
}

static void renew_limit(void) {
    atomic_store_explicit(&total, 0, memory_order_relaxed);
}

PP_LUA_EXTENSION(.begin = renew_limit)
