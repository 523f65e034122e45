/* The locked side of a cache: which entries exist, which are being built, and which go next.
 *
 * An entry starts out held, by its builder's watched pin. When its last watched pin is released it
 * joins the queue, whose total is kept within the budget. Eviction takes from the queue's head: an
 * entry that was hit lately gets a second chance, one that is pinned is held again, and any other
 * is removed. So the queue is all that the budget has to know about, and no hit has to tell it.
 *
 * Every function here is thread-safe. None runs the user's code with the lock held. */
#ifndef POOLPROOF_CACHE_STORE_H
#define POOLPROOF_CACHE_STORE_H

#include "cache/index.h"
#include "cache/readers.h"

typedef TAILQ_HEAD(pp_entry_list, pp_cache_entry) pp_entry_list;

typedef struct pp_cache_store {
    pp_fence fence;
    pp_cache_readers readers;
    pp_cache_index index; /* written under the lock */

    pthread_mutex_t lock;
    pthread_cond_t build_ended;
    pp_entry_list queue;
    pp_entry_list held;
    pp_entry_list retired;
    size_t room; /* what the queue leaves of the budget */
    size_t budget;
} pp_cache_store;

pp_status pp_cache_store_open(pp_cache_store *store, const pp_cache_options *options);

/* No pin may be held, and no other call be in progress. */
void pp_cache_store_close(pp_cache_store *store);

/* Fills `pin` with the entry for `key`, and sets `*found`. That is `fresh` if there was none: the
 * store then owns it, and the caller must build it. Any other has finished building, or failed. */
pp_status pp_cache_store_pin(pp_cache_store *store, const pp_cache_key *key, pp_cache_entry *fresh,
                             pp_cache_pin *pin, pp_cache_entry **found);

/* Ends the build of `entry` and wakes its waiters. `value` is null if it failed. */
void pp_cache_store_finish(pp_cache_store *store, pp_cache_entry *entry,
                           const pp_cache_value *value);

/* Counts off a watched pin that has been emptied. */
void pp_cache_store_unwatch(pp_cache_store *store, pp_cache_pin *pin);

void pp_cache_store_remove_tag(pp_cache_store *store, uint64_t tag);
void pp_cache_store_remove_all(pp_cache_store *store);

#endif
