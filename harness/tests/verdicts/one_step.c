/* A pool with no threads, whose creation takes one step that a test supplies. */
#include <poolproof/backend.h>

#ifndef DESIGN
#define DESIGN NULL
#endif

/* Returns 0, or anything else if memory has run out. */
int take_step(void);

static pp_backend_status create(const pp_backend_pool_options *options, void **pool) {
    static char nothing;
    (void)options;
    if (take_step() != 0)
        return PP_BACKEND_NO_MEMORY;
    *pool = &nothing;
    return PP_BACKEND_OK;
}

static pp_backend_status destroy(void *pool) {
    (void)pool;
    return PP_BACKEND_OK;
}

pp_backend_status pp_backend_open(const pp_backend_host *host, const pp_backend **backend) {
    static const pp_backend_thread_pool pools = {
        .component = {.size = sizeof pools}, .create = create, .destroy = destroy};
    static const char *const designs[] = {DESIGN, NULL};
    static const pp_backend self = {.size = sizeof self,
                                    .version = PP_BACKEND_VERSION,
                                    .name = "one step",
                                    .thread_pool = &pools,
                                    .designs = designs};
    (void)host;
    *backend = &self;
    return PP_BACKEND_OK;
}
