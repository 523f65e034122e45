/* A key is like an operator's: a descriptor, a shape and some attributes, of 64 to 256 bytes in
 * all. Each thread asks for the keys in a random order of its own, and checks each value. */
#include "library.h"

#include <stdlib.h>
#include <string.h>

enum {
    KEYS = 1024,
    CACHES = 4,
    PINS = 20000,
    UNPINNED = 4 * KEYS, /* so that the keys in use stay while others pass through */
    LOOK_UPS = 200,      /* in one repeat */
    MOST_THREADS = 1024,
};

typedef struct key {
    pp_cache_key_part parts[PP_BENCH_PARTS];
    uint64_t words[32]; /* the first is its number, and the value */
} key;

typedef struct thread_state {
    _Alignas(128) uint64_t random;
    size_t look_ups;
    key passing;
} thread_state;

static key keys[KEYS];
static thread_state states[MOST_THREADS];
static void *caches[CACHES];
static _Thread_local size_t builds;

static uint32_t draw(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33);
}

/* Gives it the parts that `number` has. Its other words stay as they are. */
static void renumber(key *made, uint64_t number) {
    uint64_t random = number;
    size_t shape = 16 + 8 * (draw(&random) % 7), attributes = 16 + 4 * (draw(&random) % 37);
    made->parts[0] = (pp_cache_key_part){&made->words[0], 32};
    made->parts[1] = (pp_cache_key_part){&made->words[4], shape};
    made->parts[2] = (pp_cache_key_part){&made->words[12], attributes};
    made->words[0] = number;
}

uint64_t *pp_bench_build(const pp_cache_key_part *parts) {
    uint64_t *value = malloc(sizeof *value);
    pp_bench_check(value, "memory for a value");
    builds++;
    return memcpy(value, parts[0].data, sizeof *value);
}

static void *pin(void *cache, const key *wanted) {
    void *held;
    pp_bench_check(*pp_library_get(cache, wanted->parts, &held) == wanted->words[0],
                   "the key's value");
    return held;
}

static void use(void *cache, const key *wanted) {
    pp_library_release(cache, pin(cache, wanted));
}

/* Makes the keys, and spreads them over the first `count` caches. */
static void load(size_t count, unsigned threads) {
    pp_bench_check(threads <= MOST_THREADS, "at most 1,024 threads");
    for (unsigned thread = 0; thread < threads; thread++)
        states[thread].random = thread;
    uint64_t random = MOST_THREADS;
    pp_library_enter();
    for (size_t number = 0; number < KEYS; number++) {
        for (size_t word = 0; word < sizeof keys->words / sizeof *keys->words; word++)
            keys[number].words[word] = draw(&random) % 256;
        renumber(&keys[number], number);
        use(caches[number % count], &keys[number]);
    }
    pp_library_leave();
}

static void hit(void *unused, unsigned thread, size_t repeats) {
    (void)unused;
    size_t before = builds;
    pp_library_enter();
    for (size_t count = repeats * LOOK_UPS; count > 0; count--) {
        size_t number = draw(&states[thread].random) % KEYS;
        use(caches[number % CACHES], &keys[number]);
    }
    pp_library_leave();
    pp_bench_check(builds == before, "only hits");
}

static double cache_hit(const pp_setting *setting) {
    for (size_t index = 0; index < CACHES; index++)
        caches[index] = pp_library_create(KEYS / CACHES, KEYS / CACHES, setting->variant);
    load(CACHES, setting->threads);
    return pp_bench_time_threads(setting->threads, hit, NULL) / LOOK_UPS;
}

/* Every fifth look-up is for a key that has never been seen. */
static void hit_or_evict(void *cache, unsigned thread, size_t repeats) {
    thread_state *own = &states[thread];
    size_t before = builds;
    pp_library_enter();
    for (size_t count = repeats * LOOK_UPS; count > 0; count--) {
        const key *wanted = &keys[draw(&own->random) % KEYS];
        if (++own->look_ups % 5 == 0) {
            renumber(&own->passing, KEYS + PINS + own->look_ups * MOST_THREADS + thread);
            wanted = &own->passing;
        }
        use(cache, wanted);
    }
    pp_library_leave();
    pp_bench_check(builds - before < repeats * LOOK_UPS / 4, "the keys in use to stay");
}

static double cache_evict(const pp_setting *setting) {
    void *cache = caches[0] = pp_library_create(UNPINNED, UNPINNED + PINS, setting->variant);
    key held = {0};
    for (size_t number = KEYS; number < KEYS + PINS; number++) {
        renumber(&held, number);
        pin(cache, &held); /* until the process ends */
    }
    load(1, setting->threads);
    double time = pp_bench_time_threads(setting->threads, hit_or_evict, cache);
    return time / LOOK_UPS;
}

const pp_workload pp_workloads[] = {{"cache_hit", cache_hit}, {"cache_evict", cache_evict}, {0}};
