#include "contract/component.h"

typedef pp_backend_cache pp_table;

static const pp_component_function functions[] = {
    PP_FUNCTION(create, NULL),
    PP_FUNCTION(destroy, NULL),
    PP_FUNCTION(get, NULL),
    PP_FUNCTION(release, NULL),
    PP_FUNCTION(clear, "cache.clear"),
    PP_FUNCTION(invalidate, "cache.invalidate"),
    {0},
};

static const char *const capabilities[] = {
    "cache.shared", "cache.thread",  "cache.key", "cache.key.address",
    "cache.once",   "cache.bounded", NULL};

static const pp_component_object objects[] = {{"cache", true, false}, {0}};

const pp_component pp_cache_component = {
    PP_COMPONENT_OF_BACKEND(cache),
    .owner = PP_OWNER_CACHE,
    .leak_clause = "cache.teardown",
    .failure_clause = "cache.failure",
    .functions = functions,
    .capabilities = capabilities,
    .objects = objects,
};
