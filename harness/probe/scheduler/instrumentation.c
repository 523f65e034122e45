/* The functions that gcc and clang call from code compiled with -fsanitize=thread. Here they make
 * each access a step, and check it against freed memory. Every atomic is sequentially consistent.
 */
#include "probe/heap.h"
#include "probe/interpose/real.h"
#include "probe/lock.h"
#include "probe/scheduler/decision.h"
#include "probe/scheduler/racy_sites.h"
#include "probe/scheduler/turn.h"

#include <string.h>

/* The compilers declare these themselves, and nothing else may call them. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"

/* NOLINTBEGIN(bugprone-macro-parentheses): the macros' arguments are types and names */

typedef enum access_kind {
    READ,
    WRITE,
    LOAD,
    STORE,
    UPDATE,
    COMPARE,
} access_kind;

static const char *const descriptions[] = {
    [READ] = "reads",
    [WRITE] = "writes",
    [LOAD] = "loads an atomic",
    [STORE] = "stores an atomic",
    [UPDATE] = "updates an atomic",
    [COMPARE] = "compares and exchanges",
};

static inline __attribute__((always_inline)) void
step_before(const volatile void *target, size_t size, access_kind kind, uintptr_t caller) {
    pp_thread *self = pp_turn_coasts() ? NULL : pp_turn_enter();
    if (!self)
        return;
    const void *address = (const void *)target;
    uint64_t value = 0;
    memcpy(&value, address, size < sizeof value ? size : sizeof value);
    bool plain = kind == READ || kind == WRITE;
    bool writes = kind != READ && kind != LOAD;
    pp_the_run.schedule->result.instrumented = true;
    pp_turn_step_reading(self,
                         (pp_step){plain ? PP_STEP_ACCESS : PP_STEP_ATOMIC, descriptions[kind],
                                   address, caller, writes},
                         value);
    pp_heap_check_access(address, writes);
    if (!pp_script_rules() && pp_the_run.live_count > 1)
        pp_racy_sites_note_access(self);
    pp_turn_leave(self);
}

#define PLAIN(name, size, kind)                                                                    \
    PP_INTERPOSER void __tsan_##name##size(void *address) {                                        \
        step_before(address, size, kind, PP_CALLER);                                               \
    }

#define PLAIN_OF_SIZE(size)                                                                        \
    PLAIN(read, size, READ)                                                                        \
    PLAIN(write, size, WRITE)                                                                      \
    PLAIN(read_write, size, WRITE)                                                                 \
    PLAIN(volatile_read, size, READ)                                                               \
    PLAIN(volatile_write, size, WRITE)                                                             \
    PLAIN(unaligned_read, size, READ)                                                              \
    PLAIN(unaligned_write, size, WRITE)                                                            \
    PLAIN(unaligned_read_write, size, WRITE)                                                       \
    PLAIN(unaligned_volatile_read, size, READ)                                                     \
    PLAIN(unaligned_volatile_write, size, WRITE)

PLAIN_OF_SIZE(1)
PLAIN_OF_SIZE(2)
PLAIN_OF_SIZE(4)
PLAIN_OF_SIZE(8)
PLAIN_OF_SIZE(16)

PP_INTERPOSER void __tsan_read_range(void *address, size_t size) {
    if (size)
        step_before(address, 1, READ, PP_CALLER);
}

PP_INTERPOSER void __tsan_write_range(void *address, size_t size) {
    if (size)
        step_before(address, 1, WRITE, PP_CALLER);
}

PP_INTERPOSER void __tsan_vptr_read(void **table) {
    step_before(table, sizeof *table, READ, PP_CALLER);
}

PP_INTERPOSER void __tsan_vptr_update(void **table, void *value) {
    step_before(table, sizeof *table, WRITE, PP_CALLER);
}

PP_INTERPOSER void *__tsan_memmove(void *target, const void *source, size_t size) {
    if (size) {
        step_before(source, 1, READ, PP_CALLER);
        step_before(target, 1, WRITE, PP_CALLER);
    }
    return memmove(target, source, size);
}

PP_INTERPOSER void *__tsan_memcpy(void *target, const void *source, size_t size)
    __attribute__((alias("__tsan_memmove")));

PP_INTERPOSER void *__tsan_memset(void *target, int byte, size_t size) {
    if (size)
        step_before(target, 1, WRITE, PP_CALLER);
    return memset(target, byte, size);
}

/* Each width needs only this: if `*address` is `*expected`, make it `desired`, and otherwise say
 * what it is. Outside a controlled run other threads really are running. */
