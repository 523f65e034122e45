/* Parallel loops. Thread-safe. */
#ifndef POOLPROOF_THREAD_POOL_LOOP_H
#define POOLPROOF_THREAD_POOL_LOOP_H

#include "client.h"

/* What comes with a seat: a run of indexes, and the token of the helper that is asked for. */
typedef struct pp_share {
    PP_OWN_CACHE_LINE _Atomic size_t next;
    size_t end;
    void *token;
} pp_share;

/* A slot for one loop at a time. All that a helper needs to begin is on one cache line. */
typedef struct pp_loop {
    PP_OWN_CACHE_LINE atomic_uint open_seats;
    pp_latch helpers; /* seats other than the caller's that are open or at work */
    bool has_tokens;
    unsigned seats; /* counting the caller's */
    size_t count;
    size_t share_length; /* the first few have one more */
    pp_loop_body body;
    void *context;
    const pp_client *client;
    pp_share *shares;
    /* Apart, or reserving and freeing the slot would each take that line from the idle workers. */
    PP_OWN_CACHE_LINE atomic_bool in_use;
} pp_loop;

/* pp_thread_pool_parallel_for, on behalf of `client`. */
void pp_loop_run(pp_thread_pool *pool, const pp_client *client, size_t count, pp_loop_body body,
                 void *context);

/* Takes a seat in one of the pool's loops and works there. Returns false if none was open. */
bool pp_loop_help(pp_thread_pool *pool);

/* Whether any loop has an open seat. Its loads are sequentially consistent. */
bool pp_loop_wants_help(pp_thread_pool *pool);

#endif
