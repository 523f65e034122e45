/* A plug-in that describes itself in the way that `--set shape=...` says. Its loops run on the
 * caller, and its submit always fails. */
#include <poolproof/backend.h>
#include <string.h>

static const pp_backend_host *harness;

static pp_backend_status create(const pp_backend_pool_options *options, void **pool) {
    (void)options;
    *pool = NULL;
    return PP_BACKEND_OK;
}

static pp_backend_status destroy(void *pool) {
    (void)pool;
    return PP_BACKEND_OK;
}

static pp_backend_status parallel_for(void *pool, size_t count, pp_backend_loop_body body,
                                      void *context) {
    (void)pool;
    for (size_t index = 0; index < count; index++)
        body(context, index);
    return PP_BACKEND_OK;
}

static pp_backend_status submit(void *pool, pp_backend_task task, void *context) {
    (void)pool, (void)task, (void)context;
    harness->explain("the queue is on holiday");
    return PP_BACKEND_EXHAUSTED;
}

static pp_backend_thread_pool pool = {
    .component = {.size = sizeof pool,
                  .capabilities = (const char *const[]){"thread_pool.nested", NULL},
                  .bounds = (const pp_backend_bound[]){{"thread_pool.queue_length", 7}, {0}}},
    .create = create,
    .destroy = destroy,
    .parallel_for = parallel_for,
    .submit = submit,
};

static pp_backend description = {.size = sizeof description,
                                 .version = PP_BACKEND_VERSION,
                                 .name = "declaring",
                                 .thread_pool = &pool};

pp_backend_status pp_backend_open(const pp_backend_host *host, const pp_backend **backend) {
    static const char *const misspelt[] = {"thread_pool.nestde", NULL};
    static const pp_backend_bound unknown[] = {{"thread_pool.queue", 1}, {0}};
    const char *shape = host->option("shape");
    shape = shape ? shape : "";
    harness = host;
    *backend = &description;
    if (strcmp(shape, "short") == 0) {
        /* What lies past each size must not be read. */
        pool.component.size = offsetof(pp_backend_thread_pool, submit);
        description.size = offsetof(pp_backend, session);
        memset(&description.session, 0xff, sizeof description - description.size);
    } else if (strcmp(shape, "new") == 0) {
        description.version++;
    } else if (strcmp(shape, "misspelt") == 0) {
        pool.component.capabilities = misspelt;
    } else if (strcmp(shape, "bound") == 0) {
        pool.component.bounds = unknown;
    } else if (strcmp(shape, "incomplete") == 0) {
        pool.destroy = NULL;
    } else if (strcmp(shape, "sizeless") == 0) {
        pool.component.size = 0;
    } else if (strcmp(shape, "refusing") == 0) {
        host->explain("no licence file");
        return PP_BACKEND_FAILED;
    }
    return PP_BACKEND_OK;
}
