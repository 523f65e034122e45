#include "fixture.h"

#include <float.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct managed {
    pthread_t thread;
    void (*run)(void *argument);
    void *argument;
    struct census *census;
} managed;

typedef struct census {
    int allowed, created, joined;
    managed threads[4];
} census;

static void *run_managed(void *context) {
    managed *self = context;
    self->run(self->argument);
    return NULL;
}

static void *create_managed(void *context, void (*run)(void *argument), void *argument) {
    census *self = context;
    if (self->created == self->allowed)
        return NULL;
    managed *thread = &self->threads[self->created++];
    *thread = (managed){.run = run, .argument = argument, .census = self};
    return pthread_create(&thread->thread, NULL, run_managed, thread) == 0 ? thread : NULL;
}

static void join_managed(void *context) {
    managed *self = context;
    self->census->joined += pthread_join(self->thread, NULL) == 0;
}

PP_TEST(wrong_options_are_refused) {
    const pp_thread_pool_options wrong[] = {
        {.threads = PP_THREAD_POOL_MAX_THREADS + 1},
        {.threads = 2, .spin_microseconds = -2},
        {.threads = 2, .manager.create = create_managed},
        {.threads = 2, .manager.join = join_managed},
        {.threads = 3, .affinity = "1"},
        {.threads = 1, .affinity = "1"},
        {.threads = 2, .affinity = "1-50000000"},
    };
    for (size_t index = 0; index < sizeof wrong / sizeof *wrong; index++) {
        pp_thread_pool *pool = NULL;
        CU_ASSERT_EQUAL(pp_thread_pool_create(&wrong[index], &pool), PP_INVALID);
        CU_ASSERT_PTR_NULL(pool);
    }
}

PP_TEST(null_arguments_are_refused) {
    pp_thread_pool *pool = make_pool((pp_thread_pool_options){.threads = 1});
    CU_ASSERT_EQUAL(pp_thread_pool_create(NULL, NULL), PP_INVALID);
    CU_ASSERT_EQUAL(pp_thread_pool_parallel_for(NULL, 1, count_index, NULL), PP_INVALID);
    CU_ASSERT_EQUAL(pp_thread_pool_parallel_for(pool, 1, NULL, NULL), PP_INVALID);
    CU_ASSERT_EQUAL(pp_thread_pool_submit(NULL, count_task, NULL), PP_INVALID);
    CU_ASSERT_EQUAL(pp_thread_pool_submit(pool, NULL, NULL), PP_INVALID);
    CU_ASSERT_EQUAL(pp_thread_pool_wait(NULL), PP_INVALID);
    CU_ASSERT_EQUAL(pp_thread_pool_destroy(NULL), PP_OK);
    pp_thread_pool_destroy(pool);
}

PP_TEST(the_manager_gets_back_every_thread_even_when_one_cannot_start) {
    for (int allowed = 0; allowed <= 3; allowed++) {
        census threads = {.allowed = allowed};
        pp_thread_pool_options options = {.threads = 4,
                                          .manager = {create_managed, join_managed, &threads}};
        pp_thread_pool *pool = NULL;
        CU_ASSERT_EQUAL(pp_thread_pool_create(&options, &pool), allowed < 3 ? PP_EXHAUSTED : PP_OK);
        pp_thread_pool_destroy(pool);
        CU_ASSERT_EQUAL(threads.created, allowed);
        CU_ASSERT_EQUAL(threads.joined, allowed);
    }
}

static bool flushes_denormals(void) {
    volatile float smallest_normal = FLT_MIN, quarter = 0.25F;
    return smallest_normal * quarter == 0;
}

static void count_if_flushing(void *counter, size_t index) {
    if (flushes_denormals())
        count_index(counter, index);
}

PP_TEST(denormals_are_flushed_in_all_the_work_and_nowhere_else) {
    pp_thread_pool *pool =
        make_pool((pp_thread_pool_options){.threads = 3, .denormal_as_zero = true});
    atomic_size_t flushing = 0;
    on_every_thread(pool, count_if_flushing, &flushing);
    CU_ASSERT_EQUAL(flushing, 3);
    CU_ASSERT_FALSE(flushes_denormals());
    pp_thread_pool_destroy(pool);
}

static void make_plain_pool(void *pool) {
    pp_thread_pool_create(&(pp_thread_pool_options){.threads = 3}, pool);
}

PP_TEST(workers_do_not_inherit_their_creators_denormal_mode) {
    pp_thread_pool *flushing_pool =
        make_pool((pp_thread_pool_options){.threads = 1, .denormal_as_zero = true});
    pp_thread_pool *plain_pool = NULL;
    pp_thread_pool_submit(flushing_pool, make_plain_pool, &plain_pool);
    CU_ASSERT_PTR_NOT_NULL_FATAL(plain_pool);
    atomic_size_t flushing = 0;
    on_every_thread(plain_pool, count_if_flushing, &flushing);
    CU_ASSERT_EQUAL(flushing, 0);
    pp_thread_pool_destroy(plain_pool);
    pp_thread_pool_destroy(flushing_pool);
}

static void read_mask(void *mask) {
    sched_getaffinity(0, sizeof(cpu_set_t), mask);
}

PP_TEST(an_affinity_sets_the_size_and_pins_the_workers) {
    int processor = sched_getcpu();
    char affinity[32];
    snprintf(affinity, sizeof affinity, "%d;%d", processor + 1, processor + 1);
    pp_thread_pool *pool = make_pool((pp_thread_pool_options){.affinity = affinity});
    CU_ASSERT_EQUAL(pp_thread_pool_threads(pool), 3);
    cpu_set_t mask = {0};
    pp_thread_pool_submit(pool, read_mask, &mask);
    pp_thread_pool_destroy(pool);
    CU_ASSERT(CPU_COUNT(&mask) == 1 && CPU_ISSET(processor, &mask));
}

PP_TEST(the_default_size_follows_the_callers_mask) {
    cpu_set_t whole = {0}, one = {0};
    read_mask(&whole);
    CPU_SET(sched_getcpu(), &one);
    CU_ASSERT_EQUAL_FATAL(sched_setaffinity(0, sizeof one, &one), 0);
    pp_thread_pool *pool = NULL;
    pp_status status = pp_thread_pool_create(NULL, &pool);
    sched_setaffinity(0, sizeof whole, &whole);
    CU_ASSERT_EQUAL_FATAL(status, PP_OK);
    CU_ASSERT_EQUAL(pp_thread_pool_threads(pool), 1);
    pp_thread_pool_destroy(pool);
}
