#include "loader/component.h"

#include <poolproof/backend.h>

#define FUNCTION(name, capability)                                                                 \
    { #name, offsetof(pp_backend_thread_pool, name), capability }

const pp_component_schema pp_thread_pool_schema = {
    .functions =
        (const pp_component_function[]){
            FUNCTION(create, NULL),
            FUNCTION(destroy, NULL),
            FUNCTION(parallel_for, "thread_pool.parallel_for"),
            FUNCTION(submit, "thread_pool.submit"),
            FUNCTION(wait, "thread_pool.wait"),
            {0},
        },
    .capabilities =
        (const char *const[]){
            "thread_pool.caller",
            "thread_pool.nested",
            "thread_pool.drains",
            "thread_pool.shared_workers",
            "thread_pool.fork",
            "thread_pool.spin",
            "thread_pool.affinity",
            "thread_pool.denormal",
            "thread_pool.manager",
            NULL,
        },
    .bounds =
        (const char *const[]){"thread_pool.spin_microseconds", "thread_pool.queue_length", NULL},
};
