/* A caller describes its loop in one of the pool's slots, and opens a seat for each helper that it
 * could use. Each thread has an equal share of the indexes. It works through that in chunks and
 * then through the others, so a slow or absent helper delays nobody. At the end the caller takes
 * back the seats that are still open, and waits for the rest.
 *
 * No spread of costs leaves the work to one thread. A chunk may turn out to hold all the costly
 * indexes, so between any two its holder looks whether some thread has run out of work. If so, it
 * offers the rest of the chunk as a loop of its own.
 *
 * Each index runs once. A compare-and-swap gives each seat to one thread, and another gives it each
 * chunk. The second passes no data, so it is relaxed. A seat is given up, by a helper or by the
 * caller, only after every share has been seen used up. A mark only rises, so a stale reading can
 * only fail a swap.
 *
 * A helper sees the right loop. It reads nothing of the slot until it holds a seat, and taking one
 * acquires the store that opened them. If the slot has passed to another loop between the helper's
 * load and its swap, it has simply joined that loop, which is of the same family.
 *
 * Nothing outlives the call. Every seat counts in `helpers` until its holder's last access to the
 * slot and the caller's data. The latch orders those accesses before the caller's return, and the
 * release and acquire of `in_use` order them before the slot's next loop.
 *
 * Nested loops cannot deadlock. A caller waits only for helpers that are already running its body,
 * never for one to become free, and runs the whole loop itself if there is no slot. While it waits
 * it helps only loops of its *family*: those inside its own, which it is waiting for anyway. */
#include "pool.h"

#include <sched.h>
#include <sys/param.h>

/* A chunk costs as much as several empty indexes, and an index that takes long holds up the rest of
 * its chunk. So chunks grow from one index, in case the first are the costly ones, and shrink with
 * what is left, so that all threads end together. */
enum {
    CHUNK_GROWTH = 8,
    CHUNKS_IN_SHARE = 8, /* at least */
    FAMILY_SHIFT = 32
};

static bool share_out(pp_visit *visit, const pp_range *range);

static unsigned next(unsigned index, unsigned count) {
    return index + 1 < count ? index + 1 : 0;
}

static pp_share *shares_of(const pp_thread_pool *pool, const pp_loop *loop) {
    return &pool->shares[(size_t)(loop - pool->loops) * pool->threads];
}

static unsigned hunger_of(pp_thread_pool *pool) {
    return atomic_load_explicit(&pool->idlers.hunger, memory_order_relaxed);
}

/* Runs a part of `range`. `hunger` must have been read before the thread claimed that part, or it
 * could miss a thread that has run out of work since. */
static void run_chunk(pp_visit *visit, const pp_range *range, size_t index, size_t end,
                      unsigned hunger) {
    pp_thread_pool *pool = visit->pool;
    pp_loop_body body = range->body;
    void *context = range->context;
#pragma GCC unroll 4
    for (; index < end; index++) {
        if (__builtin_expect(hunger_of(pool) != hunger, false)) {
            hunger = hunger_of(pool);
            if (share_out(visit, &(pp_range){body, context, range->client, index, end}))
                return;
        }
        body(context, index);
    }
}

/* With no more indexes than threads there is nothing to balance, and each seat is one index. */
static bool has_shares(const pp_thread_pool *pool, const pp_range *range) {
    return range->end - range->begin > pool->threads;
}

/* Works through `shares` of them, from the thread's own, and says if it found anything. Marks are
 * never reset, so each one's cache line can stay with the thread that begins there. */
static bool run_shares(pp_visit *visit, const pp_loop *loop, unsigned shares) {
    pp_thread_pool *pool = visit->pool;
    pp_range range = loop->range;
    size_t each = (range.end - range.begin) / pool->threads;
    size_t longer = (range.end - range.begin) % pool->threads;
    uint64_t base = loop->base;
    bool found = false;
    for (unsigned share = visit->thread; shares-- > 0; share = next(share, pool->threads)) {
        _Atomic uint64_t *mark = &shares_of(pool, loop)[share].mark;
        size_t begin = range.begin + share * each + MIN(share, longer);
        size_t length = each + (share < longer);
        uint64_t seen = atomic_load_explicit(mark, memory_order_relaxed);
        for (size_t taken; (taken = seen > base ? seen - base : 0) < length;) {
            size_t size =
                MIN(taken * CHUNK_GROWTH, MIN(length / CHUNKS_IN_SHARE, (length - taken) / 2));
            size_t until = taken + MAX(size, 1);
            unsigned hunger = hunger_of(pool);
            if (!atomic_compare_exchange_weak_explicit(mark, &seen, base + until,
                                                       memory_order_relaxed, memory_order_relaxed))
                continue;
            run_chunk(visit, &range, begin + taken, begin + until, hunger);
            found = true;
            seen = atomic_load_explicit(mark, memory_order_relaxed);
        }
    }
    return found;
}

static void run_seat(pp_visit *visit, const pp_loop *loop, unsigned seat, unsigned shares) {
    if (has_shares(visit->pool, &loop->range))
        run_shares(visit, loop, shares);
    else
        loop->range.body(loop->range.context, loop->range.begin + seat);
}

/* Returns the offer that it took a seat from, whose low half is that seat's number; or 0 if none is
 * open in a loop with one of the bits of `kin`. */
static uint64_t take_seat(pp_loop *loop, uint32_t kin) {
    uint64_t offer = atomic_load(&loop->offer);
    while ((uint32_t)offer > 0 && (offer >> FAMILY_SHIFT & kin))
        if (atomic_compare_exchange_weak_explicit(&loop->offer, &offer, offer - 1,
                                                  memory_order_acquire, memory_order_relaxed))
            return offer;
    return 0;
}

