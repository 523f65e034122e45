/* Handles, places and the one lock. A warm pick takes no lock, for the reasons in site.h and
 * pool.h, and costs two driver queries, which are what reveals a reset. */
#include "stream_pool/site.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct registry_state registry_state;

struct pp_stream_registry {
    registry_state *state;
    bool owns;
};

struct registry_state {
    /* Every handle is one of these two, so making one cannot fail. */
    pp_stream_registry owning, borrowed;
    _Atomic size_t owners;
    pp_stream_options options;
    pthread_mutex_t lock;
    unsigned device_count;
    pp_site_list devices[];
};

static bool is_pool_size(unsigned size) {
    return size > 0 && size <= PP_STREAM_POOL_MOST;
}

pp_status pp_stream_registry_create(const pp_stream_options *options,
                                    pp_stream_registry **registry) {
    if (!options || !registry || !is_pool_size(options->compute_streams) ||
        !is_pool_size(options->transfer_streams))
        return PP_INVALID;
    unsigned device_count = 0;
    pp_status status = pp_device_count(options->api, &device_count);
    if (status != PP_OK)
        return status;

    registry_state *state = calloc(1, sizeof *state + device_count * sizeof(pp_site_list));
    if (!state)
        return PP_NO_MEMORY;
    *state = (registry_state){
        .owning = {state, true},
        .borrowed = {state, false},
        .owners = 1,
        .options = *options,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .device_count = device_count,
    };
    *registry = &state->owning;
    return PP_OK;
}

pp_stream_registry *pp_stream_registry_retain(pp_stream_registry *registry) {
    atomic_fetch_add_explicit(&registry->state->owners, 1, memory_order_relaxed);
    return &registry->state->owning;
}

pp_stream_registry *pp_stream_registry_borrow(pp_stream_registry *registry) {
    return &registry->state->borrowed;
}

void pp_stream_registry_release(pp_stream_registry *registry) {
    if (!registry || !registry->owns)
        return;
    registry_state *state = registry->state;
    if (atomic_fetch_sub_explicit(&state->owners, 1, memory_order_acq_rel) > 1)
        return;
    for (unsigned device = 0; device < state->device_count; device++)
        pp_sites_destroy(&state->devices[device]);
    pthread_mutex_destroy(&state->lock);
    free(state);
}

/* Otherwise each absurd priority would get a pool of its own. */
static int clamp_priority(int priority) {
    if (priority < -PP_STREAM_PRIORITY_MOST)
        return -PP_STREAM_PRIORITY_MOST;
    return priority > PP_STREAM_PRIORITY_MOST ? PP_STREAM_PRIORITY_MOST : priority;
}

static inline pp_status resolve_place(const registry_state *state, const pp_place *place,
                                      pp_pool_address *address) {
    switch (place->kind) {
    case PP_PLACE_DEVICE:
        return PP_OK;
    case PP_PLACE_HOST:
        return pp_device_current(state->options.api, &address->device);
    case PP_PLACE_GREEN:
        if (state->options.api != PP_API_CUDA)
            return PP_UNSUPPORTED;
        address->green = place->native;
        return place->native ? PP_OK : PP_INVALID;
    default:
        return PP_INVALID;
    }
}

static inline pp_status resolve(const registry_state *state, const pp_stream_request *request,
                                pp_pool_address *address) {
    if (request->use != PP_STREAM_COMPUTE && request->use != PP_STREAM_TRANSFER)
        return PP_INVALID;
    *address = (pp_pool_address){
        .device = request->place.device,
        .transfer = request->use == PP_STREAM_TRANSFER,
        .priority = clamp_priority(request->priority),
    };
    pp_status status = resolve_place(state, &request->place, address);
    return status == PP_OK && address->device >= state->device_count ? PP_INVALID : status;
}

static pp_stream_pool *_Atomic *full_pool(registry_state *state, const pp_stream_request *request) {
    unsigned level = (unsigned)request->priority + PP_STREAM_PRIORITY_MOST;
    return &state->devices[request->place.device].full[level][request->use];
}

static void publish_full(registry_state *state, const pp_pool_address *address,
                         pp_stream_pool *pool) {
    if (pool->registry)
        return;
    pool->registry = &state->borrowed;
    pool->request = (pp_stream_request){
        .place = {.kind = PP_PLACE_DEVICE, .device = address->device},
        .use = address->transfer ? PP_STREAM_TRANSFER : PP_STREAM_COMPUTE,
        .priority = address->priority,
    };
    atomic_store_explicit(full_pool(state, &pool->request), pool, memory_order_release);
}

