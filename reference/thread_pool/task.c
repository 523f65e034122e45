/* A task counts in its client's latch from before it is queued until after its last callback. What
 * it submits is counted before it ends itself, so the latch cannot touch zero in between, and a
 * client that has seen zero can be freed. The addition may be relaxed: the queue orders it before
 * the task's own subtraction, and program order before that of the task that submits.
 *
 * The latch's cache line would cross between submitter and worker for every task, so a worker takes
 * a streak of one client's tasks off together. That keeps no waiter waiting: it holds a count back
 * only while it runs another task that counts in the same latch, or looks once for one. */
#include "task.h"

#include "loop.h"
#include "visit.h"

enum {
    LONGEST_STREAK = 64,
    TASKS_BETWEEN_ROUNDS = 16
};

static void run_job(const pp_job *job) {
    pp_client_start(job->client, job->token);
    job->task(job->context);
    pp_client_stop(job->client, job->token);
}

static void run_on_caller(pp_thread_pool *pool, const pp_job *job) {
    pp_visit visit;
    pp_visit_begin(&visit, pool, NULL);
    run_job(job);
    pp_visit_end(&visit);
}

static pp_worker *next_worker(pp_thread_pool *pool, pp_worker *worker) {
    return worker + 1 < pool->workers + pool->worker_count ? worker + 1 : pool->workers;
}

/* A worker keeps what it submits, whose data is in its cache. Other threads deal theirs round. */
static pp_worker *preferred_worker(pp_thread_pool *pool) {
    static _Thread_local unsigned dealt;
    const pp_visit *visit = pp_visit_find(pool);
    if (visit && visit->worker)
        return visit->worker;
    return &pool->workers[dealt++ % pool->worker_count];
}

static bool push_anywhere(pp_thread_pool *pool, const pp_job *job) {
    pp_worker *worker = preferred_worker(pool);
    for (unsigned tried = 0; tried < pool->worker_count; tried++) {
        if (pp_job_queue_push(&worker->queue, job))
            return true;
        worker = next_worker(pool, worker);
    }
    return false;
}

static bool pop_anywhere(pp_worker *worker, pp_job *job) {
    pp_thread_pool *pool = worker->pool;
    for (unsigned tried = 0; tried < pool->worker_count; tried++) {
        if (pp_job_queue_pop(&worker->queue, job))
            return true;
        worker = next_worker(pool, worker);
    }
    return false;
}

/* Mostly the worker's own queue. But that need never be empty, if its tasks submit others, and
 * another's owner may be blocked. So now and then each of the queues has its turn. */
static pp_worker *first_to_ask(pp_worker *worker) {
    if (worker->tasks_taken % TASKS_BETWEEN_ROUNDS != TASKS_BETWEEN_ROUNDS - 1)
        return worker;
    pp_thread_pool *pool = worker->pool;
    return &pool->workers[worker->tasks_taken / TASKS_BETWEEN_ROUNDS % pool->worker_count];
}

static bool take_job(pp_worker *worker, pp_job *job) {
    if (!pop_anywhere(first_to_ask(worker), job))
        return false;
    worker->tasks_taken++;
    return true;
}

void pp_task_submit(pp_thread_pool *pool, pp_client *client, pp_task task, void *context) {
    pp_job job = {task, context, client, pp_client_enqueue(client)};
    pp_latch_add(&client->tasks);
    if (pp_pool_has_workers(pool) && push_anywhere(pool, &job)) {
        pp_parking_wake(&pool->parking, 1);
    } else {
        run_on_caller(pool, &job);
        pp_latch_finish(&client->tasks, 1);
    }
}

void pp_task_wait(const pp_thread_pool *pool, pp_client *client) {
    if (!pp_pool_is_forked(pool))
        pp_latch_wait(&client->tasks, pool->spin_nanoseconds);
}

/* Runs `job` and that client's next ones, unless a loop wants help. Returns true if it has popped
 * another client's into `job`. */
static bool run_streak(pp_worker *worker, pp_job *job) {
    pp_client *client = job->client;
    uint32_t ended = 0;
    bool popped;
    do {
        run_job(job);
        popped =
            ++ended < LONGEST_STREAK && !pp_loop_wants_help(worker->pool) && take_job(worker, job);
    } while (popped && job->client == client);
    pp_latch_finish(&client->tasks, ended);
    return popped;
}

bool pp_task_run_next(pp_worker *worker) {
    pp_job job;
    if (!take_job(worker, &job))
        return false;
    while (run_streak(worker, &job))
        continue;
    return true;
}

bool pp_task_is_queued(pp_thread_pool *pool) {
    for (unsigned index = 0; index < pool->worker_count; index++)
        if (!pp_job_queue_is_empty(&pool->workers[index].queue))
            return true;
    return false;
}

pp_status pp_thread_pool_submit(pp_thread_pool *pool, pp_task task, void *context) {
    if (!pool || !task)
        return PP_INVALID;
    pp_task_submit(pool, &pool->client, task, context);
    return PP_OK;
}

pp_status pp_thread_pool_wait(pp_thread_pool *pool) {
    if (!pool)
        return PP_INVALID;
    if (pp_visit_find(pool))
        return PP_BUSY;
    pp_task_wait(pool, &pool->client);
    return PP_OK;
}
