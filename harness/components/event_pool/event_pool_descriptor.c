#include "contract/component.h"

#define FUNCTION(name, capability)                                                                 \
    { #name, offsetof(pp_backend_event_pool, name), capability }

static const pp_component_function functions[] = {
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
};

static const char *const capabilities[] = {
    "event_pool.cuda",         "event_pool.level_zero", "event_pool.devices",
    "event_pool.out_of_order", "event_pool.fill",       "event_pool.barrier",
    "event_pool.wait",         "event_pool.outlives",   NULL};

const pp_component pp_event_pool_component = {
    PP_COMPONENT_OF_BACKEND(event_pool),
    .owner = PP_OWNER_EVENT_POOL,
    .leak_clause = "event.teardown",
    .functions = functions,
    .capabilities = capabilities,
    .bounds = (const char *const[]){"event_pool.slack", NULL},
    .on_device = true,
};