static void *token_of(const pp_thread_pool *pool, const pp_loop *loop, unsigned seat) {
    return loop->range.client->callbacks.on_enqueue ? shares_of(pool, loop)[seat].token : NULL;
}

bool pp_loop_help(pp_visit *visit, uint32_t kin) {
    pp_thread_pool *pool = visit->pool;
    for (pp_loop *loop = pool->loops; loop < pool->loops + pool->slots; loop++) {
        uint64_t offer = take_seat(loop, kin);
        if (!offer)
            continue;
        const pp_client *client = loop->range.client;
        void *token = token_of(pool, loop, (uint32_t)offer);
        uint32_t own_family = visit->family;
        visit->family = offer >> FAMILY_SHIFT;
        pp_client_tell(client, client->callbacks.on_start, token);
        run_seat(visit, loop, (uint32_t)offer, pool->threads);
        pp_client_tell(client, client->callbacks.on_stop, token);
        visit->family = own_family;
        pp_latch_finish(&loop->helpers, 1);
        /* An outermost loop in a later slot means several callers, and so perhaps more threads than
         * processors. A caller makes better use of ours. */
        if (loop != pool->loops && offer >> FAMILY_SHIFT == 1U << (loop - pool->loops))
            sched_yield();
        return true;
    }
    return false;
}

bool pp_loop_wants_help(pp_thread_pool *pool) {
    for (unsigned slot = 0; slot < pool->slots; slot++)
        if ((uint32_t)atomic_load(&pool->loops[slot].offer) > 0)
            return true;
    return false;
}

/* Each thread begins at a slot of its own, whose lines are likely to be in its cache. */
static pp_loop *reserve_slot(const pp_visit *visit) {
    const pp_thread_pool *pool = visit->pool;
    unsigned slot = 2 * visit->thread % PP_MOST_SLOTS;
    for (unsigned tried = 0; tried < pool->slots; tried++, slot = next(slot, pool->slots)) {
        pp_loop *loop = &pool->loops[slot];
        if (!atomic_load_explicit(&loop->in_use, memory_order_relaxed) &&
            !atomic_exchange_explicit(&loop->in_use, true, memory_order_acquire))
            return loop;
    }
    return NULL;
}

static void open_seats(const pp_visit *visit, pp_loop *loop, const pp_range *range) {
    pp_thread_pool *pool = visit->pool;
    unsigned seats = (unsigned)MIN(range->end - range->begin, pool->threads) - 1;
    for (unsigned seat = 1; range->client->callbacks.on_enqueue && seat <= seats; seat++)
        shares_of(pool, loop)[seat].token = pp_client_token(range->client);
    loop->base += loop->range.end - loop->range.begin;
    loop->range = *range;
    atomic_store_explicit(&loop->helpers, seats, memory_order_relaxed);
    atomic_store(&loop->offer, (uint64_t)visit->family << FAMILY_SHIFT | seats);
    pp_idlers_wake(&pool->idlers, seats);
    for (uint32_t family = visit->family & ~(1U << (loop - pool->loops)); family;
         family &= family - 1)
        pp_latch_rouse(&pool->loops[__builtin_ctz(family)].helpers);
}

typedef struct caller {
    pp_visit *visit;
    pp_loop *loop;
    uint32_t bit; /* of its slot */
} caller;

/* Does what no helper has taken of the caller's loop, and says if there were any shares left. */
static bool do_the_rest(const caller *self) {
    pp_thread_pool *pool = self->visit->pool;
    const pp_range *range = &self->loop->range;
    bool found = has_shares(pool, range) && run_shares(self->visit, self->loop, pool->threads);
    /* One at a time, since a seat may be an index, and a worker may come for the next meanwhile. */
    unsigned taken = 0;
    for (unsigned seat; (seat = (uint32_t)take_seat(self->loop, self->bit)) > 0; taken++) {
        pp_client_tell(range->client, range->client->callbacks.on_abandon,
                       token_of(pool, self->loop, seat));
        if (!has_shares(pool, range))
            range->body(range->context, range->begin + seat);
    }
    if (taken > 0)
        pp_latch_finish(&self->loop->helpers, taken);
    return found;
}

static bool help_while_waiting(void *context) {
    const caller *self = context;
    return do_the_rest(self) || pp_loop_help(self->visit, self->bit);
}

/* Runs `range` with whatever help comes, or returns false if it cannot ask for any. */
static bool share_out(pp_visit *visit, const pp_range *range) {
    pp_thread_pool *pool = visit->pool;
    pp_loop *loop =
        range->end - range->begin > 1 && pp_pool_has_workers(pool) ? reserve_slot(visit) : NULL;
    if (!loop)
        return false;
    caller self = {visit, loop, 1U << (loop - pool->loops)};
    visit->family |= self.bit;
    open_seats(visit, loop, range);
    run_seat(visit, loop, 0, 1);
    /* If every helper has come they are likely to end in a moment, and sooner if left alone. */
    if ((uint32_t)atomic_load_explicit(&loop->offer, memory_order_relaxed) > 0)
        do_the_rest(&self);
    pp_latch_wait(&loop->helpers, &pool->idlers, help_while_waiting, &self);
    visit->family &= ~self.bit;
    atomic_store_explicit(&loop->in_use, false, memory_order_release);
    return true;
}

pp_status pp_client_parallel_for(pp_client *client, pp_lane lane, size_t count, pp_loop_body body,
                                 void *context) {
    if (!body)
        return PP_INVALID;
    pp_visit visit;
    pp_visit_begin(&visit, client->pools[lane]);
    pp_range range = {body, context, client, 0, count};
    if (!share_out(&visit, &range))
        run_chunk(&visit, &range, 0, count, hunger_of(visit.pool));
    pp_visit_end(&visit);
    return PP_OK;
}
