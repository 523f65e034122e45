#include "stream_pool/site.h"

#include <stdlib.h>

static void empty_pools(pp_site *site) {
    for (pp_stream_pool *pool = atomic_load(&site->pools); pool; pool = pool->next)
        pp_stream_pool_empty(pool);
}

static void forget_full_pools(pp_site_list *sites) {
    for (size_t level = 0; level < PP_STREAM_PRIORITIES; level++)
        for (size_t use = 0; use < 2; use++)
            if (atomic_load_explicit(&sites->full[level][use], memory_order_relaxed))
                atomic_store_explicit(&sites->full[level][use], NULL, memory_order_relaxed);
}

static pp_status add_site(pp_site_list *sites, pp_api api, const pp_pool_address *address,
                          pp_site **added) {
    pp_site *site = malloc(sizeof *site);
    if (!site)
        return PP_NO_MEMORY;
    *site = (pp_site){.next = atomic_load(&sites->first), .green = address->green};
    pp_status status = address->green
                           ? pp_context_open_green(address->device, address->green, &site->context)
                           : pp_context_open(api, address->device, &site->context);
    if (status != PP_OK) {
        free(site);
        return status;
    }
    atomic_store_explicit(&sites->first, site, memory_order_release);
    *added = site;
    return PP_OK;
}

static pp_status open_site(pp_site_list *sites, pp_api api, const pp_pool_address *address,
                           pp_site **opened) {
    pp_site *site = pp_sites_newest(sites, address->green);
    if (!site)
        return add_site(sites, api, address, opened);
    bool alive = false;
    pp_status status = pp_context_alive(site->context, &alive);
    if (status != PP_OK)
        return status;
    if (!alive) {
        if (!site->green)
            forget_full_pools(sites);
        empty_pools(site);
        return add_site(sites, api, address, opened);
    }
    *opened = site;
    return PP_OK;
}

static pp_stream_pool *add_pool(pp_site *site, const pp_stream_options *options,
                                const pp_pool_address *address) {
    const pp_device_stream_options stream_options = {
        .priority = address->priority,
        .blocking = options->blocking && !site->green,
        .transfer = address->transfer,
    };
    unsigned size = address->transfer ? options->transfer_streams : options->compute_streams;
    pp_stream_pool *pool = pp_stream_pool_create(site->context, &stream_options, size);
    if (pool) {
        pool->next = atomic_load(&site->pools);
        atomic_store_explicit(&site->pools, pool, memory_order_release);
    }
    return pool;
}

pp_status pp_sites_open(pp_site_list *sites, const pp_stream_options *options,
                        const pp_pool_address *address, pp_stream_pool **pool) {
    pp_site *site = NULL;
    pp_status status = open_site(sites, options->api, address, &site);
    if (status != PP_OK)
        return status;
    *pool = pp_site_pool(site, address);
    if (!*pool)
        *pool = add_pool(site, options, address);
    return *pool ? PP_OK : PP_NO_MEMORY;
}

static void destroy_site(pp_site *site) {
    empty_pools(site);
    pp_stream_pool *pool = atomic_load(&site->pools);
    while (pool) {
        pp_stream_pool *next = pool->next;
        free(pool);
        pool = next;
    }
    pp_context_release(site->context);
    free(site);
}

void pp_sites_destroy(pp_site_list *sites) {
    pp_site *site = atomic_load(&sites->first);
    while (site) {
        pp_site *next = site->next;
        destroy_site(site);
        site = next;
    }
}