static pp_status pick_with_lock(registry_state *state, const pp_pool_address *address,
                                pp_stream *stream) {
    pp_stream_pool *pool = NULL;
    void *native = NULL;
    pthread_mutex_lock(&state->lock);
    pp_status status =
        pp_sites_open(&state->devices[address->device], &state->options, address, &pool);
    if (status == PP_OK)
        status = pp_stream_pool_pick(pool, &native);
    if (status == PP_OK && !address->green && pp_stream_pool_is_full(pool))
        publish_full(state, address, pool);
    pthread_mutex_unlock(&state->lock);
    if (status == PP_OK)
        *stream = (pp_stream){native, pool->context, address->device};
    return status;
}

/* Serves any request. Kept out of line, so that the commonest pick saves no registers for it. */
__attribute__((noinline)) static pp_status
pick_any(pp_stream_registry *registry, const pp_stream_request *request, pp_stream *stream) {
    if (!registry || !request || !stream)
        return PP_INVALID;
    if (request->place.kind == PP_PLACE_USER_STREAM) {
        *stream = (pp_stream){.native = request->place.native, .device = request->place.device};
        return PP_OK;
    }
    registry_state *state = registry->state;
    pp_pool_address address;
    pp_status status = resolve(state, request, &address);
    if (status != PP_OK)
        return status;

    pp_stream_pool *pool = pp_sites_find(&state->devices[address.device], &address);
    if (!pool || !pp_stream_pool_is_full(pool))
        return pick_with_lock(state, &address, stream);
    *stream = (pp_stream){pp_stream_pool_rotate(pool), pool->context, address.device};
    return PP_OK;
}

/* Returns the full pool for a request that names a device and needs no clamping, or null. */
static pp_stream_pool *find_full(registry_state *state, const pp_stream_request *request) {
    if (PP_RARELY(request->place.kind != PP_PLACE_DEVICE) ||
        PP_RARELY(request->place.device >= state->device_count) ||
        PP_RARELY((unsigned)request->use > PP_STREAM_TRANSFER) ||
        PP_RARELY(request->priority < -PP_STREAM_PRIORITY_MOST ||
                  request->priority > PP_STREAM_PRIORITY_MOST))
        return NULL;
    return atomic_load_explicit(full_pool(state, request), memory_order_acquire);
}

pp_status pp_stream_registry_pick(pp_stream_registry *registry, const pp_stream_request *request,
                                  pp_stream *stream) {
    pp_stream_pool *pool = registry && request ? find_full(registry->state, request) : NULL;
    if (PP_RARELY(!pool) || PP_RARELY(!stream))
        return pick_any(registry, request, stream);
    if (!pp_probe_confirms_life(&pool->probe))
        return pick_any(pool->registry, &pool->request, stream);
    *stream = (pp_stream){pp_stream_pool_rotate(pool), pool->context, pool->request.place.device};
    return PP_OK;
}

pp_status pp_stream_registry_lend(pp_stream_registry *registry, const pp_stream_request *request,
                                  pp_stream *stream, pp_stream_loan **loan) {
    if (!registry || !request || !stream || !loan)
        return PP_INVALID;
    registry_state *state = registry->state;
    pp_pool_address address;
    pp_status status = resolve(state, request, &address);
    if (status != PP_OK)
        return status;

    pp_stream_pool *pool = NULL;
    pp_stream_loan *lent = NULL;
    pthread_mutex_lock(&state->lock);
    status = pp_sites_open(&state->devices[address.device], &state->options, &address, &pool);
    if (status == PP_OK)
        status = pp_stream_pool_lend(pool, &lent);
    pthread_mutex_unlock(&state->lock);
    if (status != PP_OK)
        return status;

    lent->owner = pp_stream_registry_retain(registry);
    *stream = (pp_stream){pp_device_stream_native(lent->stream), pool->context, address.device};
    *loan = lent;
    return PP_OK;
}

void pp_stream_loan_return(pp_stream_loan *loan) {
    if (!loan)
        return;
    pp_stream_registry *owner = loan->owner;
    pthread_mutex_lock(&owner->state->lock);
    pp_stream_pool_take_back(loan);
    pthread_mutex_unlock(&owner->state->lock);
    pp_stream_registry_release(owner);
}
