/* The functions that gcc and clang call for atomics in code compiled with -fsanitize=thread. Each
 * does the real operation, sequentially consistent, and then tells the model. */
#include "probe/interpose/real.h"
#include "probe/lock.h"
#include "probe/memory/atomics.h"
#include "probe/memory/order.h"
#include "probe/memory/plain_hooks.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the macros' arguments are types and names */

typedef struct operation {
    pp_thread *self; /* null outside a controlled run */
    pp_access access;
    uint64_t announced; /* the value as it was before other threads had their turn */
} operation;

/* gcc adds hints for lock elision in the higher bits. */
static int plain_order(int order) {
    return order & 7;
}

static inline __attribute__((always_inline)) void begin(operation *current,
                                                        const volatile void *address, size_t size,
                                                        const char *what, bool writes,
                                                        uintptr_t caller) {
    const void *object = (const void *)address;
    current->access =
        (pp_access){(uintptr_t)object, (uintptr_t)object + size, caller, writes, .atomic = true};
    current->announced = pp_hook_peek(object, size);
    current->self =
        pp_hook_begin((pp_step){PP_STEP_ATOMIC, what, object, caller, writes}, current->announced);
}

static void leave(pp_thread *self) {
    if (pp_order_asymmetric)
        pp_order_advance(self);
    pp_turn_leave(self);
}

/* A thread that reads something new is spinning no more. */
static pp_value end(const operation *current, pp_value read) {
    if ((uint64_t)read != current->announced && current->self->spin.stale)
        pp_spin_forget(&current->self->spin);
    leave(current->self);
    return read;
}

static pp_value end_load(operation *current, int order, pp_value held) {
    if (!current->self)
        return held;
    return end(current, pp_atomic_load(current->self, &current->access, plain_order(order), held));
}

static void end_store(operation *current, int order, pp_value held, pp_value stored) {
    if (!current->self)
        return;
    pp_atomic_store(current->self, &current->access, plain_order(order), held, stored);
    leave(current->self);
}

static pp_value end_update(operation *current, int order, pp_value held, pp_value stored) {
    if (!current->self)
        return held;
    pp_atomic_update(current->self, &current->access, plain_order(order), held, stored);
    return end(current, held);
}

static void end_failure(operation *current, int order, pp_value held) {
    if (!current->self)
        return;
    pp_atomic_load_newest(current->self, &current->access, plain_order(order), held);
    end(current, held);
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
typedef pp_value word128;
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

#define MODIFY(bits, what, result)                                                                 \
    operation current;                                                                             \
    begin(&current, address, sizeof *address, what, true, PP_CALLER);                              \
    word##bits old = load##bits(address);                                                          \
    while (!swap##bits(address, &old, (word##bits)(result)))                                       \
    continue

#define FETCH(bits, name, result)                                                                  \
    PP_INTERPOSER word##bits __tsan_atomic##bits##_##name(volatile word##bits *address,            \
                                                          word##bits value, int order) {           \
        MODIFY(bits, "updates an atomic", result);                                                 \
        return (word##bits)end_update(&current, order, old, (word##bits)(result));                 \
    }

#define COMPARE_EXCHANGE(bits, strength, weak)                                                     \
    PP_INTERPOSER int __tsan_atomic##bits##_compare_exchange_##strength(                           \
        volatile word##bits *address, word##bits *expected, word##bits desired, int order,         \
        int failure_order) {                                                                       \
        return compare##bits(address, expected, desired, order, failure_order, weak, PP_CALLER);   \
    }

/* clang calls the `val` form whether the exchange is weak or strong. */
#define ATOMICS(bits)                                                                              \
    static bool compare##bits(volatile word##bits *address, word##bits *expected,                  \
                              word##bits desired, int order, int failure_order, bool weak,         \
                              uintptr_t caller) {                                                  \
        operation current;                                                                         \
        begin(&current, address, sizeof *address, "compares and exchanges", true, caller);         \
        bool spurious = weak && current.self && load##bits(address) == *expected &&                \
                        pp_atomic_fails_spuriously(current.self);                                  \
        bool swapped = !spurious && swap##bits(address, expected, desired);                        \
        if (swapped)                                                                               \
            end_update(&current, order, *expected, desired);                                       \
        else                                                                                       \
            end_failure(&current, failure_order, *expected);                                       \
        return swapped;                                                                            \
    }                                                                                              \
    PP_INTERPOSER word##bits __tsan_atomic##bits##_load(const volatile word##bits *address,        \
                                                        int order) {                               \
        operation current;                                                                         \
        begin(&current, address, sizeof *address, "loads an atomic", false, PP_CALLER);            \
        return (word##bits)end_load(&current, order, load##bits(address));                         \
    }                                                                                              \
    PP_INTERPOSER void __tsan_atomic##bits##_store(volatile word##bits *address, word##bits value, \
                                                   int order) {                                    \
        MODIFY(bits, "stores an atomic", value);                                                   \
        end_store(&current, order, old, value);                                                    \
    }                                                                                              \
    PP_INTERPOSER word##bits __tsan_atomic##bits##_compare_exchange_val(                           \
        volatile word##bits *address, word##bits expected, word##bits desired, int order,          \
        int failure_order) {                                                                       \
        compare##bits(address, &expected, desired, order, failure_order, false, PP_CALLER);        \
        return expected;                                                                           \
    }                                                                                              \
    COMPARE_EXCHANGE(bits, strong, false)                                                          \
    COMPARE_EXCHANGE(bits, weak, true)                                                             \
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

/* Only a sequentially consistent fence is affected by what other threads do before it. */
PP_INTERPOSER void __tsan_atomic_thread_fence(int order) {
    atomic_thread_fence(memory_order_seq_cst);
    pp_thread *self = pp_turn_coasts() ? NULL : pp_turn_enter();
    if (!self)
        return;
    if (plain_order(order) == memory_order_seq_cst)
        pp_turn_step(self, (pp_step){PP_STEP_MINOR, "passes a fence", NULL, PP_CALLER, false});
    pp_order_fence(self, plain_order(order));
    pp_turn_leave(self);
}

PP_INTERPOSER void __tsan_atomic_signal_fence(int order) {}

/* NOLINTEND(bugprone-macro-parentheses) */
