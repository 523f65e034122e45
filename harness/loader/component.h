/* What the loader must know of each component of backend.h to check a plug-in's table. */
#ifndef POOLPROOF_LOADER_COMPONENT_H
#define POOLPROOF_LOADER_COMPONENT_H

#include <stddef.h>

typedef struct pp_component_function {
    const char *name;
    size_t offset; /* in the component's table */
    /* The capability that having the function amounts to; null for a function that is required. */
    const char *capability;
} pp_component_function;

/* Names are written in full, as in "thread_pool.nested". Each list ends with null. */
typedef struct pp_component_schema {
    const pp_component_function *functions;
    const char *const *capabilities; /* those that an adapter declares */
    const char *const *bounds;
} pp_component_schema;

extern const pp_component_schema pp_thread_pool_schema, pp_session_schema, pp_cache_schema,
    pp_stream_pool_schema, pp_event_pool_schema;

#endif
