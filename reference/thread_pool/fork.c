#include "fork.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

unsigned pp_fork_generation;

static void enter_child(void) {
    pp_fork_generation++;
}

pp_status pp_fork_watch(void) {
    /* Not pthread_once, which could not try again. Racing callers may each add the handler, which
     * only makes the generation rise faster. */
    static atomic_bool watching;
    if (atomic_load(&watching))
        return PP_OK;
    if (pthread_atfork(NULL, NULL, enter_child) != 0)
        return PP_NO_MEMORY;
    atomic_store(&watching, true);
    return PP_OK;
}
