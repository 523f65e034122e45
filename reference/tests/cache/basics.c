#include "fixture.h"

#include "cache/key.h"

#include <stdlib.h>

static pp_status get_parts(pp_cache *cache, const pp_cache_key_part *key, size_t part_count) {
    const pp_cache_request request = {key, part_count, 0, build_number, &(order){0}};
    const void *value = NULL;
    pp_cache_pin *pin = NULL;
    pp_status status = pp_cache_get(cache, &request, &value, &pin);
    pp_cache_release(cache, pin);
    return status;
}

PP_TEST(bad_arguments_are_refused) {
    pp_cache *cache = NULL;
    CU_ASSERT_EQUAL(pp_cache_create(&(pp_cache_options){.scope = 2}, &cache), PP_INVALID);
    CU_ASSERT_EQUAL(pp_cache_create(NULL, NULL), PP_INVALID);
    CU_ASSERT_EQUAL(pp_cache_destroy(cache), PP_OK);

    cache = open_cache(PP_CACHE_SHARED, 0);
    const void *value = NULL;
    pp_cache_pin *pin = NULL;
    CU_ASSERT_EQUAL(pp_cache_get(cache, &(pp_cache_request){0}, &value, &pin), PP_INVALID);
    CU_ASSERT_EQUAL(get_parts(cache, NULL, 1), PP_INVALID);
    CU_ASSERT_EQUAL(get_parts(cache, &(pp_cache_key_part){NULL, 1}, 1), PP_INVALID);
    CU_ASSERT_EQUAL(builds, 0);
    close_cache(cache);
}

PP_TEST(the_parts_of_a_key_do_not_run_together) {
    const pp_cache_key_part keys[][2] = {
        {{"ab", 2}, {"c", 1}},
        {{"a", 1}, {"bc", 2}},
        {{"abc", 3}, {NULL, 0}},
        {{NULL, 0}, {"abc", 3}},
    };
    pp_cache *cache = open_cache(PP_CACHE_SHARED, 0);
    for (int round = 0; round < 2; round++) {
        for (size_t index = 0; index < 4; index++)
            CU_ASSERT_EQUAL(get_parts(cache, keys[index], 2), PP_OK);
        CU_ASSERT_EQUAL(get_parts(cache, keys[2], 1), PP_OK);
        CU_ASSERT_EQUAL(get_parts(cache, NULL, 0), PP_OK);
        CU_ASSERT_EQUAL(builds, 6);
    }
    CU_ASSERT_EQUAL(get_parts(cache, (pp_cache_key_part[]){{"abc", 3}, {"", 0}}, 2), PP_OK);
    CU_ASSERT_EQUAL(builds, 6);
    close_cache(cache);
}

/* Each key has a block of its own size, so that AddressSanitizer sees a read past its end. */
static void get_with_one_byte_set(pp_cache *cache, size_t size, size_t position) {
    unsigned char *bytes = calloc(size, 1);
    CU_ASSERT_PTR_NOT_NULL(bytes);
    if (bytes && position < size)
        bytes[position] = 1;
    CU_ASSERT_EQUAL(get_parts(cache, &(pp_cache_key_part){bytes, size}, 1), PP_OK);
    free(bytes);
}

PP_TEST(the_size_and_every_byte_of_a_key_count) {
    pp_cache *cache = open_cache(PP_CACHE_SHARED, 0);
    for (int round = 0; round < 2; round++) {
        int keys = 0;
        for (size_t size = 1; size <= 100; size++)
            for (size_t position = 0; position <= size; position++, keys++)
                get_with_one_byte_set(cache, size, position);
        CU_ASSERT_EQUAL(builds, keys);
    }
    close_cache(cache);
}

/* Through the cache, the hash would hide a byte that is not compared, and the comparison one that
 * is not hashed. */
