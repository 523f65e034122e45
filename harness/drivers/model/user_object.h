/* User objects: something of the program's that lives as long as the graphs that use it. Its
 * destructor runs as a host function, once the last reference has gone and no launch needs it. */
#ifndef POOLPROOF_DRIVERS_MODEL_USER_OBJECT_H
#define POOLPROOF_DRIVERS_MODEL_USER_OBJECT_H

#include "drivers/model/stream.h"

typedef struct pp_sim_user_object {
    pp_sim_object object;
    uint64_t references;
    uint64_t own_references; /* those of them that no graph holds */
    void (*destroy)(void *argument);
    void *argument;
    pp_sim_flag **launches; /* the ends of those that were in flight when their graphs went */
    uint32_t launch_count;
} pp_sim_user_object;

pp_sim_user_object *pp_sim_user_object_create(void (*destroy)(void *), void *argument,
                                              uint64_t references);
void pp_sim_user_object_release(pp_sim_user_object *user, uint64_t references);

/* The references that one graph holds. All zeros is none. */
typedef struct pp_sim_holdings {
    struct pp_sim_holding {
        pp_sim_user_object *user;
        uint64_t references;
    } * each;
    size_t count;
} pp_sim_holdings;

/* Takes over references that the object already has. */
void pp_sim_holdings_add(pp_sim_holdings *holdings, pp_sim_user_object *user, uint64_t references);

/* Returns false, and releases nothing, if it does not hold so many. */
bool pp_sim_holdings_release(pp_sim_holdings *holdings, pp_sim_user_object *user,
                             uint64_t references);

pp_sim_holdings pp_sim_holdings_copy(const pp_sim_holdings *holdings);

/* Releases all, though no destructor runs before `last_use`, which may be null, is set. */
void pp_sim_holdings_clear(pp_sim_holdings *holdings, pp_sim_flag *last_use);

#endif
