#include "contract/component.h"

#define FUNCTION(name, capability)                                                                 \
    { #name, offsetof(pp_backend_cache, name), capability }

static const pp_component_function functions[] = {
    FUNCTION(create, NULL),
    FUNCTION(destroy, NULL),
    FUNCTION(get, NULL),
    FUNCTION(release, NULL),
    FUNCTION(clear, "cache.clear"),
    FUNCTION(invalidate, "cache.invalidate"),
    {0},
};

static const char *const capabilities[] = {
    "cache.shared", "cache.thread",  "cache.key", "cache.key.address",
    "cache.once",   "cache.bounded", NULL};

const pp_component pp_cache_component = {
    PP_COMPONENT_OF_BACKEND(cache), .owner = PP_OWNER_CACHE,      .leak_clause = "cache.teardown",
    .functions = functions,         .capabilities = capabilities,
};