#define NARROW(bits)                                                                               \
    typedef uint##bits##_t word##bits;                                                             \
    static bool swap##bits(volatile word##bits *address, word##bits *expected,                     \
                           word##bits desired) {                                                   \
        return __atomic_compare_exchange_n(address, expected, desired, false, __ATOMIC_SEQ_CST,    \
                                           __ATOMIC_SEQ_CST);                                      \
    }                                                                                              \
    static word##bits load##bits(const volatile word##bits *address) {                             \
        return __atomic_load_n(address, __ATOMIC_SEQ_CST);                                         \
    }

NARROW(8)
NARROW(16)
NARROW(32)
NARROW(64)

/* Not every processor has instructions this wide, and the probe must not need libatomic. */
typedef unsigned __int128 word128;
static pp_lock wide_lock;

static bool swap128(volatile word128 *address, word128 *expected, word128 desired) {
    pp_lock_acquire(&wide_lock);
    bool equal = *address == *expected;
    if (equal)
        *address = desired;
    else
        *expected = *address;
    pp_lock_release(&wide_lock);
    return equal;
}

static word128 load128(const volatile word128 *address) {
    pp_lock_acquire(&wide_lock);
    word128 value = *address;
    pp_lock_release(&wide_lock);
    return value;
}

#define MODIFY(bits, kind, result)                                                                 \
    step_before(address, sizeof *address, kind, PP_CALLER);                                        \
    word##bits old = load##bits(address);                                                          \
    while (!swap##bits(address, &old, (word##bits)(result)))                                       \
        continue;

#define FETCH(bits, name, result)                                                                  \
    PP_INTERPOSER word##bits __tsan_atomic##bits##_##name(volatile word##bits *address,            \
                                                          word##bits value, int order) {           \
        MODIFY(bits, UPDATE, result)                                                               \
        return old;                                                                                \
    }

#define COMPARE_EXCHANGE(bits, strength)                                                           \
    PP_INTERPOSER int __tsan_atomic##bits##_compare_exchange_##strength(                           \
        volatile word##bits *address, word##bits *expected, word##bits desired, int order,         \
        int failure_order) {                                                                       \
        step_before(address, sizeof *address, COMPARE, PP_CALLER);                                 \
        return swap##bits(address, expected, desired);                                             \
    }

#define ATOMICS(bits)                                                                              \
    PP_INTERPOSER word##bits __tsan_atomic##bits##_load(const volatile word##bits *address,        \
                                                        int order) {                               \
        step_before(address, sizeof *address, LOAD, PP_CALLER);                                    \
        return load##bits(address);                                                                \
    }                                                                                              \
    PP_INTERPOSER void __tsan_atomic##bits##_store(volatile word##bits *address, word##bits value, \
                                                   int order){                                     \
        MODIFY(bits, STORE, value)} PP_INTERPOSER word##bits                                       \
        __tsan_atomic##bits##_compare_exchange_val(volatile word##bits *address,                   \
                                                   word##bits expected, word##bits desired,        \
                                                   int order, int failure_order) {                 \
        step_before(address, sizeof *address, COMPARE, PP_CALLER);                                 \
        swap##bits(address, &expected, desired);                                                   \
        return expected;                                                                           \
    }                                                                                              \
    COMPARE_EXCHANGE(bits, strong)                                                                 \
    COMPARE_EXCHANGE(bits, weak)                                                                   \
    FETCH(bits, exchange, value)                                                                   \
    FETCH(bits, fetch_add, old + value)                                                            \
    FETCH(bits, fetch_sub, old - value)                                                            \
    FETCH(bits, fetch_and, (old & value))                                                          \
    FETCH(bits, fetch_or, old | value)                                                             \
    FETCH(bits, fetch_xor, old ^ value)                                                            \
    FETCH(bits, fetch_nand, ~(old & value))

ATOMICS(8)
ATOMICS(16)
ATOMICS(32)
ATOMICS(64)
ATOMICS(128)

PP_INTERPOSER void __tsan_atomic_thread_fence(int order) {
    atomic_thread_fence(memory_order_seq_cst);
}

/* The rest tell ThreadSanitizer things that the scheduler has no use for. Libraries call some of
 * them by hand when they see that they are being compiled for it. */
#define IGNORED(name)                                                                              \
    PP_INTERPOSER void __tsan_##name(void) {}

IGNORED(init)
IGNORED(func_entry)
IGNORED(func_exit)
IGNORED(atomic_signal_fence)
IGNORED(ignore_thread_begin)
IGNORED(ignore_thread_end)
IGNORED(acquire)
IGNORED(release)
IGNORED(mutex_create)
IGNORED(mutex_destroy)
IGNORED(mutex_pre_lock)
IGNORED(mutex_post_lock)
IGNORED(mutex_pre_unlock)
IGNORED(mutex_post_unlock)
IGNORED(mutex_pre_signal)
IGNORED(mutex_post_signal)
IGNORED(mutex_pre_divert)
IGNORED(mutex_post_divert)

/* NOLINTEND(bugprone-macro-parentheses) */
