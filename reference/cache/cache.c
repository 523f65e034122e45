/* The life of an entry. A hit takes no lock: table.h argues why the entry that it pins can be read.
 * The key is fixed before the entry enters the table, and the value is published by its state.
 *
 * An entry starts out held, by its builder's watched pin. When a watched pin goes, the entry joins
 * the queue, whose total is kept within the budget. Eviction takes from the queue's head: an entry
 * that was hit lately gets a second chance, one that is pinned is held again, and any other is
 * dropped. So no hit has to tell the budget, and entries that stay pinned are out of eviction's
 * way. A dropped entry cannot be found, and is destroyed once it has no pin.
 *
 * One lock guards all but the hits. The user's code never runs with it held. */
#include "branch.h"
#include "cache/key.h"
#include "cache/table.h"

/* Entries are listed by each of two labels, so that dropping some need not look at all. */
typedef enum label {
    TAG,
    THREAD, /* the id of its builder; listed only in thread scope */
    LABELS,
} label;

enum {
    LISTS_A_LABEL = 64,
    PREFETCHED_LINES = 3, /* of an entry, after the first, which no hit reads */
};

typedef enum entry_state {
    BUILDING,
    AWAITED, /* still building, and a thread waits for it */
    READY,
    FAILED,
} entry_state;

typedef enum entry_place {
    HELD,   /* by a watched pin */
    LET_GO, /* by that pin, and about to be queued or evicted */
    QUEUED,
    DROPPED,
} entry_place;

typedef struct pp_cache_entry {
    /* Guarded by the lock. */
    TAILQ_ENTRY(pp_cache_entry) queue_link;
    LIST_ENTRY(pp_cache_entry) links[LABELS]; /* once it is dropped, the first is for the garbage */
    entry_place place;

    size_t size; /* with its key */
    uint32_t slot;
    _Atomic entry_state state;
    pp_cache_value value;
    uint64_t labels[LABELS];
    size_t part_count;
    unsigned char key[];
} entry;

typedef LIST_HEAD(entry_list, pp_cache_entry) entry_list;

struct pp_cache {
    bool thread_scope;
    size_t budget;
    pp_roster roster;
    pp_table table;

    pthread_mutex_t lock;
    TAILQ_HEAD(, pp_cache_entry) queue;
    size_t queue_length;
    size_t room;        /* what the queue leaves of the budget */
    entry_list garbage; /* for whoever holds the lock to destroy, after letting go of it */
    entry_list lists[LABELS][LISTS_A_LABEL];
    pthread_cond_t build_ended;
};

/* One call of pp_cache_get. */
typedef struct lookup {
    const pp_cache_request *request;
    uintptr_t thread;
    uint32_t lane, hash;
} lookup;

static entry_list *list_of(pp_cache *cache, label kind, uint64_t value) {
    return &cache->lists[kind][value * PP_GOLDEN / (UINT64_MAX / LISTS_A_LABEL + 1)];
}

static size_t charge(const entry *item) {
    return pp_saturating_add(item->size, item->value.size);
}

static void move(pp_cache *cache, entry *item, entry_place place) {
    if (item->place == QUEUED) {
        TAILQ_REMOVE(&cache->queue, item, queue_link);
        cache->queue_length--;
        cache->room += charge(item);
    }
    item->place = place;
    if (place == QUEUED) {
        TAILQ_INSERT_TAIL(&cache->queue, item, queue_link);
        cache->queue_length++;
        cache->room -= charge(item);
    }
}

static void collect_unless_pinned(pp_cache *cache, entry *item) {
    if (pp_table_watch(&cache->table, item->slot))
        return;
    pp_table_recycle(&cache->table, item->slot);
    LIST_INSERT_HEAD(&cache->garbage, item, links[TAG]);
}

static void drop(pp_cache *cache, entry *item) {
    bool watched = item->place == HELD;
    pp_table_close(&cache->table, item->slot);
    move(cache, item, DROPPED);
    LIST_REMOVE(item, links[TAG]);
    if (cache->thread_scope)
        LIST_REMOVE(item, links[THREAD]);
    if (!watched)
        collect_unless_pinned(cache, item);
}

static void unlock_and_destroy(pp_cache *cache) {
    entry *item = LIST_FIRST(&cache->garbage);
    LIST_INIT(&cache->garbage);
    pthread_mutex_unlock(&cache->lock);
    for (entry *next; item; item = next) {
        next = LIST_NEXT(item, links[TAG]);
        if (item->value.release)
            item->value.release(item->value.data);
        free(item);
    }
}

static void evict(pp_cache *cache, entry *item) {
    if (pp_table_watch(&cache->table, item->slot))
        move(cache, item, HELD);
    else
        drop(cache, item);
}

static void enqueue(pp_cache *cache, entry *item) {
    move(cache, item, LET_GO);
    if (charge(item) > cache->budget) {
        evict(cache, item);
        return;
    }
    /* Limited, since entries can be hit as fast as this passes them. */
    size_t chances = cache->queue_length;
    while (cache->room < charge(item)) {
        entry *oldest = TAILQ_FIRST(&cache->queue);
        if (pp_table_was_hit(&cache->table, oldest->slot) && chances > 0) {
            chances--;
            move(cache, oldest, QUEUED);
        } else {
            evict(cache, oldest);
        }
    }
    move(cache, item, QUEUED);
}

