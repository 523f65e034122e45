#include "routes.h"

#include <stdlib.h>
#include <string.h>

static const pp_backend_host *harness;

bool is(const char *option, const char *value) {
    const char *given = harness->option(option);
    return given && strcmp(given, value) == 0;
}

int destroy_count(void) {
    return is("fault", "leak") ? 0 : is("fault", "twice") ? 2 : 1;
}

static pp_backend_status create(const pp_backend_stream_options *options, void **stream) {
    (void)options;
    if (create_stream(stream) != 0)
        return PP_BACKEND_DRIVER;
    if (is("fault", "needs") && call_what_is_not_simulated(*stream) != 0) {
        destroy_stream(*stream);
        return PP_BACKEND_DRIVER;
    }
    if (is("fault", "insists") && call_what_is_not_simulated(*stream) != 0)
        abort();
    if (is("fault", "tries")) {
        call_what_is_not_simulated(*stream);
        create_stream(stream);
        return PP_BACKEND_DRIVER;
    }
    return PP_BACKEND_OK;
}

static pp_backend_status destroy(void *stream) {
    return destroy_stream(stream) == 0 ? PP_BACKEND_OK : PP_BACKEND_DRIVER;
}

static pp_backend_status pick(void *registry, const pp_backend_stream_request *request,
                              void **stream) {
    (void)request;
    *stream = registry;
    return PP_BACKEND_OK;
}

pp_backend_status pp_backend_open(const pp_backend_host *host, const pp_backend **backend) {
    static const char *const capabilities[] = {CAPABILITY, NULL};
    static const pp_backend_bound bounds[] = {
        {"stream_pool.compute_streams", 1}, {"stream_pool.transfer_streams", 1}, {NULL, 0}};
    static const pp_backend_stream_pool pool = {.component = {sizeof pool, capabilities, bounds},
                                                .create = create,
                                                .destroy = destroy,
                                                .pick = pick};
    static const pp_backend description = {.size = sizeof description,
                                           .version = PP_BACKEND_VERSION,
                                           .name = "routes",
                                           .stream_pool = &pool};
    harness = host;
    host->option("route");
    host->option("fault");
    *backend = &description;
    return PP_BACKEND_OK;
}
