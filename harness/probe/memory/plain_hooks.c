/* The functions that gcc and clang call for plain accesses in code compiled with -fsanitize=thread.
 */
#include "probe/memory/plain_hooks.h"

#include "probe/interpose/real.h"
#include "probe/memory/order.h"
#include "probe/memory/races.h"

static void access_slowly(const void *address, size_t size, bool writes, uintptr_t caller,
                          uint64_t value) {
    pp_step step = {PP_STEP_ACCESS, writes ? "writes" : "reads", address, caller, writes};
    pp_thread *self = pp_hook_begin(step, value);
    if (!self)
        return;
    pp_races_check(self, &(pp_access){(uintptr_t)address, (uintptr_t)address + size, caller,
                                      .writes = writes});
    pp_turn_leave(self);
}

void pp_hook_access(const void *address, size_t size, bool writes, uintptr_t caller) {
    if (size)
        access_slowly(address, size, writes, caller, pp_hook_peek(address, size));
}

/* Most accesses repeat one that the thread has made since it last released anything. */
static inline __attribute__((always_inline)) void access_quickly(const void *address, size_t size,
                                                                 bool writes, uintptr_t caller) {
    pp_thread *self = pp_self;
    if (__builtin_expect(self && pp_turn_may_glide(self) && !pp_order_unseen_call &&
                             pp_races_covered(self, (uintptr_t)address, size, writes),
                         true))
        pp_turn_glide(self, address, writes, pp_hook_peek(address, size));
    else
        access_slowly(address, size, writes, caller, pp_hook_peek(address, size));
}

#define PLAIN(name, size, writes)                                                                  \
    PP_INTERPOSER void __tsan_##name##size(void *address) {                                        \
        access_quickly(address, size, writes, PP_CALLER);                                          \
    }

#define PLAIN_OF_SIZE(size)                                                                        \
    PLAIN(read, size, false)                                                                       \
    PLAIN(write, size, true)                                                                       \
    PLAIN(read_write, size, true)                                                                  \
    PLAIN(volatile_read, size, false)                                                              \
    PLAIN(volatile_write, size, true)                                                              \
    PLAIN(unaligned_read, size, false)                                                             \
    PLAIN(unaligned_write, size, true)                                                             \
    PLAIN(unaligned_read_write, size, true)                                                        \
    PLAIN(unaligned_volatile_read, size, false)                                                    \
    PLAIN(unaligned_volatile_write, size, true)

PLAIN_OF_SIZE(1)
PLAIN_OF_SIZE(2)
PLAIN_OF_SIZE(4)
PLAIN_OF_SIZE(8)
PLAIN_OF_SIZE(16)

PP_INTERPOSER void __tsan_read_range(void *address, size_t size) {
    pp_hook_access(address, size, false, PP_CALLER);
}

PP_INTERPOSER void __tsan_write_range(void *address, size_t size) {
    pp_hook_access(address, size, true, PP_CALLER);
}

PP_INTERPOSER void __tsan_vptr_read(void **table) {
    access_quickly(table, sizeof *table, false, PP_CALLER);
}

/* A destructor begins by storing the table that is there already, even if it then waits for the
 * threads that use the object. */
PP_INTERPOSER void __tsan_vptr_update(void **table, void *value) {
    if (*table != value)
        access_quickly(table, sizeof *table, true, PP_CALLER);
}