__attribute__((noinline)) static void unwatch(pp_cache *cache, uint32_t slot, uint32_t lane) {
    pthread_mutex_lock(&cache->lock);
    if (pp_table_unwatch(&cache->table, slot, lane)) {
        entry *item = pp_table_slot(&cache->table, slot)->entry;
        if (item->place == DROPPED)
            collect_unless_pinned(cache, item);
        else
            enqueue(cache, item);
    }
    unlock_and_destroy(cache);
}

static inline void unpin(pp_cache *cache, uint32_t slot, uint32_t lane) {
    if (PP_RARELY(pp_table_unpin(pp_table_counter(&cache->table, slot, lane))))
        unwatch(cache, slot, lane);
}

/* A pin is no object, only the slot and the lane of its counter. */
void pp_cache_release(pp_cache *cache, pp_cache_pin *pin) {
    if (pin)
        unpin(cache, (uintptr_t)pin / PP_LANES, (uintptr_t)pin % PP_LANES);
}

static inline bool answers(const pp_cache *cache, const entry *item, const lookup *call) {
    const pp_cache_request *request = call->request;
    return item->labels[TAG] == request->tag &&
           (!cache->thread_scope || item->labels[THREAD] == call->thread) &&
           item->part_count == request->part_count && pp_key_matches(request, item->key);
}

/* Returns the entry, pinned; or null if it takes the lock to find out. */
static entry *pin_unlocked(pp_cache *cache, const lookup *call) {
    for (pp_search search = {.hash = call->hash}; pp_table_search(&cache->table, &search);) {
        /* The entry is on its way from memory while the pin is taken. */
        for (size_t line = 1; line <= PREFETCHED_LINES; line++)
            __builtin_prefetch((void *)((uintptr_t)search.entry + line * PP_CACHE_LINE));
        pp_counter *counter = pp_table_counter(&cache->table, search.slot, call->lane);
        if (PP_RARELY(!counter))
            break;
        entry *item = pp_table_pin(pp_table_slot(&cache->table, search.slot), counter);
        if (PP_USUALLY(item && answers(cache, item, call)))
            return item;
        unpin(cache, search.slot, call->lane);
    }
    return NULL;
}

/* Sets `*found` to the entry, pinned, which is `fresh` if there was none. Needs the lock. */
static pp_status pin_or_add(pp_cache *cache, const lookup *call, entry *fresh, entry **found) {
    pp_table *table = &cache->table;
    for (pp_search search = {.hash = call->hash}; pp_table_search(table, &search);) {
        if (!answers(cache, search.entry, call))
            continue;
        pp_counter *counter = pp_table_admit(table, search.slot, call->lane);
        *found = counter ? pp_table_pin(pp_table_slot(table, search.slot), counter) : NULL;
        return counter ? PP_OK : PP_NO_MEMORY;
    }
    pp_status status = pp_table_add(table, fresh, call->hash, call->lane, &fresh->slot);
    if (status != PP_OK)
        return status;
    LIST_INSERT_HEAD(list_of(cache, TAG, fresh->labels[TAG]), fresh, links[TAG]);
    if (cache->thread_scope)
        LIST_INSERT_HEAD(list_of(cache, THREAD, call->thread), fresh, links[THREAD]);
    *found = fresh;
    return PP_OK;
}

static pp_status build(pp_cache *cache, const pp_cache_request *request, entry *item) {
    pp_cache_value value = {0};
    pp_status status = request->build(request->context, &value);
    if (status == PP_OK) {
        item->value = value;
    } else {
        pthread_mutex_lock(&cache->lock);
        if (item->place != DROPPED)
            drop(cache, item);
        pthread_mutex_unlock(&cache->lock);
    }
    /* A waiter holds the lock from when it sets AWAITED until it sleeps. */
    entry_state outcome = status == PP_OK ? READY : FAILED;
    if (atomic_exchange_explicit(&item->state, outcome, memory_order_release) == AWAITED) {
        pthread_mutex_lock(&cache->lock);
        pthread_cond_broadcast(&cache->build_ended);
        pthread_mutex_unlock(&cache->lock);
    }
    return status;
}

static entry_state state_of(entry *item) {
    return atomic_load_explicit(&item->state, memory_order_acquire);
}

static pp_status await_build(pp_cache *cache, const lookup *call, entry *item) {
    if (item->labels[THREAD] == call->thread && state_of(item) < READY)
        return PP_BUSY;
    pthread_mutex_lock(&cache->lock);
    atomic_compare_exchange_strong_explicit(&item->state, &(entry_state){BUILDING}, AWAITED,
                                            memory_order_relaxed, memory_order_relaxed);
    while (state_of(item) == AWAITED)
        pthread_cond_wait(&cache->build_ended, &cache->lock);
    pthread_mutex_unlock(&cache->lock);
    return PP_OK;
}

