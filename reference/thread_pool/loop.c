/* The caller describes its loop in one of the pool's slots, takes seat 0, and opens a seat for each
 * helper that it could use. Each seat has an equal share of the indexes. Its holder works through
 * that share in chunks and then through the other shares, so a slow or absent helper delays nobody.
 * At the end the caller takes back the seats that are still open, and waits for the rest.
 *
 * Each index runs once. A compare-and-swap that lowers `open_seats` from n gives seat n to one
 * thread, and one that advances a share's `next` gives those indexes to one thread. The second
 * passes no data, so it is relaxed. The caller leaves no share until it has seen it used up,
 * and `next` only rises during a loop, so a stale reading can only fail a swap. The clock sizes
 * chunks, and decides nothing else.
 *
 * A helper sees the right loop. It reads nothing of the slot until it holds a seat, and taking one
 * acquires the store that opened them. If the slot has passed to another loop between the helper's
 * load and its swap, it has simply joined that loop, so no generation count is needed. Slots belong
 * to the pool, so looking at one is always safe.
 *
 * Nothing outlives the call. Every seat counts in `helpers` until its holder's last access to the
 * slot and the caller's data. The latch orders those accesses before the caller's return, and the
 * release and acquire of `in_use` order them before the slot's next loop.
 *
 * Nested loops cannot deadlock. A caller waits only for helpers that are already running its body,
 * never for one to become free, and runs the whole loop itself if there is no slot. */
#include "loop.h"

#include "spin.h"
#include "visit.h"

/* Taking a chunk costs as much as ten empty items, and far more in a share that two threads are
 * using, so there are few. In each share they start at one index and grow, in case its first are
 * the costly ones. They shrink with what is left, so that all threads end together. But a thread
 * that has found the items cheap takes a share's last few, the crumb, whole. */
enum {
    CHUNK_GROWTH = 8,
    CHUNKS_IN_SHARE = 8, /* at least, unless that makes them smaller than CHEAP_CHUNK */
    CHUNKS_IN_REMAINDER = 2,
    CHEAP_CHUNK = 64,
    CRUMB = 128,
    BRIEF_NANOSECONDS = 10000
};

/* One thread's part in a loop. */
typedef struct stint {
    pp_loop_body body;
    void *context;
    size_t largest_chunk;
    size_t indexes_run;
    uint64_t brief_until; /* 0 once that has passed, or if the loop is too short to gain */
} stint;

static void run_indexes(pp_loop_body body, void *context, size_t begin, size_t end) {
    for (size_t index = begin; index < end; index++)
        body(context, index);
}

static size_t smaller(size_t left, size_t right) {
    return left < right ? left : right;
}

static stint begin_stint(const pp_loop *loop) {
    stint own = {.body = loop->body, .context = loop->context, .largest_chunk = CHEAP_CHUNK};
    if (loop->share_length / CHUNKS_IN_SHARE > CHEAP_CHUNK)
        own.largest_chunk = loop->share_length / CHUNKS_IN_SHARE;
    if (loop->share_length > CHEAP_CHUNK)
        own.brief_until = pp_clock_nanoseconds() + BRIEF_NANOSECONDS;
    return own;
}

/* Whether the thread has run at least two chunks' worth, all in a brief time. */
static bool items_are_cheap(stint *own) {
    if (own->brief_until == 0 || own->indexes_run <= CHUNK_GROWTH)
        return false;
    if (pp_clock_nanoseconds() > own->brief_until)
        own->brief_until = 0;
    return own->brief_until != 0;
}

static size_t chunk_size(stint *own, size_t remaining, size_t limit) {
    if (remaining <= CRUMB && items_are_cheap(own))
        return remaining;
    size_t size = smaller(remaining / CHUNKS_IN_REMAINDER, limit);
    return size > 0 ? size : 1;
}

static void run_share(pp_share *share, stint *own) {
    size_t limit = 1;
    size_t begin = atomic_load_explicit(&share->next, memory_order_relaxed);
    while (begin < share->end) {
        size_t size = chunk_size(own, share->end - begin, limit);
        if (!atomic_compare_exchange_weak_explicit(&share->next, &begin, begin + size,
                                                   memory_order_relaxed, memory_order_relaxed))
            continue;
        run_indexes(own->body, own->context, begin, begin + size);
        own->indexes_run += size;
        limit = smaller(size * CHUNK_GROWTH, own->largest_chunk);
        begin = atomic_load_explicit(&share->next, memory_order_relaxed);
    }
}

/* With an index for each seat there is nothing to balance, and the shares' cache lines are spared.
 */
static bool has_shares(const pp_loop *loop) {
    return loop->count > loop->seats;
}

