#include "contract/component.h"

typedef pp_backend_thread_pool pp_table;

static const pp_component_function functions[] = {
    PP_FUNCTION_UNDER(create, NULL, "pool.create.failure"),
    PP_FUNCTION_UNDER(destroy, NULL, "pool.destroy.joins"),
    PP_FUNCTION(parallel_for, "thread_pool.parallel_for"),
    PP_FUNCTION(submit, "thread_pool.submit"),
    PP_FUNCTION(wait, "thread_pool.wait"),
    {0},
};

static const char *const capabilities[] = {"thread_pool.caller",
                                           "thread_pool.nested",
                                           "thread_pool.drains",
                                           "thread_pool.shared_workers",
                                           "thread_pool.fork",
                                           "thread_pool.spin",
                                           "thread_pool.affinity",
                                           "thread_pool.denormal",
                                           "thread_pool.manager",
                                           "thread_pool.rebalances",
                                           NULL};

static const pp_design designs[] = {
    {"thread_pool.one_caller", "takes one caller at a time", "thread_pool",
     "thread_pool.many_callers"},
    {"thread_pool.no_default_size", "has no default size", "thread_pool",
     "thread_pool.default_size"},
    {"thread_pool.drain_refuses", "refuses new work while it drains", "thread_pool.drains", NULL},
    {"thread_pool.wait_flushes", "waits only for the tasks submitted before the call",
     "thread_pool.wait", "thread_pool.wait_drains"},
    {0},
};

static const pp_component_object objects[] = {{"thread_pool", true, true}, {0}};

const pp_component pp_thread_pool_component = {
    PP_COMPONENT_OF_BACKEND(thread_pool),
    .owner = PP_OWNER_THREAD_POOL,
    .leak_clause = "pool.destroy.joins",
    .failure_clause = "pool.failure",
    .functions = functions,
    .capabilities = capabilities,
    .objects = objects,
    .bounds =
        (const char *const[]){"thread_pool.spin_microseconds", "thread_pool.queue_length", NULL},
    .designs = designs,
    .shared_workers = "thread_pool.shared_workers",
};
