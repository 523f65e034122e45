#include "stream_pool/pool.h"

#include <stdlib.h>

pp_stream_pool *pp_stream_pool_create(pp_context *context, const pp_device_stream_options *options,
                                      unsigned size) {
    const size_t line = alignof(pp_stream_pool);
    size_t bytes = sizeof(pp_stream_pool) + size * sizeof(pp_stream_slot);
    pp_stream_pool *pool = aligned_alloc(line, (bytes + line - 1) / line * line);
    if (pool)
        *pool = (pp_stream_pool){.context = context,
                                 .options = *options,
                                 .probe = pp_context_get_probe(context),
                                 .size = size,
                                 .size_is_power_of_two = (size & (size - 1)) == 0};
    return pool;
}

pp_status pp_stream_pool_pick(pp_stream_pool *pool, void **native) {
    unsigned filled = atomic_load_explicit(&pool->filled, memory_order_relaxed);
    if (filled == pool->size) {
        *native = pp_stream_pool_rotate(pool);
        return PP_OK;
    }
    pp_stream_slot *slot = &pool->ring[filled];
    pp_status status = pp_device_stream_create(pool->context, &pool->options, &slot->stream);
    if (status != PP_OK)
        return status;
    slot->native = pp_device_stream_native(slot->stream);
    atomic_store_explicit(&pool->filled, filled + 1, memory_order_release);
    *native = slot->native;
    return PP_OK;
}

static void discard(pp_stream_loan *loan) {
    pp_device_stream_close(loan->stream);
    free(loan);
}

static pp_stream_loan *take_spare(pp_stream_pool *pool) {
    pp_stream_loan *spare = pool->spares;
    if (spare)
        pool->spares = spare->next;
    return spare;
}

static pp_status create_loan(pp_stream_pool *pool, pp_stream_loan **created) {
    pp_stream_loan *loan = malloc(sizeof *loan);
    if (!loan)
        return PP_NO_MEMORY;
    *loan = (pp_stream_loan){.pool = pool};
    pp_status status = pp_device_stream_create(pool->context, &pool->options, &loan->stream);
    if (status == PP_OK)
        *created = loan;
    else
        free(loan);
    return status;
}

/* Spares are checked now rather than on return, since work left on one can still break it. One that
 * is still being captured would put the borrower's work into someone else's graph, and one that the
 * driver has refused to speak of may be such. */
static pp_stream_loan *take_working_spare(pp_stream_pool *pool) {
    for (pp_stream_loan **link = &pool->spares, *spare; (spare = *link);) {
        pp_status status = pp_device_stream_check(spare->stream);
        if (status == PP_BUSY || status == PP_EXHAUSTED) {
            link = &spare->next;
            continue;
        }
        *link = spare->next;
        if (status == PP_OK)
            return spare;
        discard(spare);
    }
    return NULL;
}

pp_status pp_stream_pool_lend(pp_stream_pool *pool, pp_stream_loan **loan) {
    pp_stream_loan *spare = take_working_spare(pool);
    if (!spare)
        return create_loan(pool, loan);
    *loan = spare;
    return PP_OK;
}

void pp_stream_pool_take_back(pp_stream_loan *loan) {
    pp_stream_pool *pool = loan->pool;
    if (pool->emptied) {
        discard(loan);
        return;
    }
    loan->next = pool->spares;
    pool->spares = loan;
}

void pp_stream_pool_empty(pp_stream_pool *pool) {
    if (pool->emptied)
        return;
    pool->emptied = true;
    unsigned filled = atomic_load_explicit(&pool->filled, memory_order_relaxed);
    for (unsigned index = 0; index < filled; index++)
        pp_device_stream_close(pool->ring[index].stream);
    pp_stream_loan *spare;
    while ((spare = take_spare(pool)))
        discard(spare);
}