static void run_seat(const pp_loop *loop, unsigned seat) {
    if (!has_shares(loop)) {
        loop->body(loop->context, seat);
        return;
    }
    pp_share *shares = loop->shares;
    unsigned seats = loop->seats;
    stint own = begin_stint(loop);
    /* Seats are taken from the top, so the shares without a holder lie between the caller's and the
     * helpers'. The two work towards each other, and seldom meet in one share. */
    for (unsigned share = seat + 1; share-- > 0;)
        run_share(&shares[share], &own);
    for (unsigned share = seat + 1; share < seats; share++)
        run_share(&shares[share], &own);
}

/* Returns 0 if no seat is open. */
static unsigned take_seat(pp_loop *loop) {
    unsigned seat = atomic_load_explicit(&loop->open_seats, memory_order_relaxed);
    while (seat > 0 && !atomic_compare_exchange_weak(&loop->open_seats, &seat, seat - 1))
        continue;
    return seat;
}

static void *token_of(const pp_loop *loop, unsigned seat) {
    return loop->has_tokens ? loop->shares[seat].token : NULL;
}

bool pp_loop_help(pp_thread_pool *pool) {
    for (unsigned slot = 0; slot < pool->loop_count; slot++) {
        pp_loop *loop = &pool->loops[slot];
        unsigned seat = take_seat(loop);
        if (seat == 0)
            continue;
        const pp_client *client = loop->client;
        void *token = token_of(loop, seat);
        pp_client_start(client, token);
        run_seat(loop, seat);
        pp_client_stop(client, token);
        pp_latch_finish(&loop->helpers, 1);
        return true;
    }
    return false;
}

bool pp_loop_wants_help(pp_thread_pool *pool) {
    for (unsigned slot = 0; slot < pool->loop_count; slot++)
        if (atomic_load(&pool->loops[slot].open_seats) > 0)
            return true;
    return false;
}

static pp_loop *reserve_slot(pp_thread_pool *pool) {
    for (unsigned slot = 0; slot < pool->loop_count; slot++)
        if (!atomic_exchange_explicit(&pool->loops[slot].in_use, true, memory_order_acquire))
            return &pool->loops[slot];
    return NULL;
}

static void deal_shares(pp_loop *loop) {
    size_t each = loop->count / loop->seats;
    size_t left_over = loop->count % loop->seats;
    size_t begin = 0;
    for (unsigned seat = 0; seat < loop->seats; seat++) {
        pp_share *share = &loop->shares[seat];
        atomic_store_explicit(&share->next, begin, memory_order_relaxed);
        begin += each + (seat < left_over ? 1 : 0);
        share->end = begin;
    }
    loop->share_length = each;
}

static void open_seats(pp_thread_pool *pool, pp_loop *loop) {
    unsigned helpers = loop->seats - 1;
    if (has_shares(loop))
        deal_shares(loop);
    loop->has_tokens = loop->client->callbacks.on_enqueue != NULL;
    if (loop->has_tokens)
        for (unsigned seat = 1; seat <= helpers; seat++)
            loop->shares[seat].token = pp_client_enqueue(loop->client);
    pp_latch_reset(&loop->helpers, helpers);
    atomic_store(&loop->open_seats, helpers);
    pp_parking_wake(&pool->parking, helpers);
}

/* One at a time, since a seat without a share still has its index to run, and a worker may come
 * for the next one meanwhile. */
static void take_back_seats(pp_loop *loop) {
    unsigned taken = 0;
    for (unsigned seat; (seat = take_seat(loop)) > 0; taken++) {
        pp_client_abandon(loop->client, token_of(loop, seat));
        if (!has_shares(loop))
            run_seat(loop, seat);
    }
    if (taken > 0)
        pp_latch_finish(&loop->helpers, taken);
}

void pp_loop_run(pp_thread_pool *pool, const pp_client *client, size_t count, pp_loop_body body,
                 void *context) {
    pp_visit visit;
    pp_visit_begin(&visit, pool, NULL);
    pp_loop *loop = count > 1 && pp_pool_has_workers(pool) ? reserve_slot(pool) : NULL;
    if (loop) {
        loop->seats = count <= pool->worker_count ? (unsigned)count : pool->worker_count + 1;
        loop->count = count;
        loop->body = body;
        loop->context = context;
        loop->client = client;
        open_seats(pool, loop);
        run_seat(loop, 0);
        take_back_seats(loop);
        pp_latch_wait(&loop->helpers, pool->spin_nanoseconds);
        atomic_store_explicit(&loop->in_use, false, memory_order_release);
    } else {
        run_indexes(body, context, 0, count);
    }
    pp_visit_end(&visit);
}

pp_status pp_thread_pool_parallel_for(pp_thread_pool *pool, size_t count, pp_loop_body body,
                                      void *context) {
    if (!pool || !body)
        return PP_INVALID;
    pp_loop_run(pool, &pool->client, count, body, context);
    return PP_OK;
}
