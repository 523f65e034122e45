/* C11's <threads.h>. glibc builds it on private aliases of the pthread calls, which nothing can
 * interpose, so it is built again here on the public ones. The types have the same layout.
 * Locks, waits and sleeps lie beside their pthread twins. */
#include "probe/interpose/c11.h"

#include "probe/interpose/real.h"

#include <errno.h>
#include <stdint.h>
#include <threads.h>

int pp_c11_status(int error) {
    switch (error) {
    case 0:
        return thrd_success;
    case ENOMEM:
        return thrd_nomem;
    case ETIMEDOUT:
        return thrd_timedout;
    case EBUSY:
        return thrd_busy;
    default:
        return thrd_error;
    }
}

/* An int and a pointer come back in the same register, so the routine needs no adapter. */
PP_INTERPOSER int thrd_create(thrd_t *handle, thrd_start_t routine, void *argument) {
    return pp_c11_status(
        pthread_create(handle, NULL, (void *(*)(void *))(void (*)(void))routine, argument));
}

PP_INTERPOSER int thrd_join(thrd_t handle, int *result) {
    void *returned = NULL;
    int error = pthread_join(handle, &returned);
    if (!error && result)
        *result = (int)(intptr_t)returned;
    return pp_c11_status(error);
}

PP_INTERPOSER int thrd_detach(thrd_t handle) {
    return pp_c11_status(pthread_detach(handle));
}

PP_INTERPOSER int tss_create(tss_t *key, tss_dtor_t destructor) {
    return pp_c11_status(pthread_key_create(key, destructor));
}

PP_INTERPOSER int tss_set(tss_t key, void *value) {
    return pp_c11_status(pthread_setspecific(key, value));
}

PP_INTERPOSER void tss_delete(tss_t key) {
    pthread_key_delete(key);
}
