#include "cache/store.h"

typedef bool entry_test(const pp_cache_entry *entry, uint64_t wanted);

static void move(pp_cache_store *store, pp_cache_entry *entry, pp_entry_place place) {
    if (entry->place == PP_ENTRY_QUEUED) {
        TAILQ_REMOVE(&store->queue, entry, link);
        store->room += pp_cache_entry_charge(entry);
    } else if (entry->place == PP_ENTRY_HELD) {
        TAILQ_REMOVE(&store->held, entry, link);
    } else if (entry->place == PP_ENTRY_RETIRED) {
        TAILQ_REMOVE(&store->retired, entry, link);
    }
    entry->place = place;
    if (place == PP_ENTRY_QUEUED) {
        TAILQ_INSERT_TAIL(&store->queue, entry, link);
        store->room -= pp_cache_entry_charge(entry);
    } else if (place == PP_ENTRY_HELD) {
        TAILQ_INSERT_TAIL(&store->held, entry, link);
    } else if (place == PP_ENTRY_RETIRED) {
        TAILQ_INSERT_TAIL(&store->retired, entry, link);
    }
}

/* Returns whether `entry` is pinned, in which case the store will hear of its release. Until the
 * entry is out of the index and every thread has been fenced, it may overlook a pin. */
static bool watch_pins(pp_cache_store *store, pp_cache_entry *entry) {
    entry->watched_pins += pp_cache_readers_watch(&store->readers, store->fence, entry);
    return entry->watched_pins > 0;
}

/* Removed entries are gathered in `garbage`, so that one fence serves them all. */
static void remove_entry(pp_cache_store *store, pp_cache_entry *entry, pp_entry_list *garbage) {
    move(store, entry, PP_ENTRY_GONE);
    pp_cache_index_remove(&store->index, entry);
    TAILQ_INSERT_TAIL(garbage, entry, link);
}

static void retire_pinned(pp_cache_store *store, pp_entry_list *garbage) {
    bool fenced = pp_fence_everyone(store->fence);
    for (pp_cache_entry *entry = TAILQ_FIRST(garbage), *next; entry; entry = next) {
        next = TAILQ_NEXT(entry, link);
        /* With no fence there may be a pin that cannot be seen, so count one that never goes. */
        if (!fenced)
            entry->watched_pins++;
        if (watch_pins(store, entry)) {
            TAILQ_REMOVE(garbage, entry, link);
            move(store, entry, PP_ENTRY_RETIRED);
        }
    }
}

static void destroy_all(pp_entry_list *list) {
    for (pp_cache_entry *entry = TAILQ_FIRST(list), *next; entry; entry = next) {
        next = TAILQ_NEXT(entry, link);
        pp_cache_entry_destroy(entry);
    }
}

static void unlock_and_destroy(pp_cache_store *store, pp_entry_list *garbage) {
    if (!TAILQ_EMPTY(garbage))
        retire_pinned(store, garbage);
    pthread_mutex_unlock(&store->lock);
    destroy_all(garbage);
}

static void evict(pp_cache_store *store, pp_cache_entry *entry, pp_entry_list *garbage) {
    if (watch_pins(store, entry))
        move(store, entry, PP_ENTRY_HELD);
    else
        remove_entry(store, entry, garbage);
}

static void make_room(pp_cache_store *store, size_t needed, pp_entry_list *garbage) {
    /* Limited, since hits can mark entries as fast as this unmarks them. */
    size_t chances = store->index.count;
    while (store->room < needed) {
        pp_cache_entry *oldest = TAILQ_FIRST(&store->queue);
        if (chances > 0 && atomic_exchange_explicit(&oldest->used, false, memory_order_relaxed)) {
            chances--;
            move(store, oldest, PP_ENTRY_QUEUED);
        } else {
            evict(store, oldest, garbage);
        }
    }
}

static void enqueue(pp_cache_store *store, pp_cache_entry *entry, pp_entry_list *garbage) {
    size_t charge = pp_cache_entry_charge(entry);
    if (charge > store->budget) {
        evict(store, entry, garbage);
        return;
    }
    make_room(store, charge, garbage);
    move(store, entry, PP_ENTRY_QUEUED);
}

static void remove_matching(pp_cache_store *store, entry_test *test, uint64_t wanted) {
    pp_entry_list garbage = TAILQ_HEAD_INITIALIZER(garbage);
    pp_entry_list *lists[] = {&store->queue, &store->held};
    pthread_mutex_lock(&store->lock);
    for (size_t index = 0; index < sizeof lists / sizeof *lists; index++) {
        pp_cache_entry *entry = TAILQ_FIRST(lists[index]);
        while (entry) {
            pp_cache_entry *next = TAILQ_NEXT(entry, link);
            if (test(entry, wanted))
                remove_entry(store, entry, &garbage);
            entry = next;
        }
    }
    unlock_and_destroy(store, &garbage);
}

