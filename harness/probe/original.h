/* Reaches the definition that an interposer hides. */
#ifndef POOLPROOF_PROBE_ORIGINAL_H
#define POOLPROOF_PROBE_ORIGINAL_H

#include <dlfcn.h>
#include <stdatomic.h>

/* The next definition of the function `name`, looked up on first use. Thread-safe. */
#define PP_ORIGINAL(name)                                                                          \
    ({                                                                                             \
        static _Atomic(void *) cached_;                                                            \
        void *found_ = atomic_load_explicit(&cached_, memory_order_relaxed);                       \
        if (!found_) {                                                                             \
            found_ = dlsym(RTLD_NEXT, #name);                                                      \
            atomic_store_explicit(&cached_, found_, memory_order_relaxed);                         \
        }                                                                                          \
        (__typeof__(&(name)))found_;                                                               \
    })

#endif
