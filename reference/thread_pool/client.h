/* On whose behalf a pool runs work: the pool's direct user, or one of the sessions that share
 * it. */
#ifndef POOLPROOF_THREAD_POOL_CLIENT_H
#define POOLPROOF_THREAD_POOL_CLIENT_H

#include "cache_line.h"
#include "latch.h"

#include <poolproof/session.h>

/* All zeros is a client with no callbacks. */
typedef struct pp_client {
    PP_OWN_CACHE_LINE pp_latch tasks; /* queued or running, on any pool */
    PP_OWN_CACHE_LINE pp_work_callbacks callbacks;
} pp_client;

static inline void *pp_client_enqueue(const pp_client *client) {
    if (!client->callbacks.on_enqueue)
        return NULL;
    return client->callbacks.on_enqueue(client->callbacks.context);
}

static inline void pp_client_start(const pp_client *client, void *token) {
    if (client->callbacks.on_start)
        client->callbacks.on_start(client->callbacks.context, token);
}

static inline void pp_client_stop(const pp_client *client, void *token) {
    if (client->callbacks.on_stop)
        client->callbacks.on_stop(client->callbacks.context, token);
}

static inline void pp_client_abandon(const pp_client *client, void *token) {
    if (client->callbacks.on_abandon)
        client->callbacks.on_abandon(client->callbacks.context, token);
}

#endif
