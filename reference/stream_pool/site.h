/* A site is one life of a device or green context, with its pools. A reset ends it, and a new site
 * is put in front of it.
 *
 * Why the lists can be read with no lock. Sites and pools are complete before a release store puts
 * them at the head of a list, heads are read with acquire, links never change, and nothing is freed
 * before the registry is. So a dead site's streams are given up at once, but its few hundred bytes
 * and its context stay, since another pick may be asking that context whether it is alive.
 *
 * A pool enters `full` in the same way, by a release store after its last stream. A pick that finds
 * it there after a reset hears of that from the driver, before it touches a stream. */
#ifndef POOLPROOF_STREAM_POOL_SITE_H
#define POOLPROOF_STREAM_POOL_SITE_H

#include "stream_pool/pool.h"

typedef struct pp_site {
    struct pp_site *next;
    void *green; /* null for the whole device */
    pp_context *context;
    pp_stream_pool *_Atomic pools;
} pp_site;

enum {
    PP_STREAM_PRIORITIES = 2 * PP_STREAM_PRIORITY_MOST + 1
};

/* The sites of one device, newest first. */
typedef struct pp_site_list {
    pp_site *_Atomic first;
    /* By priority and use, the whole device's pools that are full, until a reset is noticed. */
    pp_stream_pool *_Atomic full[PP_STREAM_PRIORITIES][2];
} pp_site_list;

/* Names one pool of a registry. */
typedef struct pp_pool_address {
    unsigned device;
    void *green;
    bool transfer;
    int priority;
} pp_pool_address;

static inline pp_site *pp_sites_newest(pp_site_list *sites, const void *green) {
    pp_site *site = atomic_load_explicit(&sites->first, memory_order_acquire);
    while (site && site->green != green)
        site = site->next;
    return site;
}

static inline pp_stream_pool *pp_site_pool(pp_site *site, const pp_pool_address *address) {
    pp_stream_pool *pool = atomic_load_explicit(&site->pools, memory_order_acquire);
    while (pool && (pool->options.transfer != address->transfer ||
                    pool->options.priority != address->priority))
        pool = pool->next;
    return pool;
}

/* Returns the pool at `address` if it exists and is known to be alive, else null. Needs no lock. */
static inline pp_stream_pool *pp_sites_find(pp_site_list *sites, const pp_pool_address *address) {
    pp_site *site = pp_sites_newest(sites, address->green);
    bool alive = false;
    if (!site || pp_context_alive(site->context, &alive) != PP_OK || !alive)
        return NULL;
    return pp_site_pool(site, address);
}

/* Gives the pool at `address`, making it and its site if need be. Needs the registry's lock. */
pp_status pp_sites_open(pp_site_list *sites, const pp_stream_options *options,
                        const pp_pool_address *address, pp_stream_pool **pool);

void pp_sites_destroy(pp_site_list *sites);

#endif
