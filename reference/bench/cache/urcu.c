/* liburcu's hash table with a reference count in each node, set up for speed: the QSBR flavour,
 * inlined, whose read-side lock is free; a quiescent state only after each batch; buckets to spare;
 * and the key inside the node. It never evicts. */
#define _LGPL_SOURCE

#include "peer_key.h"

#include <urcu/urcu-qsbr.h>

#include <stdlib.h>
#include <urcu/rculfhash.h>
#include <urcu/ref.h>

typedef struct item {
    struct cds_lfht_node node;
    struct urcu_ref references; /* the pins, and one for the table */
    uint64_t *value;
    pp_peer_key key;
} item;

void *pp_library_create(size_t unpinned, size_t peak, const char *variant) {
    (void)variant;
    pp_bench_check(unpinned == peak, "a workload that evicts nothing");
    size_t buckets = 1;
    while (buckets < 8 * peak)
        buckets *= 2;
    void *table = cds_lfht_new_flavor(buckets, buckets, buckets, 0, &urcu_qsbr_flavor, NULL);
    pp_bench_check(table, "a hash table");
    return table;
}

static int matches(struct cds_lfht_node *node, const void *key) {
    return pp_peer_matches(&((item *)node)->key, key);
}

static item *add(struct cds_lfht *table, uint64_t hash, const pp_cache_key_part *key) {
    item *made = calloc(1, sizeof *made + pp_peer_bytes(key));
    pp_bench_check(made, "memory for an entry");
    urcu_ref_init(&made->references);
    made->value = pp_bench_build(key);
    pp_peer_keep(&made->key, key);
    pp_bench_check(cds_lfht_add_unique(table, hash, matches, key, &made->node) == &made->node,
                   "no racing misses");
    return made;
}

const uint64_t *pp_library_get(void *table, const pp_cache_key_part *key, void **pin) {
    uint64_t hash = pp_peer_hash(key);
    struct cds_lfht_iter place;
    urcu_qsbr_read_lock();
    cds_lfht_lookup(table, hash, matches, key, &place);
    item *found = (item *)cds_lfht_iter_get_node(&place);
    if (!found)
        found = add(table, hash, key);
    /* A plain increment will do if the table's own reference is put only after a grace period. */
    uatomic_inc(&found->references.refcount);
    urcu_qsbr_read_unlock();
    *pin = found;
    return found->value;
}

static void last_reference_gone(struct urcu_ref *references) {
    (void)references;
    pp_bench_fail("the table to keep its reference");
}

void pp_library_release(void *table, void *pin) {
    (void)table;
    urcu_ref_put(&((item *)pin)->references, last_reference_gone);
}

void pp_library_enter(void) {
    urcu_qsbr_register_thread(); /* once in some thousands of look-ups */
}

void pp_library_leave(void) {
    urcu_qsbr_unregister_thread();
}
