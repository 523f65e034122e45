/* CUnit is not thread-safe, so workers count their mistakes for the main thread to assert on. */
#include "fixture.h"

#include <malloc.h>
#include <pthread.h>

enum {
    THREADS = 4,
    KEYS = 64,
};

typedef struct crew {
    pp_cache *cache;
    pthread_t threads[THREADS];
    pthread_barrier_t workers, everyone;
    atomic_int mistakes;
    atomic_uint numbers;
} crew;

static void start(crew *self, pp_cache *cache, void *(*work)(void *)) {
    *self = (crew){.cache = cache};
    pthread_barrier_init(&self->workers, NULL, THREADS);
    pthread_barrier_init(&self->everyone, NULL, THREADS + 1);
    for (size_t index = 0; index < THREADS; index++)
        CU_ASSERT_EQUAL_FATAL(pthread_create(&self->threads[index], NULL, work, self), 0);
}

static void join(crew *self) {
    for (size_t index = 0; index < THREADS; index++)
        pthread_join(self->threads[index], NULL);
    pthread_barrier_destroy(&self->everyone);
    pthread_barrier_destroy(&self->workers);
    CU_ASSERT_EQUAL(self->mistakes, 0);
}

static void expect_ok(crew *self, pp_status status) {
    if (status != PP_OK)
        self->mistakes++;
}

static void *race_for_each_key(void *argument) {
    crew *self = argument;
    for (uint64_t number = 0; number < KEYS; number++) {
        pthread_barrier_wait(&self->workers);
        expect_ok(self, use(self->cache, (order){.number = number}));
    }
    return NULL;
}

PP_TEST(racing_misses_build_once) {
    crew team;
    start(&team, open_cache(PP_CACHE_SHARED, 0), race_for_each_key);
    join(&team);
    CU_ASSERT_EQUAL(builds, KEYS);
    CU_ASSERT_EQUAL(live_values, KEYS);
    close_cache(team.cache);
}

PP_TEST(threads_build_their_own_and_take_them_along) {
    crew team;
    start(&team, open_cache(PP_CACHE_THREAD, 0), race_for_each_key);
    join(&team);
    CU_ASSERT_EQUAL(builds, THREADS * KEYS);
    CU_ASSERT_EQUAL(live_values, 0);
    close_cache(team.cache);
}

static void *use_and_leave(void *argument) {
    crew *self = argument;
    expect_ok(self, use(self->cache, (order){0}));
    pthread_barrier_wait(&self->everyone);
    return NULL;
}

PP_TEST(destroy_races_with_thread_exit) {
    for (int round = 0; round < 50; round++) {
        crew team;
        start(&team, open_cache(PP_CACHE_THREAD, 0), use_and_leave);
        pthread_barrier_wait(&team.everyone);
        close_cache(team.cache);
        join(&team);
        CU_ASSERT_EQUAL(live_values, 0);
    }
}

static void *churn(void *argument) {
    crew *self = argument;
    uint64_t state = self->numbers++;
    pp_cache_pin *kept = NULL;
    for (int step = 0; step < 50000; step++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        order wanted = {.number = (state >> 40) % 12, .tag = state >> 63};
        uint64_t action = (state >> 20) % 100;
        if (action == 0) {
            pp_cache_invalidate(self->cache, wanted.tag);
        } else if (action < 5) {
            pp_cache_release(self->cache, kept);
            kept = NULL;
            expect_ok(self, hold(self->cache, wanted, &kept));
        } else {
            expect_ok(self, use(self->cache, wanted));
        }
    }
    pp_cache_release(self->cache, kept);
    return NULL;
}

PP_TEST(hits_race_with_eviction_and_invalidation) {
    for (pp_cache_scope scope = PP_CACHE_SHARED; scope <= PP_CACHE_THREAD; scope++) {
        crew team;
        start(&team, open_cache(scope, (size_t)16 * ENTRY_SIZE), churn);
        join(&team);
        CU_ASSERT(live_values <= 16);
        close_cache(team.cache);
    }
}

static pp_cache_pin *_Atomic passed_pin;

/* Each pin is released by whichever thread comes next, while its own thread wants it back. */
static void *pass_pins_on(void *argument) {
    crew *self = argument;
    for (uint64_t step = self->numbers++; step < 20000; step++) {
        pp_cache_pin *pin = NULL;
        expect_ok(self, hold(self->cache, (order){.number = step % 2}, &pin));
        pp_cache_release(self->cache, atomic_exchange(&passed_pin, pin));
        if (step % 8 == 0)
            pp_cache_clear(self->cache);
    }
    return NULL;
}

