/* The streams of one place, use and priority: a ring to pick from, and spares to lend.
 *
 * Why a pick from a full ring needs no lock. The ring is filled under the registry's lock, and each
 * native handle is written before `filled` is raised with release. A pick that reads the full size
 * with acquire therefore sees them all, and they never change again. `turn` orders nothing, so it
 * is relaxed; it has 64 bits, so it never wraps. Picks that fill the ring take no turn, which makes
 * the spread exact whatever fails or races. */
#ifndef POOLPROOF_STREAM_POOL_POOL_H
#define POOLPROOF_STREAM_POOL_POOL_H

#include "device/probe.h"
#include "device/stream.h"

#include <poolproof/stream_pool.h>
#include <stdalign.h>
#include <stdatomic.h>

typedef struct pp_stream_pool pp_stream_pool;

struct pp_stream_loan {
    pp_device_stream *stream;
    pp_stream_pool *pool;
    pp_stream_registry *owner; /* while it is out */
    pp_stream_loan *next;      /* while it is spare */
};

typedef struct pp_stream_slot {
    void *native;
    pp_device_stream *stream; /* guarded by the lock */
} pp_stream_slot;

struct pp_stream_pool {
    /* It is all that a pick writes, so it has to itself a pair of cache lines, which processors
     * fetch together. */
    alignas(128) _Atomic uint64_t turn;
    char rest_of_lines[128 - sizeof(uint64_t)];

    pp_stream_pool *next;
    pp_context *context;
    pp_device_stream_options options;
    pp_context_probe probe;
    unsigned size;
    bool size_is_power_of_two;
    _Atomic unsigned filled;

    /* What it was full for, so that a pick which finds it dead can start again. Set once. */
    pp_stream_registry *registry;
    pp_stream_request request;

    /* Guarded by the lock. */
    pp_stream_loan *spares;
    bool emptied;

    pp_stream_slot ring[];
};

static inline bool pp_stream_pool_is_full(pp_stream_pool *pool) {
    return atomic_load_explicit(&pool->filled, memory_order_acquire) == pool->size;
}

/* Returns the next stream of a ring that is full. Needs no lock. */
static inline void *pp_stream_pool_rotate(pp_stream_pool *pool) {
    uint64_t turn = atomic_fetch_add_explicit(&pool->turn, 1, memory_order_relaxed);
    /* On some processors a division takes as long as the rest of the pick. */
    if (PP_USUALLY(pool->size_is_power_of_two))
        return pool->ring[turn & (pool->size - 1)].native;
    return pool->ring[turn % pool->size].native;
}

/* Returns null for lack of memory. `context` must outlast the pool, which is freed with free(). */
pp_stream_pool *pp_stream_pool_create(pp_context *context, const pp_device_stream_options *options,
                                      unsigned size);

/* The rest need the registry's lock, or the last reference to it. */

pp_status pp_stream_pool_pick(pp_stream_pool *pool, void **native);
pp_status pp_stream_pool_lend(pp_stream_pool *pool, pp_stream_loan **loan);
void pp_stream_pool_take_back(pp_stream_loan *loan);

/* Destroys the streams, and from now on those that come back from a loan. */
void pp_stream_pool_empty(pp_stream_pool *pool);

#endif
