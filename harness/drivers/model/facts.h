/* What the simulator or the tap knows of a live driver object. */
#ifndef POOLPROOF_DRIVERS_MODEL_FACTS_H
#define POOLPROOF_DRIVERS_MODEL_FACTS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct pp_driver_facts {
    uint64_t id;       /* never given to another object */
    uintptr_t context; /* the CUgreenCtx, if `green` */
    int device;        /* -1 if the object is not tied to one */
    bool green;

    /* Of a stream. */
    bool non_blocking, in_order;
    int priority; /* lower is higher, and 0 is the default */

    /* Of an event. */
    bool host_visible, profiling;
    uintptr_t pool; /* 0 on CUDA */
    uint32_t index;
} pp_driver_facts;

/* Converts a ze_command_queue_priority_t, in which normal, low and high are 0, 1 and 2. */
static inline int pp_driver_priority_of_level_zero(unsigned priority) {
    return priority == 2 ? -1 : (int)priority;
}

#endif