static bool has_tag(const pp_cache_entry *entry, uint64_t tag) {
    return entry->digest.tag == tag;
}

static bool has_owner(const pp_cache_entry *entry, uint64_t owner) {
    return pp_key_serial(&entry->digest) == owner;
}

static bool is_any(const pp_cache_entry *entry, uint64_t unused) {
    (void)entry;
    (void)unused;
    return true;
}

static void remove_thread(void *store, uint64_t serial) {
    remove_matching(store, has_owner, serial);
}

void pp_cache_store_remove_tag(pp_cache_store *store, uint64_t tag) {
    remove_matching(store, has_tag, tag);
}

void pp_cache_store_remove_all(pp_cache_store *store) {
    remove_matching(store, is_any, 0);
}

pp_status pp_cache_store_open(pp_cache_store *store, const pp_cache_options *options) {
    size_t budget = options->budget > 0 ? options->budget : SIZE_MAX;
    *store = (pp_cache_store){
        .fence = pp_fence_choose(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .build_ended = PTHREAD_COND_INITIALIZER,
        .queue = TAILQ_HEAD_INITIALIZER(store->queue),
        .held = TAILQ_HEAD_INITIALIZER(store->held),
        .retired = TAILQ_HEAD_INITIALIZER(store->retired),
        .room = budget,
        .budget = budget,
    };
    pp_status status = pp_cache_index_init(&store->index);
    if (status == PP_OK)
        status = pp_cache_readers_open(
            &store->readers, options->scope == PP_CACHE_THREAD ? remove_thread : NULL, store);
    if (status != PP_OK)
        pp_cache_index_free(&store->index);
    return status;
}

void pp_cache_store_close(pp_cache_store *store) {
    pp_cache_readers_close(&store->readers);
    pp_cache_store_remove_all(store);
    destroy_all(&store->retired);
    pp_cache_index_free(&store->index);
    pthread_cond_destroy(&store->build_ended);
    pthread_mutex_destroy(&store->lock);
}

static pp_status start_build(pp_cache_store *store, pp_cache_entry *entry, pp_cache_pin *pin) {
    pp_status status = pp_cache_index_add(&store->index, entry);
    if (status != PP_OK)
        return status;
    move(store, entry, PP_ENTRY_HELD);
    pp_pin_fill_watched(pin, entry);
    entry->watched_pins = 1;
    return PP_OK;
}

static pp_status await_build(pp_cache_store *store, pp_cache_entry *entry, uint64_t reader,
                             pp_cache_pin *pin) {
    if (atomic_load(&entry->state) == PP_ENTRY_BUILDING && entry->builder == reader)
        return PP_BUSY;
    /* Pin first, so that the value is still there however late this thread wakes. */
    pp_pin_fill(pin, store->fence, entry);
    while (atomic_load(&entry->state) == PP_ENTRY_BUILDING)
        pthread_cond_wait(&store->build_ended, &store->lock);
    (void)pp_cache_entry_use(entry);
    return PP_OK;
}

pp_status pp_cache_store_pin(pp_cache_store *store, const pp_cache_key *key, pp_cache_entry *fresh,
                             pp_cache_pin *pin, pp_cache_entry **found) {
    pthread_mutex_lock(&store->lock);
    pp_cache_entry *entry = pp_cache_index_find(&store->index, key);
    pp_status status =
        entry ? await_build(store, entry, fresh->builder, pin) : start_build(store, fresh, pin);
    pthread_mutex_unlock(&store->lock);
    if (status == PP_OK)
        *found = entry ? entry : fresh;
    return status;
}

void pp_cache_store_finish(pp_cache_store *store, pp_cache_entry *entry,
                           const pp_cache_value *value) {
    pp_entry_list garbage = TAILQ_HEAD_INITIALIZER(garbage);
    pthread_mutex_lock(&store->lock);
    if (value)
        entry->value = *value;
    else if (entry->place == PP_ENTRY_HELD)
        remove_entry(store, entry, &garbage);
    atomic_store(&entry->state, value ? PP_ENTRY_READY : PP_ENTRY_FAILED);
    pthread_cond_broadcast(&store->build_ended);
    unlock_and_destroy(store, &garbage);
}

void pp_cache_store_unwatch(pp_cache_store *store, pp_cache_pin *pin) {
    pp_entry_list garbage = TAILQ_HEAD_INITIALIZER(garbage);
    pp_cache_entry *unused = NULL;
    pthread_mutex_lock(&store->lock);
    pp_cache_entry *entry = pp_pin_unwatch(pin);
    if (entry && --entry->watched_pins == 0) {
        if (entry->place == PP_ENTRY_RETIRED) {
            move(store, entry, PP_ENTRY_GONE);
            unused = entry;
        } else {
            enqueue(store, entry, &garbage);
        }
    }
    unlock_and_destroy(store, &garbage);
    if (unused)
        pp_cache_entry_destroy(unused);
}
