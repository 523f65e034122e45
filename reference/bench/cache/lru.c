/* A chained hash table and a list in order of use, under one mutex. Pinned entries are kept off the
 * list, so eviction never passes them. Hashing, building and freeing are done outside the lock, the
 * table never has to grow, and racing misses may both build. With the variant "adaptive", a thread
 * spins a little before it sleeps on the mutex. */
#include "peer_key.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

typedef struct item {
    TAILQ_ENTRY(item) by_use;
    struct item *next;
    uint64_t hash;
    size_t pins;
    uint64_t *value;
    pp_peer_key key;
} item;

typedef struct lru {
    pthread_mutex_t lock;
    TAILQ_HEAD(, item) unpinned;
    size_t room, mask;
    item *buckets[];
} lru;

void *pp_library_create(size_t unpinned, size_t peak, const char *variant) {
    size_t buckets = 1;
    while (buckets < 4 * peak)
        buckets *= 2;
    lru *map = calloc(1, sizeof *map + buckets * sizeof(item *));
    pp_bench_check(map, "memory for a map");
    *map = (lru){PTHREAD_MUTEX_INITIALIZER, TAILQ_HEAD_INITIALIZER(map->unpinned), unpinned,
                 buckets - 1};
    if (strcmp(variant, "adaptive") == 0)
        map->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    return map;
}

/* If the key has no entry, adds `fresh`, which may be null. */
static item *pin_entry(lru *map, uint64_t hash, const pp_cache_key_part *key, item *fresh) {
    pthread_mutex_lock(&map->lock);
    item **link = &map->buckets[hash & map->mask];
    while (*link && !((*link)->hash == hash && pp_peer_matches(&(*link)->key, key)))
        link = &(*link)->next;
    item *found = *link;
    if (!found && fresh) {
        found = *link = fresh;
    } else if (found && found->pins++ == 0) {
        TAILQ_REMOVE(&map->unpinned, found, by_use);
        map->room++;
    }
    pthread_mutex_unlock(&map->lock);
    return found;
}

static void destroy(item *entry) {
    free(entry->value);
    free(entry);
}

const uint64_t *pp_library_get(void *map, const pp_cache_key_part *key, void **pin) {
    uint64_t hash = pp_peer_hash(key);
    item *found = pin_entry(map, hash, key, NULL);
    if (!found) {
        item *fresh = malloc(sizeof *fresh + pp_peer_bytes(key));
        pp_bench_check(fresh, "memory for an entry");
        *fresh = (item){.hash = hash, .pins = 1, .value = pp_bench_build(key)};
        pp_peer_keep(&fresh->key, key);
        found = pin_entry(map, hash, key, fresh);
        if (found != fresh)
            destroy(fresh);
    }
    *pin = found;
    return found->value;
}

static item *take_oldest(lru *map) {
    item *oldest = TAILQ_FIRST(&map->unpinned);
    TAILQ_REMOVE(&map->unpinned, oldest, by_use);
    item **link = &map->buckets[oldest->hash & map->mask];
    while (*link != oldest)
        link = &(*link)->next;
    *link = oldest->next;
    return oldest;
}

void pp_library_release(void *cache, void *pin) {
    lru *map = cache;
    item *entry = pin, *evicted = NULL;
    pthread_mutex_lock(&map->lock);
    if (--entry->pins == 0) {
        TAILQ_INSERT_TAIL(&map->unpinned, entry, by_use);
        if (map->room > 0)
            map->room--;
        else
            evicted = take_oldest(map);
    }
    pthread_mutex_unlock(&map->lock);
    if (evicted)
        destroy(evicted);
}

void pp_library_enter(void) {}
void pp_library_leave(void) {}
