#include "loader/component.h"

#include <poolproof/backend.h>

static const pp_component_function functions[] = {
    {"create", offsetof(pp_backend_cache, create), NULL},
    {"destroy", offsetof(pp_backend_cache, destroy), NULL},
    {"get", offsetof(pp_backend_cache, get), NULL},
    {"release", offsetof(pp_backend_cache, release), NULL},
    {"clear", offsetof(pp_backend_cache, clear), "cache.clear"},
    {"invalidate", offsetof(pp_backend_cache, invalidate), "cache.invalidate"},
    {0},
};

static const char *const capabilities[] = {
    "cache.shared", "cache.thread",  "cache.key", "cache.key.address",
    "cache.once",   "cache.bounded", NULL,
};

const pp_component_schema pp_cache_schema = {
    .functions = functions,
    .capabilities = capabilities,
    .bounds = (const char *const[]){NULL},
};
