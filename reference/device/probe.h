/* The quickest way to ask the driver whether a context is alive, for callers that keep a copy next
 * to their own data. */
#ifndef POOLPROOF_DEVICE_PROBE_H
#define POOLPROOF_DEVICE_PROBE_H

#include "branch.h"

#include <poolproof/device.h>

typedef struct pp_context_probe {
    /* Returns the driver's own code, which is 0 for success. Only CUDA has an id to give. */
    int (*ask)(void *handle, unsigned long long *id);
    void *handle;
    unsigned long long id;
} pp_context_probe;

/* It works until `context` is released, even after a reset. */
pp_context_probe pp_context_get_probe(const pp_context *context);

/* True only if the driver says so. It records nothing and gives no reason, so after a false answer
 * ask pp_context_alive. Thread-safe. */
static inline bool pp_probe_confirms_life(const pp_context_probe *probe) {
    unsigned long long id = 0;
    return PP_USUALLY(probe->ask(probe->handle, &id) == 0) && PP_USUALLY(id == probe->id);
}

#endif
