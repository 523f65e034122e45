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

#endif
