/* The reference behind the limits that `--set has=...` names, which it enforces. It
 * declares only those of `--set declares=...`. Both are lists with commas. */
#include "../../backends/reference/adapter.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct limited_pool {
    void *inner;
    atomic_int callers;
    atomic_bool closing;
} limited_pool;

static const pp_backend_thread_pool *const inner = &reference_thread_pool;
static const char *limits;
static unsigned cpus_at_load;

__attribute__((constructor)) static void read_mask(void) {
    cpu_set_t mask;
    if (sched_getaffinity(0, sizeof mask, &mask) == 0)
        cpus_at_load = (unsigned)CPU_COUNT(&mask);
}

static bool has(const char *limit) {
    return limits && strstr(limits, limit);
}

pp_backend_status reference_status(pp_status status) {
    if ((status == PP_NO_MEMORY || status == PP_EXHAUSTED) && has("ends"))
        abort();
    return status == PP_OK          ? PP_BACKEND_OK
           : status == PP_NO_MEMORY ? PP_BACKEND_NO_MEMORY
           : status == PP_EXHAUSTED ? PP_BACKEND_EXHAUSTED
                                    : PP_BACKEND_FAILED;
}

static void enter(limited_pool *pool) {
    if (has("one_caller") && pool->callers++ > 0)
        abort();
}

static pp_backend_status leave(limited_pool *pool, pp_backend_status status) {
    if (has("one_caller"))
        pool->callers--;
    return status;
}

static pp_backend_status create(const pp_backend_pool_options *given, void **made) {
    pp_backend_pool_options options = *given;
    if (!options.threads && has("no_default_size"))
        return PP_BACKEND_INVALID;
    if (!options.threads && has("early_mask"))
        options.threads = cpus_at_load;
    if (!options.threads && has("ignores_mask"))
        options.threads = cpus_at_load > 2 ? cpus_at_load : 2;
    limited_pool *pool = calloc(1, sizeof *pool);
    pp_backend_status status =
        pool ? inner->create(&options, &pool->inner) : reference_status(PP_NO_MEMORY);
    if (status == PP_BACKEND_OK)
        *made = pool;
    else
        free(pool);
    return status;
}

static pp_backend_status destroy(void *object) {
    limited_pool *pool = object;
    enter(pool);
    pool->closing = has("drain_refuses");
    pp_backend_status status = inner->destroy(pool->inner);
    if (status != PP_BACKEND_OK) {
        pool->closing = false;
        return leave(pool, status);
    }
    free(pool);
    return status;
}

typedef struct loop {
    pp_backend_loop_body body;
    void *context;
} loop;

static _Thread_local bool in_a_loop;

static void run_flat(void *context, size_t index) {
    const loop *outer = context;
    in_a_loop = true;
    outer->body(outer->context, index);
    in_a_loop = false;
}

static pp_backend_status parallel_for(void *object, size_t count, pp_backend_loop_body body,
                                      void *context) {
    limited_pool *pool = object;
    loop flat = {body, context};
    if (in_a_loop)
        abort();
    if (has("flat")) {
        body = run_flat;
        context = &flat;
    }
    enter(pool);
    return leave(pool, pool->closing ? PP_BACKEND_INVALID
                                     : inner->parallel_for(pool->inner, count, body, context));
}

static pp_backend_status submit(void *object, pp_backend_task task, void *context) {
    limited_pool *pool = object;
    enter(pool);
    return leave(pool,
                 pool->closing ? PP_BACKEND_INVALID : inner->submit(pool->inner, task, context));
}

static pp_backend_status wait_for_tasks(void *object) {
    limited_pool *pool = object;
    enter(pool);
    return leave(pool, inner->wait(pool->inner));
}

static const char *const *split(const char *list) {
    static char text[256];
    static const char *words[sizeof text];
    strncpy(text, list ? list : "", sizeof text - 1);
    char *rest = text;
    for (const char **word = words; (*word = strtok_r(rest, ",", &rest));)
        word++;
    return words;
}

static pp_backend_status release_at_second_try(void *event) {
    static _Thread_local void *refused;
    if (refused == event) {
        refused = NULL;
        return reference_event_pool.release(event);
    }
    refused = refused ? refused : event;
    return refused == event ? PP_BACKEND_FAILED : reference_event_pool.release(event);
}

pp_backend_status pp_backend_open(const pp_backend_host *host, const pp_backend **backend) {
    static const char *capabilities[] = {"thread_pool.caller", "thread_pool.drains",
                                         "thread_pool.spin",   "thread_pool.manager",
                                         "thread_pool.nested", NULL};
    static pp_backend_thread_pool pools = {
        {sizeof pools, capabilities, NULL}, create, destroy, parallel_for, submit, wait_for_tasks};
    static pp_backend self = {.size = sizeof self,
                              .version = PP_BACKEND_VERSION,
                              .name = "limited",
                              .thread_pool = &pools};
    limits = host->option("has");
    self.designs = split(host->option("declares"));
    pools.component.bounds = inner->component.bounds;
    if (has("one_caller") || has("flat"))
        capabilities[4] = NULL;
    static pp_backend_event_pool events;
    if (has("refuses_a_release")) {
        events = reference_event_pool;
        events.release = release_at_second_try;
        self.event_pool = &events;
    }
    *backend = &self;
    return PP_BACKEND_OK;
}
