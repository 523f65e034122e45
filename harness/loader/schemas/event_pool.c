#include "loader/component.h"

#include <poolproof/backend.h>

#define FUNCTION(name, capability)                                                                 \
    { #name, offsetof(pp_backend_event_pool, name), capability }

const pp_component_schema pp_event_pool_schema = {
    .functions =
        (const pp_component_function[]){
            FUNCTION(create, NULL),
            FUNCTION(destroy, NULL),
            FUNCTION(create_queue, NULL),
            FUNCTION(destroy_queue, NULL),
            FUNCTION(launch, NULL),
            FUNCTION(finish, NULL),
            FUNCTION(query, NULL),
            FUNCTION(wait, NULL),
            FUNCTION(release, NULL),
            FUNCTION(native, "event_pool.native"),
            FUNCTION(elapsed, "event_pool.profiling"),
            {0},
        },
    .capabilities =
        (const char *const[]){
            "event_pool.cuda",
            "event_pool.level_zero",
            "event_pool.devices",
            "event_pool.out_of_order",
            "event_pool.fill",
            "event_pool.barrier",
            "event_pool.wait",
            "event_pool.outlives",
            NULL,
        },
    .bounds = (const char *const[]){"event_pool.slack", NULL},
};
