/* liburcu's hash table set up for speed: the QSBR flavour, inlined, whose read-side lock is free; a
 * quiescent state only once in 1,024 look-ups; buckets to spare; a hash and a comparison compiled
 * for the key's type; and the value inside the node. */
#define _LGPL_SOURCE
#define XXH_INLINE_ALL

#include "contender.h"
#include "keys.h"

#include <urcu/urcu-qsbr.h>

#include <stdlib.h>
#include <urcu/rculfhash.h>
#include <xxhash.h>

enum {
    BUCKETS = 4 * PP_BENCH_KEYS /* as many as the reference has */
};

typedef struct item {
    struct cds_lfht_node node;
    pp_bench_key key;
    uint64_t value;
} item;

static const pp_bench_key *keys;

static unsigned long hash(const pp_bench_key *key) {
    return XXH3_64bits(key, sizeof *key);
}

static int matches(struct cds_lfht_node *node, const void *wanted) {
    const pp_bench_key *stored = &((item *)node)->key, *key = wanted;
    return stored->model == key->model && stored->layer == key->layer;
}

static void look_up_all(void *table, unsigned thread, size_t repeats) {
    (void)thread;
    urcu_qsbr_register_thread(); /* once in some thousands of look-ups */
    while (repeats-- > 0) {
        for (const pp_bench_key *key = keys, *end = key + PP_BENCH_KEYS; key < end; key++) {
            struct cds_lfht_iter place;
            urcu_qsbr_read_lock();
            cds_lfht_lookup(table, hash(key), matches, key, &place);
            const item *found = (item *)cds_lfht_iter_get_node(&place);
            pp_bench_check(found && found->value == pp_bench_value(key), "the key's value");
            urcu_qsbr_read_unlock();
        }
        urcu_qsbr_quiescent_state();
    }
    urcu_qsbr_unregister_thread();
}

static struct cds_lfht *fill_table(void) {
    static item items[PP_BENCH_KEYS];
    struct cds_lfht *table =
        cds_lfht_new_flavor(BUCKETS, BUCKETS, BUCKETS, 0, &urcu_qsbr_flavor, NULL);
    pp_bench_check(table, "a hash table");
    urcu_qsbr_register_thread();
    for (size_t index = 0; index < PP_BENCH_KEYS; index++) {
        items[index] = (item){.key = keys[index], .value = pp_bench_value(&keys[index])};
        cds_lfht_add(table, hash(&keys[index]), &items[index].node);
    }
    urcu_qsbr_unregister_thread();
    return table;
}

static pp_sample cache_hit(const pp_setting *setting) {
    keys = pp_bench_keys();
    static struct cds_lfht *table;
    table = fill_table();
    return (pp_sample){.value = pp_bench_time_threads(setting->threads, look_up_all, table) /
                                PP_BENCH_KEYS};
}

const pp_workload pp_workloads[] = {{"cache_hit", cache_hit}, {0}};