PP_TEST(every_byte_is_both_hashed_and_compared) {
    unsigned char bytes[100] = {0}, stored[sizeof(size_t) + sizeof bytes];
    int overlooked = 0;
    for (size_t size = 1; size <= sizeof bytes; size++) {
        const pp_cache_request request = {.key = &(pp_cache_key_part){bytes, size},
                                          .part_count = 1};
        uint32_t before = 0, after = 0;
        pp_key_store(&request, stored);
        CU_ASSERT(pp_key_hash(&request, 0, &before) && pp_key_matches(&request, stored));
        for (size_t bit = 0; bit < 8 * size; bit++) {
            bytes[bit / 8] = (unsigned char)(1 << bit % 8);
            pp_key_hash(&request, 0, &after);
            overlooked += after == before || pp_key_matches(&request, stored);
            bytes[bit / 8] = 0;
        }
    }
    CU_ASSERT_EQUAL(overlooked, 0);
}

/* Of 4,096 buckets, as many random keys fill about 2,590. */
static size_t buckets_filled(const pp_cache_request *request, uint64_t *word, int shift) {
    bool filled[4096] = {0};
    size_t count = 0;
    for (uint64_t number = 0; number < sizeof filled; number++) {
        uint32_t hash = 0;
        *word = number << shift;
        pp_key_hash(request, 0, &hash);
        count += !filled[hash % sizeof filled];
        filled[hash % sizeof filled] = true;
    }
    return count;
}

PP_TEST(keys_and_tags_that_count_up_spread_over_the_index) {
    for (size_t size = 1; size <= 6; size++) {
        uint64_t words[6] = {0};
        pp_cache_request request = {.key = &(pp_cache_key_part){words, size * sizeof *words},
                                    .part_count = 1};
        for (int shift = 0; shift <= 52; shift += 4) {
            CU_ASSERT(buckets_filled(&request, &request.tag, shift) > 2400);
            for (size_t word = 0; word < size; word++)
                CU_ASSERT(buckets_filled(&request, &words[word], shift) > 2400);
        }
    }
}

/* The index keeps 32 bits of each hash, so about ten pairs of these keys collide. */
PP_TEST(keys_that_collide_keep_their_own_values) {
    const int count = 300000;
    pp_cache *cache = open_cache(PP_CACHE_SHARED, 0);
    int wrong = 0;
    for (int step = 0; step < 2 * count; step++)
        wrong += use(cache, (order){.number = (uint64_t)(step % count)}) != PP_OK;
    CU_ASSERT_EQUAL(wrong, 0);
    CU_ASSERT_EQUAL(builds, count);
    close_cache(cache);
}

PP_TEST(invalidation_takes_one_tag_and_leaves_the_rest_findable) {
    pp_cache *cache = open_cache(PP_CACHE_SHARED, 0);
    for (uint64_t number = 0; number < 2000; number++)
        use(cache, (order){.number = number / 2, .tag = number % 2});
    CU_ASSERT_EQUAL(live_values, 2000);
    pp_cache_invalidate(cache, 1);
    CU_ASSERT_EQUAL(live_values, 1000);
    for (uint64_t number = 0; number < 1000; number++)
        CU_ASSERT(hits(cache, number));
    close_cache(cache);
}

PP_TEST(eviction_spares_an_entry_that_is_hit) {
    pp_cache *cache = open_cache(PP_CACHE_SHARED, (size_t)3 * ENTRY_SIZE);
    CU_ASSERT_FALSE(hits(cache, 0));
    for (uint64_t number = 1; number < 20; number++) {
        CU_ASSERT(hits(cache, 0));
        CU_ASSERT_FALSE(hits(cache, number));
        CU_ASSERT(live_values <= 3);
    }
    CU_ASSERT_EQUAL(live_values, 3);
    close_cache(cache);
}

PP_TEST(a_value_over_the_budget_lasts_while_pinned_and_evicts_nothing) {
    pp_cache *cache = open_cache(PP_CACHE_SHARED, ENTRY_SIZE);
    pp_cache_pin *pin = NULL;
    use(cache, (order){.number = 1});
    CU_ASSERT_EQUAL(hold(cache, (order){.number = 2, .size = SIZE_MAX}, &pin), PP_OK);
    CU_ASSERT(hits(cache, 2));
    pp_cache_release(cache, pin);
    CU_ASSERT_EQUAL(live_values, 1);
    CU_ASSERT(hits(cache, 1));
    close_cache(cache);
}

