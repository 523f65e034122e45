/* The reference, but for a leak in one of every 500 things that a component creates.
 * REFERENCE is the path of its plug-in. */
#include <poolproof/backend.h>

#include <dlfcn.h>
#include <stdlib.h>

static const pp_backend *reference;
static void *volatile lost;

static pp_backend_status leak_rarely(pp_backend_status status) {
    static unsigned made;
    if (++made % 500 == 0)
        lost = malloc(24);
    return status;
}

#define LEAKY(component, create, options_type)                                                     \
    static pp_backend_##component component;                                                       \
    static pp_backend_status create_##component(const options_type *options, void **made) {        \
        return leak_rarely(reference->component->create(options, made));                           \
    }

LEAKY(thread_pool, create, pp_backend_pool_options)
LEAKY(session, create_environment, pp_backend_threading)
LEAKY(cache, create, pp_backend_cache_options)
LEAKY(stream_pool, create, pp_backend_stream_options)
LEAKY(event_pool, create, pp_backend_event_options)

#define REPLACE(component, create)                                                                 \
    (component = *reference->component, component.create = create_##component,                     \
     self.component = &component)

pp_backend_status pp_backend_open(const pp_backend_host *host, const pp_backend **backend) {
    static pp_backend self;
    __typeof__(&pp_backend_open) open = dlsym(dlopen(REFERENCE, RTLD_NOW), "pp_backend_open");
    pp_backend_status status = open(host, &reference);
    self = *reference;
    REPLACE(thread_pool, create);
    REPLACE(session, create_environment);
    REPLACE(cache, create);
    REPLACE(stream_pool, create);
    REPLACE(event_pool, create);
    *backend = &self;
    return status;
}
