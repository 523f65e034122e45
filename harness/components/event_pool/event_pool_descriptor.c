#include "contract/component.h"

typedef pp_backend_event_pool pp_table;

static const pp_component_function functions[] = {
    PP_FUNCTION(create, NULL),
    PP_FUNCTION(destroy, NULL),
    PP_FUNCTION(create_queue, NULL),
    PP_FUNCTION(destroy_queue, NULL),
    PP_FUNCTION(launch, NULL),
    PP_FUNCTION(finish, NULL),
    PP_FUNCTION(query, NULL),
    PP_FUNCTION(wait, NULL),
    PP_FUNCTION(release, NULL),
    PP_FUNCTION(native, "event_pool.native"),
    PP_FUNCTION(elapsed, "event_pool.profiling"),
    {0},
};

static const char *const capabilities[] = {"event_pool.devices",
                                           "event_pool.out_of_order",
                                           "event_pool.fill",
                                           "event_pool.barrier",
                                           "event_pool.wait",
                                           "event_pool.outlives",
                                           NULL};

static const pp_component_object objects[] = {
    {"event_pool", true, false}, {"queue", true, false}, {"event", false, false}, {0}};

const pp_component pp_event_pool_component = {
    PP_COMPONENT_OF_BACKEND(event_pool),
    .owner = PP_OWNER_EVENT_POOL,
    .leak_clause = "event.teardown",
    .failure_clause = "event.failure",
    .functions = functions,
    .capabilities = capabilities,
    .objects = objects,
    .bounds = (const char *const[]){"event_pool.slack", NULL},
    .on_device = true,
};
