#include "contract/component.h"

typedef pp_backend_stream_pool pp_table;

static const pp_component_function functions[] = {
    PP_FUNCTION(create, NULL),
    PP_FUNCTION(destroy, NULL),
    PP_FUNCTION(pick, NULL),
    PP_FUNCTION(copy, "stream_pool.copy"),
    PP_FUNCTION(borrow, "stream_pool.borrow"),
    PP_FUNCTION(release_borrowed, "stream_pool.borrow"),
    PP_FUNCTION(lend, "stream_pool.lend"),
    PP_FUNCTION(give_back, "stream_pool.lend"),
    {0},
};

static const char *const capabilities[] = {"stream_pool.registry",
                                           "stream_pool.lazy",
                                           "stream_pool.rotation",
                                           "stream_pool.kinds",
                                           "stream_pool.drains",
                                           "stream_pool.sized",
                                           "stream_pool.flags",
                                           "stream_pool.priority",
                                           "stream_pool.host",
                                           "stream_pool.green",
                                           "stream_pool.user_stream",
                                           "stream_pool.recovers",
                                           NULL};

static const pp_component_object objects[] = {{"stream_registry", true, false}, {0}};

const pp_component pp_stream_pool_component = {
    PP_COMPONENT_OF_BACKEND(stream_pool),
    .owner = PP_OWNER_STREAM_POOL,
    .leak_clause = "stream.teardown",
    .failure_clause = "stream.failure",
    .functions = functions,
    .capabilities = capabilities,
    .objects = objects,
    .bounds =
        (const char *const[]){"stream_pool.compute_streams", "stream_pool.transfer_streams", NULL},
    .on_device = true,
};