/* Sets `*found` to the entry, pinned, if it can find or add one. It builds the one that it adds. */
__attribute__((noinline)) static pp_status miss(pp_cache *cache, const lookup *call,
                                                entry **found) {
    /* The key may be megabytes long, so copy it before taking the lock. */
    const pp_cache_request *request = call->request;
    size_t size = pp_saturating_add(sizeof(entry), pp_key_stored_size(request));
    entry *fresh = size <= PTRDIFF_MAX ? malloc(size) : NULL;
    if (!fresh)
        return PP_NO_MEMORY;
    *fresh = (entry){
        .size = size, .labels = {request->tag, call->thread}, .part_count = request->part_count};
    pp_key_store(request, fresh->key);

    pthread_mutex_lock(&cache->lock);
    pp_status status = pin_or_add(cache, call, fresh, found);
    pthread_mutex_unlock(&cache->lock);
    if (*found == fresh)
        return build(cache, request, fresh);
    free(fresh);
    return status;
}

pp_status pp_cache_get(pp_cache *cache, const pp_cache_request *request, const void **value,
                       pp_cache_pin **pin) {
    if (PP_RARELY(!cache || !request || !request->build || !value || !pin))
        return PP_INVALID;
    uintptr_t thread = pp_roster_id(&cache->roster);
    if (PP_RARELY(!thread))
        return PP_NO_MEMORY;
    lookup call = {
        .request = request, .thread = thread, .lane = cache->thread_scope ? 0 : thread % PP_LANES};
    if (PP_RARELY(!pp_key_hash(request, cache->thread_scope ? thread : 0, &call.hash)))
        return PP_INVALID;

    entry *item = pin_unlocked(cache, &call);
    while (PP_RARELY(!item || state_of(item) != READY)) {
        pp_status status = item ? await_build(cache, &call, item) : miss(cache, &call, &item);
        /* After another thread's failed build, this one starts again with its own. */
        if (item && (status != PP_OK || state_of(item) == FAILED)) {
            unpin(cache, item->slot, call.lane);
            item = NULL;
        }
        if (status != PP_OK)
            return status;
    }
    *value = item->value.data;
    *pin = (pp_cache_pin *)((uintptr_t)item->slot * PP_LANES + call.lane);
    return PP_OK;
}

static void drop_labelled(pp_cache *cache, label kind, uint64_t value) {
    pthread_mutex_lock(&cache->lock);
    for (entry *item = LIST_FIRST(list_of(cache, kind, value)), *next; item; item = next) {
        next = LIST_NEXT(item, links[kind]);
        if (item->labels[kind] == value)
            drop(cache, item);
    }
    unlock_and_destroy(cache);
}

static void drop_entries_of(void *cache, uintptr_t thread) {
    drop_labelled(cache, THREAD, thread);
}

void pp_cache_invalidate(pp_cache *cache, uint64_t tag) {
    drop_labelled(cache, TAG, tag);
}

void pp_cache_clear(pp_cache *cache) {
    pthread_mutex_lock(&cache->lock);
    for (entry_list *list = cache->lists[TAG]; list < cache->lists[TAG] + LISTS_A_LABEL; list++)
        while (!LIST_EMPTY(list))
            drop(cache, LIST_FIRST(list));
    unlock_and_destroy(cache);
}

pp_status pp_cache_create(const pp_cache_options *options, pp_cache **cache) {
    pp_cache_scope scope = options ? options->scope : PP_CACHE_SHARED;
    if (!cache || (scope != PP_CACHE_SHARED && scope != PP_CACHE_THREAD))
        return PP_INVALID;
    pp_cache *made = malloc(sizeof *made);
    if (!made)
        return PP_NO_MEMORY;
    size_t budget = options && options->budget > 0 ? options->budget : SIZE_MAX;
    *made = (pp_cache){
        .thread_scope = scope == PP_CACHE_THREAD,
        .budget = budget,
        .roster = {.on_exit = scope == PP_CACHE_THREAD ? drop_entries_of : NULL, .context = made},
        /* It is held for less time than a sleep takes, so a thread spins a little first. */
        .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
        .queue = TAILQ_HEAD_INITIALIZER(made->queue),
        .room = budget,
        .build_ended = PTHREAD_COND_INITIALIZER,
    };
    pp_status status = pp_table_init(&made->table, made->thread_scope);
    if (status == PP_OK && (status = pp_roster_open(&made->roster)) != PP_OK)
        pp_table_free(&made->table);
    if (status == PP_OK)
        *cache = made;
    else
        free(made);
    return status;
}

pp_status pp_cache_destroy(pp_cache *cache) {
    if (!cache)
        return PP_OK;
    if (pp_table_has_pins(&cache->table))
        return PP_BUSY;
    pp_roster_close(&cache->roster);
    pp_cache_clear(cache);
    pp_table_free(&cache->table);
    pthread_cond_destroy(&cache->build_ended);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
    return PP_OK;
}