PP_TEST(no_release_by_another_thread_goes_unheard) {
    crew team;
    start(&team, open_cache(PP_CACHE_SHARED, 0), pass_pins_on);
    join(&team);
    pp_cache_clear(team.cache);
    pp_cache_release(team.cache, atomic_exchange(&passed_pin, NULL));
    CU_ASSERT_EQUAL(live_values, 0);
    close_cache(team.cache);
}

static void *pin_zero(void *cache) {
    pp_cache_pin *pin = NULL;
    hold(cache, (order){0}, &pin);
    return pin;
}

PP_TEST(a_pin_outlives_its_thread_even_in_thread_scope) {
    pp_cache *cache = open_cache(PP_CACHE_THREAD, 0);
    pthread_t thread;
    void *pin = NULL;
    CU_ASSERT_EQUAL_FATAL(pthread_create(&thread, NULL, pin_zero, cache), 0);
    pthread_join(thread, &pin);
    CU_ASSERT_FALSE(hits(cache, 0));
    CU_ASSERT_EQUAL(live_values, 2);
    pp_cache_release(cache, pin);
    CU_ASSERT_EQUAL(live_values, 1);
    close_cache(cache);
}

enum {
    CROWD = 300 /* more than there are lanes */
};

static void *hold_through_a_clear(void *argument) {
    crew *self = argument;
    pp_cache_pin *pin = NULL;
    expect_ok(self, hold(self->cache, (order){0}, &pin));
    pthread_barrier_wait(&self->everyone);
    pthread_barrier_wait(&self->everyone);
    self->mistakes += live_values == 0;
    pp_cache_release(self->cache, pin);
    return NULL;
}

PP_TEST(threads_that_share_a_lane_keep_their_own_pins_and_entries) {
    for (pp_cache_scope scope = PP_CACHE_SHARED; scope <= PP_CACHE_THREAD; scope++) {
        crew team = {.cache = open_cache(scope, 0)};
        pthread_t threads[CROWD];
        pthread_barrier_init(&team.everyone, NULL, CROWD + 1);
        for (size_t index = 0; index < CROWD; index++)
            CU_ASSERT_EQUAL_FATAL(
                pthread_create(&threads[index], NULL, hold_through_a_clear, &team), 0);
        pthread_barrier_wait(&team.everyone);
        pp_cache_clear(team.cache);
        CU_ASSERT_EQUAL(live_values, scope == PP_CACHE_THREAD ? CROWD : 1);
        pthread_barrier_wait(&team.everyone);
        for (size_t index = 0; index < CROWD; index++)
            pthread_join(threads[index], NULL);
        pthread_barrier_destroy(&team.everyone);
        CU_ASSERT_EQUAL(team.mistakes, 0);
        CU_ASSERT_EQUAL(live_values, 0);
        close_cache(team.cache);
    }
}

enum {
    ENTRIES_EACH = 16
};

static void *add_entries_in_step(void *argument) {
    crew *self = argument;
    for (uint64_t number = 0; number < ENTRIES_EACH; number++) {
        expect_ok(self, use(self->cache, (order){.number = number}));
        pthread_barrier_wait(&self->everyone);
    }
    pthread_barrier_wait(&self->everyone);
    return NULL;
}

static size_t heap_in_use(void) {
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/* An entry takes about 500 bytes. A word for each lane as well would be 2,000 more. */
PP_TEST(in_thread_scope_an_entry_takes_no_memory_for_other_threads) {
    const size_t before = heap_in_use();
    crew team = {.cache = open_cache(PP_CACHE_THREAD, 0)};
    pthread_t threads[CROWD];
    pthread_barrier_init(&team.everyone, NULL, CROWD + 1);
    for (size_t index = 0; index < CROWD; index++)
        CU_ASSERT_EQUAL_FATAL(pthread_create(&threads[index], NULL, add_entries_in_step, &team), 0);
    for (size_t round = 0; round < ENTRIES_EACH; round++)
        pthread_barrier_wait(&team.everyone);
    CU_ASSERT(heap_in_use() <= before + (size_t)CROWD * ENTRIES_EACH * 1000);
    pthread_barrier_wait(&team.everyone);
    for (size_t index = 0; index < CROWD; index++)
        pthread_join(threads[index], NULL);
    pthread_barrier_destroy(&team.everyone);
    CU_ASSERT_EQUAL(team.mistakes, 0);
    close_cache(team.cache);
}
