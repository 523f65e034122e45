#include "fixture.h"

#include <sys/wait.h>
#include <unistd.h>

static void increment(void *number) {
    ++*(int *)number;
}

PP_TEST(wait_sees_what_each_task_wrote) {
    for (unsigned threads = 1; threads <= 4; threads++) {
        pp_thread_pool *pool = make_pool((pp_thread_pool_options){.threads = threads});
        int runs[5 * PP_THREAD_POOL_QUEUE_LENGTH] = {0};
        size_t tasks = sizeof runs / sizeof *runs, right = 0;
        for (size_t task = 0; task < tasks; task++)
            pp_thread_pool_submit(pool, increment, &runs[task]);
        CU_ASSERT_EQUAL(pp_thread_pool_wait(pool), PP_OK);
        for (size_t task = 0; task < tasks; task++)
            right += runs[task] == 1;
        CU_ASSERT_EQUAL(right, tasks);
        pp_thread_pool_destroy(pool);
    }
}

PP_TEST(a_task_runs_on_its_caller_only_when_every_queue_is_full) {
    pp_thread_pool *pool = make_pool((pp_thread_pool_options){.threads = 3});
    blocker block;
    blocker_init(&block);
    for (int worker = 0; worker < 2; worker++) {
        pp_thread_pool_submit(pool, blocker_run, &block);
        sem_wait(&block.began);
    }
    atomic_size_t ran = 0;
    for (int task = 0; task < 2 * PP_THREAD_POOL_QUEUE_LENGTH; task++)
        pp_thread_pool_submit(pool, count_task, &ran);
    CU_ASSERT_EQUAL(ran, 0);
    pp_thread_pool_submit(pool, count_task, &ran);
    CU_ASSERT_EQUAL(ran, 1);
    sem_post(&block.released);
    sem_post(&block.released);
    pp_thread_pool_destroy(pool);
    CU_ASSERT_EQUAL(ran, 2 * PP_THREAD_POOL_QUEUE_LENGTH + 1);
}

typedef struct family {
    pp_thread_pool *pool;
    atomic_size_t born;
} family;

static void multiply(void *context) {
    family *self = context;
    if (atomic_fetch_add(&self->born, 1) >= 1000)
        return;
    pp_thread_pool_submit(self->pool, multiply, self);
    pp_thread_pool_submit(self->pool, multiply, self);
}

PP_TEST(destroy_runs_what_the_remaining_tasks_submit) {
    family tasks = {.pool = make_pool((pp_thread_pool_options){.threads = 4})};
    pp_thread_pool_submit(tasks.pool, multiply, &tasks);
    CU_ASSERT_EQUAL(pp_thread_pool_destroy(tasks.pool), PP_OK);
    CU_ASSERT_EQUAL(tasks.born, 2001);
}

typedef struct chain {
    pp_thread_pool *pool;
    atomic_size_t others_run;
    sem_t ended;
} chain;

enum {
    OTHERS = 6
};

static void repeat_until_the_others_have_run(void *context) {
    chain *self = context;
    if (self->others_run < OTHERS)
        pp_thread_pool_submit(self->pool, repeat_until_the_others_have_run, self);
    else
        sem_post(&self->ended);
}

PP_TEST(a_task_that_submits_itself_does_not_starve_a_blocked_workers_queue) {
    chain tasks = {.pool = make_pool((pp_thread_pool_options){.threads = 4})};
    sem_init(&tasks.ended, 0, 0);
    blocker block;
    blocker_init(&block);
    for (int worker = 0; worker < 2; worker++) {
        pp_thread_pool_submit(tasks.pool, blocker_run, &block);
        sem_wait(&block.began);
    }
    pp_thread_pool_submit(tasks.pool, repeat_until_the_others_have_run, &tasks);
    for (int task = 0; task < OTHERS; task++)
        pp_thread_pool_submit(tasks.pool, count_task, &tasks.others_run);
    sem_wait(&tasks.ended);
    CU_ASSERT_EQUAL(tasks.others_run, OTHERS);
    sem_post(&block.released);
    sem_post(&block.released);
    pp_thread_pool_destroy(tasks.pool);
}

typedef struct attempt {
    pp_thread_pool *pool;
    atomic_size_t refusals;
} attempt;

static void wait_and_destroy(void *context) {
    attempt *self = context;
    self->refusals += pp_thread_pool_wait(self->pool) == PP_BUSY;
    self->refusals += pp_thread_pool_destroy(self->pool) == PP_BUSY;
}

static void wait_and_destroy_in_loop(void *context, size_t index) {
    (void)index;
    wait_and_destroy(context);
}

