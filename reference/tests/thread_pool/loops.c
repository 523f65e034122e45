#include "fixture.h"

#include <string.h>
#include <unistd.h>

enum {
    MOST_INDEXES = 5000,
    CALLERS = 8
};

/* Plain writes, so that ThreadSanitizer checks that the loop orders them before its return. */
static void mark(void *marks, size_t index) {
    ((unsigned char *)marks)[index]++;
}

static bool visits_each_once(pp_thread_pool *pool, size_t count) {
    unsigned char marks[MOST_INDEXES + 1];
    memset(marks, 0, count + 1);
    if (pp_thread_pool_parallel_for(pool, count, mark, marks) != PP_OK)
        return false;
    for (size_t index = 0; index < count; index++)
        if (marks[index] != 1)
            return false;
    return marks[count] == 0;
}

PP_TEST(a_loop_visits_each_index_once) {
    for (unsigned threads = 1; threads <= 5; threads++) {
        pp_thread_pool *pool = make_pool((pp_thread_pool_options){.threads = threads});
        for (size_t count = 0; count <= MOST_INDEXES; count += 1 + count / 8)
            CU_ASSERT(visits_each_once(pool, count));
        CU_ASSERT_EQUAL(pp_thread_pool_destroy(pool), PP_OK);
    }
}

PP_TEST(every_worker_joins_a_loop_whether_it_spins_or_sleeps) {
    const int32_t spins[] = {PP_SPIN_OFF, 1, 0};
    for (size_t spin = 0; spin < 3; spin++) {
        pp_thread_pool *pool =
            make_pool((pp_thread_pool_options){.threads = 4, .spin_microseconds = spins[spin]});
        atomic_size_t visits = 0;
        for (int round = 0; round < 50; round++)
            on_every_thread(pool, count_index, &visits);
        CU_ASSERT_EQUAL(visits, 200);
        pp_thread_pool_destroy(pool);
    }
}

static void *call_loops(void *pool) {
    for (size_t round = 0; round < 300; round++)
        if (!visits_each_once(pool, round * 7 % 40))
            return NULL;
    return pool;
}

PP_TEST(callers_may_outnumber_the_slots) {
    pp_thread_pool *pool = make_pool((pp_thread_pool_options){.threads = 3});
    pthread_t callers[CALLERS];
    for (int caller = 0; caller < CALLERS; caller++)
        CU_ASSERT_EQUAL_FATAL(pthread_create(&callers[caller], NULL, call_loops, pool), 0);
    for (int caller = 0; caller < CALLERS; caller++) {
        void *passed;
        pthread_join(callers[caller], &passed);
        CU_ASSERT_PTR_NOT_NULL(passed);
    }
    pp_thread_pool_destroy(pool);
}

typedef struct level {
    pp_thread_pool *pool;
    atomic_size_t *leaves;
    int depth;
} level;

static void descend(void *context, size_t index) {
    level below = *(level *)context;
    if (below.depth-- == 0)
        count_index(below.leaves, index);
    else
        pp_thread_pool_parallel_for(below.pool, 3, descend, &below);
}

PP_TEST(loops_nest_deeper_than_there_are_slots) {
    atomic_size_t leaves = 0;
    level top = {make_pool((pp_thread_pool_options){.threads = 3}), &leaves, 8};
    descend(&top, 0);
    CU_ASSERT_EQUAL(leaves, 6561);
    pp_thread_pool_destroy(top.pool);
}

typedef struct stall {
    atomic_size_t others;
    sem_t others_done;
} stall;

static void stall_first_index(void *context, size_t index) {
    stall *self = context;
    if (index == 0)
        sem_wait(&self->others_done);
    else if (atomic_fetch_add(&self->others, 1) + 1 == MOST_INDEXES - 1)
        sem_post(&self->others_done);
}

PP_TEST(a_helper_takes_over_the_share_of_a_stalled_thread) {
    pp_thread_pool *pool = make_pool((pp_thread_pool_options){.threads = 2});
    stall state = {0};
    sem_init(&state.others_done, 0, 0);
    pp_thread_pool_parallel_for(pool, MOST_INDEXES, stall_first_index, &state);
    CU_ASSERT_EQUAL(state.others, MOST_INDEXES - 1);
    pp_thread_pool_destroy(pool);
}

enum {
    COSTLY_INDEXES = 200
};

static void stall_last_but_one(void *last_ran, size_t index) {
    usleep(20);
    if (index == COSTLY_INDEXES - 2)
        sem_wait(last_ran);
    else if (index == COSTLY_INDEXES - 1)
        sem_post(last_ran);
}

PP_TEST(costly_items_are_shared_out_to_the_last) {
    pp_thread_pool *pool = make_pool((pp_thread_pool_options){.threads = 2});
    sem_t last_ran;
    sem_init(&last_ran, 0, 0);
    CU_ASSERT_EQUAL(
        pp_thread_pool_parallel_for(pool, COSTLY_INDEXES, stall_last_but_one, &last_ran), PP_OK);
    pp_thread_pool_destroy(pool);
}