PP_TEST(a_pinned_entry_is_still_found_under_pressure) {
    pp_cache *cache = open_cache(PP_CACHE_SHARED, ENTRY_SIZE);
    pp_cache_pin *pin = NULL;
    use(cache, (order){.number = 0});
    hold(cache, (order){.number = 0}, &pin);
    for (uint64_t number = 1; number < 5; number++)
        use(cache, (order){.number = number});
    CU_ASSERT(hits(cache, 0));
    CU_ASSERT_EQUAL(live_values, 2);
    pp_cache_release(cache, pin);
    CU_ASSERT_EQUAL(live_values, 1);
    close_cache(cache);
}

PP_TEST(a_cleared_value_goes_with_its_last_pin) {
    pp_cache *cache = open_cache(PP_CACHE_SHARED, 0);
    pp_cache_pin *pins[40];
    for (size_t index = 0; index < 40; index++)
        CU_ASSERT_EQUAL_FATAL(hold(cache, (order){0}, &pins[index]), PP_OK);
    pp_cache_clear(cache);
    for (size_t index = 0; index < 40; index++) {
        CU_ASSERT_EQUAL(live_values, 1);
        CU_ASSERT_EQUAL_FATAL(pp_cache_destroy(cache), PP_BUSY);
        pp_cache_release(cache, pins[index]);
    }
    CU_ASSERT_EQUAL(live_values, 0);
    close_cache(cache);
}

static pp_status run_out(void *unused) {
    (void)unused;
    return PP_EXHAUSTED;
}

PP_TEST(a_failed_build_gives_its_own_status_and_leaves_nothing) {
    pp_cache *cache = open_cache(PP_CACHE_SHARED, 0);
    pp_cache_pin *pin = NULL;
    CU_ASSERT_EQUAL(hold(cache, (order){.hook = run_out}, &pin), PP_EXHAUSTED);
    CU_ASSERT_PTR_NULL(pin);
    CU_ASSERT_FALSE(hits(cache, 0));
    CU_ASSERT(hits(cache, 0));
    close_cache(cache);
}

static pp_status use_zero(void *cache) {
    return use(cache, (order){0});
}

PP_TEST(a_build_may_get_any_key_but_its_own) {
    pp_cache *cache = open_cache(PP_CACHE_SHARED, 0);
    CU_ASSERT_EQUAL(use(cache, (order){.number = 0, .hook = use_zero, .context = cache}), PP_BUSY);
    CU_ASSERT_EQUAL(use(cache, (order){.number = 1, .hook = use_zero, .context = cache}), PP_OK);
    CU_ASSERT(hits(cache, 0) && hits(cache, 1));
    close_cache(cache);
}

static pp_status invalidate_zero(void *cache) {
    pp_cache_invalidate(cache, 0);
    return PP_OK;
}

PP_TEST(a_value_invalidated_during_its_build_is_served_once) {
    pp_cache *cache = open_cache(PP_CACHE_SHARED, 0);
    CU_ASSERT_EQUAL(use(cache, (order){.hook = invalidate_zero, .context = cache}), PP_OK);
    CU_ASSERT_EQUAL(live_values, 0);
    CU_ASSERT_FALSE(hits(cache, 0));
    close_cache(cache);
}

PP_TEST(one_thread_uses_many_caches) {
    pp_cache *caches[40];
    for (size_t index = 0; index < 40; index++)
        caches[index] = open_cache(PP_CACHE_THREAD, 0);
    for (size_t step = 0; step < 80; step++)
        CU_ASSERT_EQUAL(hits(caches[step % 40], 0), step >= 40);
    for (size_t index = 1; index < 40; index++)
        CU_ASSERT_EQUAL(pp_cache_destroy(caches[index]), PP_OK);
    close_cache(caches[0]);
}
