#include <poolproof/backend.h>

int flawed_create(unsigned size);
int flawed_for(size_t count, void (*body)(void *, size_t), void *context);

static pp_backend_status create(const pp_backend_pool_options *options, void **pool) {
    *pool = pool;
    return flawed_create(options->threads) ? PP_BACKEND_NO_MEMORY : PP_BACKEND_OK;
}

static pp_backend_status destroy(void *pool) {
    (void)pool;
    return PP_BACKEND_OK;
}

static pp_backend_status loop(void *pool, size_t count, pp_backend_loop_body body, void *context) {
    (void)pool;
    return flawed_for(count, body, context) ? PP_BACKEND_NO_MEMORY : PP_BACKEND_OK;
}

pp_backend_status pp_backend_open(const pp_backend_host *host, const pp_backend **backend) {
    static const pp_backend_thread_pool table = {.component = {.size = sizeof table},
                                                 .create = create,
                                                 .destroy = destroy,
                                                 .parallel_for = loop};
    static const pp_backend description = {.size = sizeof description,
                                           .version = PP_BACKEND_VERSION,
                                           .name = "flawed",
                                           .library_version = "1",
                                           .thread_pool = &table};
    (void)host;
    *backend = &description;
    return PP_BACKEND_OK;
}
