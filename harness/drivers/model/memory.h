/* Driver allocations. All are host memory, so a test can read what a fill or a copy wrote. */
#ifndef POOLPROOF_DRIVERS_MODEL_MEMORY_H
#define POOLPROOF_DRIVERS_MODEL_MEMORY_H

#include "drivers/model/command.h"

#define PP_SIM_LARGEST_ALLOCATION ((size_t)1 << 30)

typedef struct pp_sim_memory {
    pp_sim_object object;
    char *start;
    size_t size;
    int type;    /* the face's own */
    void *block; /* null if the memory is the user's */
} pp_sim_memory;

/* Returns null if there is no room. `alignment` is 0 or a power of two. */
pp_sim_memory *pp_sim_memory_create(pp_sim_object *context, size_t size, size_t alignment);

/* The same for memory that stays the user's. It must overlap no allocation. */
pp_sim_memory *pp_sim_memory_adopt(pp_sim_object *context, void *start, size_t size);
bool pp_sim_memory_overlaps(void *start, size_t size);

/* Returns the live allocation that holds `address`, or null. */
pp_sim_memory *pp_sim_memory_find(const void *address);

/* The same for a command's operand, as an object. Running past its end is a violation. */
pp_sim_object *pp_sim_memory_operand(const void *address, size_t size);

/* Returns the live allocation that begins at `address`; anything else is a violation. */
pp_sim_memory *pp_sim_memory_get(const void *address);

/* Carries out a fill or a copy. */
void pp_sim_memory_write(const pp_sim_request *request);

#endif