PP_TEST(a_pools_own_work_can_neither_wait_for_it_nor_destroy_it) {
    for (unsigned threads = 1; threads <= 2; threads++) {
        attempt tried = {.pool = make_pool((pp_thread_pool_options){.threads = threads})};
        pp_thread_pool_submit(tried.pool, wait_and_destroy, &tried);
        on_every_thread(tried.pool, wait_and_destroy_in_loop, &tried);
        CU_ASSERT_EQUAL(pp_thread_pool_wait(tried.pool), PP_OK);
        CU_ASSERT_EQUAL(tried.refusals, 2 + 2 * (size_t)threads);
        CU_ASSERT_EQUAL(pp_thread_pool_destroy(tried.pool), PP_OK);
    }
}

static int use_in_child(pp_thread_pool *pool, atomic_size_t *ran) {
    bool worked = pp_thread_pool_parallel_for(pool, 10, count_index, ran) == PP_OK &&
                  pp_thread_pool_submit(pool, count_task, ran) == PP_OK &&
                  pp_thread_pool_wait(pool) == PP_OK && pp_thread_pool_destroy(pool) == PP_OK;
    return worked && *ran == 11 ? 0 : 1;
}

PP_TEST(a_forked_child_runs_its_own_work_and_not_its_parents) {
    pp_thread_pool *pool = make_pool((pp_thread_pool_options){.threads = 2});
    blocker block;
    blocker_init(&block);
    atomic_size_t ran = 0;
    pp_thread_pool_submit(pool, blocker_run, &block);
    sem_wait(&block.began);
    pp_thread_pool_submit(pool, count_task, &ran);
    pid_t child = fork();
    if (child == 0)
        _exit(use_in_child(pool, &ran));
    int status = -1;
    CU_ASSERT_EQUAL(waitpid(child, &status, 0), child);
    CU_ASSERT_EQUAL(status, 0);
    sem_post(&block.released);
    pp_thread_pool_destroy(pool);
    CU_ASSERT_EQUAL(ran, 1);
}

enum {
    LINKS = 200,
    MOST_CHAINS = 5000
};

typedef struct relay {
    pp_thread_pool *pools[2];
    size_t chains;
    struct runner {
        struct relay *relay;
        int links_left;
    } runners[MOST_CHAINS];
    atomic_size_t ended, too_deep;
} relay;

/* Each link goes to the other pool, which may be the same one. */
static void run_link(void *context) {
    static _Thread_local int depth;
    struct runner *self = context;
    relay *all = self->relay;
    all->too_deep += ++depth > LINKS - 10;
    if (--self->links_left > 0)
        pp_thread_pool_submit(all->pools[self->links_left % 2], run_link, self);
    else
        all->ended++;
    depth--;
}

static void start_chains(void *context) {
    relay *all = context;
    for (size_t number = 0; number < all->chains; number++) {
        all->runners[number] = (struct runner){all, LINKS};
        pp_thread_pool_submit(all->pools[0], run_link, &all->runners[number]);
    }
}

static void check_chains(pp_thread_pool *first, pp_thread_pool *second, size_t chains) {
    static relay all;
    all = (relay){.pools = {first, second}, .chains = chains};
    pp_thread_pool_submit(first, start_chains, &all);
    CU_ASSERT_EQUAL(pp_thread_pool_wait(first), PP_OK);
    CU_ASSERT_EQUAL(all.ended, chains);
    CU_ASSERT_EQUAL(all.too_deep, 0);
}

PP_TEST(any_number_of_chains_stay_shallow) {
    for (unsigned threads = 1; threads <= 3; threads++) {
        pp_thread_pool *pool = make_pool((pp_thread_pool_options){.threads = threads});
        check_chains(pool, pool, 1);
        check_chains(pool, pool, MOST_CHAINS);
        pp_thread_pool_destroy(pool);
    }
}

PP_TEST(so_do_chains_that_go_between_pools_without_workers) {
    pp_thread_pool *first = make_pool((pp_thread_pool_options){.threads = 1});
    pp_thread_pool *second = make_pool((pp_thread_pool_options){.threads = 1});
    check_chains(first, second, 600);
    pp_thread_pool_destroy(second);
    pp_thread_pool_destroy(first);
}

static void release_blocker(void *block) {
    sem_post(&((blocker *)block)->released);
}

PP_TEST(a_waiter_runs_its_own_task_while_every_worker_has_one) {
    pp_thread_pool *pool = make_pool((pp_thread_pool_options){.threads = 2});
    blocker block;
    blocker_init(&block);
    pp_thread_pool_submit(pool, blocker_run, &block);
    sem_wait(&block.began);
    pp_thread_pool_submit(pool, release_blocker, &block);
    CU_ASSERT_EQUAL(pp_thread_pool_wait(pool), PP_OK);
    pp_thread_pool_destroy(pool);
}
