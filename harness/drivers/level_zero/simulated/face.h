/* The Level Zero face: a driver over the model, for the real loader to load. Its functions have the
 * API's own names, for the sake of stacks, but only the table getters are exported. */
#ifndef POOLPROOF_DRIVERS_LEVEL_ZERO_SIMULATED_FACE_H
#define POOLPROOF_DRIVERS_LEVEL_ZERO_SIMULATED_FACE_H

#include "drivers/model/call.h"
#include "drivers/model/hardware.h"
#include "drivers/model/stream.h"

#include <level_zero/ze_api.h>

/* Whether the headers have in-order lists, zeCommandListHostSynchronize and counter-based events.
 */
#ifdef ZE_EVENT_POOL_COUNTER_BASED_EXP_NAME
#define PP_ZE_RECENT 1
#else
#define PP_ZE_RECENT 0
#endif

enum {
    PP_ZE_QUEUES = 4 /* in each group */
};

static inline bool pp_ze_group_computes(uint32_t ordinal) {
    return pp_sim_trait(PP_TRAIT_COMPUTE_GROUPS) >> ordinal & 1;
}

/* Whether a scenario has asked for a driver with none of what PP_ZE_RECENT stands for. */
static inline bool pp_ze_is_old(void) {
    return pp_sim_trait(PP_TRAIT_OLD_VERSION) > 0;
}

typedef struct pp_ze_event_pool {
    pp_sim_object object;
    ze_event_pool_flags_t flags;
    bool counter_based;
    uint32_t size;
    uint8_t taken[]; /* a bit for each index */
} pp_ze_event_pool;

ze_result_t pp_ze_result(pp_sim_status status);

#define PP_ZE_CALL() PP_SIM_CALL(pp_ze_result)

#define PP_ZE_REQUIRE(condition, error)                                                            \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return ZE_RESULT_ERROR_##error;                                                        \
    } while (0)

/* Returns the device's number. Any other handle is a violation. */
int pp_ze_device(ze_device_handle_t handle);
ze_device_handle_t pp_ze_device_handle(int device);

/* The same, and one that `context` was not created for is a violation too. */
int pp_ze_device_in(const pp_sim_object *context, ze_device_handle_t handle);

/* Zeroes a structure of properties, but for its type and its chain. */
void pp_ze_clear(void *properties, size_t size);

/* Returns the structure of `type` in the chain that begins at `next`, or null. */
const void *pp_ze_extension(const void *next, ze_structure_type_t type);

static inline pp_ze_event_pool *pp_ze_pool_of(const pp_sim_event *event) {
    return (pp_ze_event_pool *)event->object.parent;
}

/* Destroys an object that the device must not be using. */
ze_result_t pp_ze_destroy_unused(pp_sim_object *object);

/* Whether an event pool or module is of a lost context and still has children. The programming
 * guide lets those be left to the context, so destroying it then succeeds and changes nothing. */
static inline bool pp_ze_is_left_to_context(const pp_sim_object *object) {
    return object->parent->lost_devices && !TAILQ_EMPTY(&object->children);
}

#endif
