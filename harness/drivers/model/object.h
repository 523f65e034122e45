/* The driver's objects and their handles. A handle encodes a slot and a generation, never an
 * address, so its value is the same in every run and a stale one is recognised. */
#ifndef POOLPROOF_DRIVERS_MODEL_OBJECT_H
#define POOLPROOF_DRIVERS_MODEL_OBJECT_H

#include "drivers/model/model.h"

#include <pthread.h>
#include <sys/queue.h>

typedef enum pp_sim_kind {
    PP_SIM_CONTEXT,
    PP_SIM_GREEN_CONTEXT,
    PP_SIM_STREAM,
    PP_SIM_EVENT_POOL,
    PP_SIM_EVENT,
    PP_SIM_MEMORY,
    PP_SIM_MODULE,
    PP_SIM_KERNEL,
    PP_SIM_BUILD_LOG,
    PP_SIM_LIBRARY,
    PP_SIM_MEMORY_POOL,
    PP_SIM_GRAPH,
    PP_SIM_GRAPH_NODE,
    PP_SIM_EXECUTABLE_GRAPH,
    PP_SIM_USER_OBJECT,
    PP_SIM_KINDS,
} pp_sim_kind;

typedef enum pp_sim_death {
    PP_SIM_DESTROYED,
    PP_SIM_DIED_WITH_PARENT,
    PP_SIM_DIED_WITH_GREEN_CONTEXT,
    PP_SIM_DIED_IN_RESET,
} pp_sim_death;

/* The first member of every object. */
typedef struct pp_sim_object {
    pp_sim_kind kind;
    uintptr_t handle;
    pp_driver_facts facts;
    struct pp_sim_object *parent;
    TAILQ_HEAD(pp_sim_family, pp_sim_object) children; /* oldest first */
    TAILQ_ENTRY(pp_sim_object) siblings;
    /* Pending commands that refer to it. Its record outlives its handle until there are none. */
    uint64_t uses;
    /* Of a Level Zero context or event pool: a bit for each device that it serves, and for each
     * that has been reset under it. */
    uint32_t devices, lost_devices;
    bool dead;
    bool lost;      /* it takes no more work: its stream has broken, or its device was lost */
    bool counted;   /* against the limits: the harness did not ask for it */
    bool charged;   /* to its creator, who must destroy it */
    bool implicit;  /* made by the driver itself */
    bool abandoned; /* its creator could not destroy it: the call failed, or came too late */
    void (*lose)(struct pp_sim_object *object); /* optional; drops its work, as its parent dies */
    void (*finalize)(struct pp_sim_object *object); /* optional; frees what the record holds */

    const char *busy_in; /* the call that is using it and must not be overlapped */
    pthread_t last_user;
    uint32_t handovers;
} pp_sim_object;

/* Returns a zeroed object of `size` bytes, charged to the caller, or null if there is no room. It
 * takes its context and device from `parent`, which may be null. */
void *pp_sim_create(pp_sim_kind kind, size_t size, pp_sim_object *parent);

/* The same for an object that nobody has to destroy. Never null. */
void *pp_sim_create_implicit(pp_sim_kind kind, size_t size, pp_sim_object *parent);

/* Hands an implicit object to the caller, who must now give it back; and takes it back. */
void pp_sim_charge(pp_sim_object *object);
void pp_sim_discharge(pp_sim_object *object);

/* What the ledger counts it as. */
pp_resource pp_sim_resource(pp_sim_kind kind);

/* Returns a number that no object or incarnation of a context has had. */
uint64_t pp_sim_new_id(void);

/* Returns the live object, or null. */
void *pp_sim_find(pp_sim_kind kind, const void *handle);

/* Returns the live object; anything else is a violation. */
void *pp_sim_get(pp_sim_kind kind, const void *handle);

/* The same for a call that the API forbids two threads to make on one object at once. Drops the
 * lock meanwhile, so it comes before any other look at the model. */
void *pp_sim_get_exclusive(pp_sim_kind kind, const void *handle);

/* Whether `handle` is that of the latest object in its slot, and that died so. */
bool pp_sim_died(const void *handle, pp_sim_death death);

/* Destroys the object and its children for a destroy call. If that call is to fail, the object
 * lives on but is no longer charged. */
pp_sim_status pp_sim_destroy(pp_sim_object *object);

/* Destroys an object that is the driver's own, whatever becomes of the current call. */
void pp_sim_discard(pp_sim_object *object);

/* Kills all that `parent` holds. A backend that causes this, other than by a reset, stays charged
 * for them: it should have destroyed them first. */
void pp_sim_kill_children(pp_sim_object *parent, pp_sim_death death);

/* Returns a child of the given kind that its creator has yet to destroy, or null. */
pp_sim_object *pp_sim_charged_child(pp_sim_object *parent, pp_sim_kind kind);

void pp_sim_unuse(pp_sim_object *object);

/* Calls `visit` for each live object, which it must not destroy. */
void pp_sim_each(void (*visit)(pp_sim_object *object, void *context), void *context);

/* Charges or credits the caller for a reference to a device's primary context. */
void pp_sim_charge_reference(int device);
void pp_sim_credit_reference(int device);

/* Stops charging anybody for what exists now. */
void pp_sim_forgive_all(void);

/* This file's part of pp_simulator_restore. */
void pp_sim_restore_objects(void);

#endif
