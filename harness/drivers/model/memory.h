/* Driver allocations. All are host memory, so a test can read what a fill or a copy wrote. */
#ifndef POOLPROOF_DRIVERS_MODEL_MEMORY_H
#define POOLPROOF_DRIVERS_MODEL_MEMORY_H

#include "drivers/model/command.h"

#define PP_SIM_LARGEST_ALLOCATION ((size_t)4 << 30)

typedef struct pp_sim_memory {
    pp_sim_object object;
    char *start;
    size_t size;
    int type;    /* the face's own */
    void *block; /* null if the memory is the user's */

    /* Of a stream-ordered one: it is there from when one flag is set until the other is. */
    pp_sim_flag *arrival, *departure;
    const pp_stack *allocated_at, *freed_at;
    uintptr_t pool;

    /* A graph's keeps its address while any node holds it, and is vacant between a free and the
     * next launch that allocates it. */
    uint32_t holders;
    bool is_graphs, vacant;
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

/* Makes it a violation for a command to reach the memory before `flag`, which this takes over, is
 * set. */
void pp_sim_memory_arrive_at(pp_sim_memory *memory, pp_sim_flag *flag);

/* Frees the memory in stream order: commands that were submitted earlier may reach it until `flag`,
 * which this takes over, is set. */
pp_sim_status pp_sim_memory_depart_at(pp_sim_memory *memory, pp_sim_flag *flag);

/* Returns a graph's allocation, vacant and with one holder, or null if there is no room. */
pp_sim_memory *pp_sim_memory_reserve(size_t size);
void pp_sim_memory_occupy(pp_sim_memory *memory);
void pp_sim_memory_vacate(pp_sim_memory *memory);
void pp_sim_memory_let_go(pp_sim_memory *memory);

/* A request that is about to be submitted must use no vacant memory, or that is a violation. */
void pp_sim_memory_check_occupied(const pp_sim_request *request);

/* Carries out a fill or a copy. */
void pp_sim_memory_write(const pp_sim_request *request);

/* This file's part of pp_simulator_restore. */
void pp_sim_restore_memory(void);

#endif
