#include "event_pool/shared_state.h"

#include <stdlib.h>

void pp_event_drop(pp_event *event) {
    if (--event->references > 0)
        return;
    event->pool->references--;
    pp_supply_give_back(event->supply, event);
}

void pp_event_drop_waits(pp_event *event) {
    for (uint32_t index = 0; index < event->wait_count; index++)
        pp_event_drop(event->waits[index]);
    event->wait_count = 0;
}

void pp_event_pool_unlock(pp_event_pool *pool) {
    bool last = pool->references == 0;
    pthread_mutex_unlock(&pool->lock);
    if (!last)
        return;
    pp_supply_trim(&pool->plain);
    pp_supply_trim(&pool->timed);
    pp_context_release(pool->context);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}
