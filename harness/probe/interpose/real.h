/* The C library's own versions of the calls that the probe interposes. */
#ifndef POOLPROOF_PROBE_INTERPOSE_REAL_H
#define POOLPROOF_PROBE_INTERPOSE_REAL_H

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

/* clang-format off */
#define PP_REAL_FUNCTIONS(X)                                                                       \
    X(pthread_create) X(pthread_join) X(pthread_tryjoin_np) X(pthread_clockjoin_np)                \
    X(pthread_detach) X(pthread_cancel) X(pthread_key_create) X(pthread_key_delete)                \
    X(pthread_once) X(pthread_sigmask) X(sigaction) X(signal) X(__sysv_signal)                     \
    X(pthread_mutex_lock) X(pthread_mutex_trylock) X(pthread_mutex_clocklock)                      \
    X(pthread_mutex_unlock) X(pthread_mutex_destroy)                                               \
    X(pthread_cond_wait) X(pthread_cond_clockwait)                                                 \
    X(pthread_cond_signal) X(pthread_cond_broadcast) X(pthread_cond_destroy)                       \
    X(pthread_rwlock_rdlock) X(pthread_rwlock_tryrdlock) X(pthread_rwlock_clockrdlock)             \
    X(pthread_rwlock_wrlock) X(pthread_rwlock_trywrlock) X(pthread_rwlock_clockwrlock)             \
    X(pthread_rwlock_unlock)                                                                       \
    X(pthread_spin_lock) X(pthread_spin_trylock) X(pthread_spin_unlock) X(pthread_barrier_wait)    \
    X(sem_wait) X(sem_trywait) X(sem_clockwait) X(sem_post) X(sem_getvalue)                        \
    X(clock_gettime) X(clock_nanosleep) X(sched_yield)                                             \
    X(sched_getcpu) X(sched_getaffinity) X(sched_setaffinity)                                      \
    X(pthread_getaffinity_np) X(pthread_setaffinity_np) X(exit) X(read) X(write)            \
    X(access) X(fstatat) X(pthread_setspecific)
/* clang-format on */

#define PP_REAL_INDEX(name) PP_REAL_##name,
typedef enum pp_real_function {
    PP_REAL_FUNCTIONS(PP_REAL_INDEX) PP_REAL_COUNT
} pp_real_function;

__attribute__((visibility("hidden"))) void *pp_real_find(pp_real_function function);

#define PP_REAL(name) ((__typeof__(&(name)))pp_real_find(PP_REAL_##name))

__attribute__((visibility("hidden"))) void *pp_real_look_up(const char *name);

/* As PP_REAL, for a function that is not listed above. Its first use enters the dynamic loader. */
#define PP_ORIGINAL(name)                                                                          \
    ({                                                                                             \
        static _Atomic(void *) cached_;                                                            \
        void *found_ = atomic_load_explicit(&cached_, memory_order_relaxed);                       \
        if (!found_) {                                                                             \
            found_ = pp_real_look_up(#name);                                                       \
            atomic_store_explicit(&cached_, found_, memory_order_relaxed);                         \
        }                                                                                          \
        (__typeof__(&(name)))found_;                                                               \
    })

/* Marks a definition that takes the place of the C library's. */
#define PP_INTERPOSER __attribute__((visibility("default")))

#endif
