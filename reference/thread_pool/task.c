/* Tasks wait in one queue, oldest first, so none starves and no blocked worker strands any. When
 * that is full, or there are no workers, a task runs inside `submit`, which is also the quickest
 * way through a tree of them. A chain of tasks would then nest without end. So at a certain depth a
 * task is put aside: in the pool's overflow queue, or failing that in a backlog on the stack, which
 * is emptied before the `submit` that owns it returns. The stack thus grows with the number of
 * tasks that wait at once beyond what the queues hold, and never with the length of a chain.
 *
 * A queue is a ring whose cells say whose turn it is, after Dmitry Vyukov. A position is a lap and
 * an index. A cell's turn is 2 * lap while it awaits that lap's producer, and one more while it
 * awaits its consumer. Positions only rise, so a compare-and-swap gives each to one producer and
 * one consumer. Either tries only after it has acquired its turn, and releases the next after its
 * copy.
 *
 * A task counts in its client's latch from before it can be taken until after its last callback.
 * What it submits is counted before it ends itself, so the latch cannot touch zero in between, and
 * a client that has seen zero can be freed. */
#include "pool.h"

#include <sched.h>

enum {
    INDEX_BITS = 20,
    INDEX_MASK = (1 << INDEX_BITS) - 1,
    LONGEST_STREAK = 64,
    DEEPEST = 32,
    BACKLOG_LENGTH = 256
};
_Static_assert(PP_THREAD_POOL_QUEUE_LENGTH <= (1 << INDEX_BITS) / PP_THREAD_POOL_MAX_THREADS, "");

typedef struct pp_backlog {
    struct pp_backlog *outer;
    size_t head, tail;
    pp_job jobs[BACKLOG_LENGTH];
} pp_backlog;

/* The calling thread's innermost task. Its address stands for the thread. */
static _Thread_local const pp_job *running;

static const void *origin(void) {
    return running ? running->origin : &running;
}

static void count(const pp_job *job) {
    atomic_fetch_add_explicit(&job->client->tasks, 1, memory_order_relaxed);
}

static uint64_t first_turn(uint64_t position) {
    return 2 * (position >> INDEX_BITS);
}

static uint64_t after(const pp_job_queue *queue, uint64_t position) {
    return ((position & INDEX_MASK) + 1 < queue->length ? position : position | INDEX_MASK) + 1;
}

static uint64_t head_of(pp_job_queue *queue) {
    return atomic_load_explicit(&queue->head, memory_order_relaxed);
}

static bool push(pp_thread_pool *pool, pp_job_queue *queue, const pp_job *job) {
    if (!pp_pool_has_workers(pool))
        return false;
    uint64_t position = atomic_load_explicit(&queue->tail, memory_order_relaxed);
    pp_cell *cell;
    /* A later turn than ours means that `position` is stale, and the swap will refresh it. */
    do {
        cell = &queue->cells[position & INDEX_MASK];
        while (atomic_load_explicit(&cell->turn, memory_order_acquire) < first_turn(position)) {
            if (head_of(queue) + (1 << INDEX_BITS) <= position)
                return false;
            sched_yield(); /* there is room, but a consumer is still copying from this cell */
        }
    } while (!atomic_compare_exchange_weak(&queue->tail, &position, after(queue, position)));
    count(job);
    cell->job = *job;
    atomic_store_explicit(&cell->client, job->client, memory_order_relaxed);
    atomic_store_explicit(&cell->origin, job->origin, memory_order_relaxed);
    atomic_store_explicit(&cell->turn, first_turn(position) + 1, memory_order_release);
    pp_idlers_wake(&pool->idlers, 1);
    return true;
}

/* Takes the oldest job, if it has this client and this origin. Null stands for any. */
static bool pop(pp_job_queue *queue, const pp_client *client, const void *from, pp_job *job) {
    uint64_t position = head_of(queue);
    pp_cell *cell;
    do {
        cell = &queue->cells[position & INDEX_MASK];
        if (atomic_load_explicit(&cell->turn, memory_order_acquire) <= first_turn(position))
            return false;
        if ((client && client != atomic_load_explicit(&cell->client, memory_order_relaxed)) ||
            (from && from != atomic_load_explicit(&cell->origin, memory_order_relaxed)))
            return false;
    } while (!atomic_compare_exchange_weak_explicit(&queue->head, &position, after(queue, position),
                                                    memory_order_relaxed, memory_order_relaxed));
    *job = cell->job;
    atomic_store_explicit(&cell->turn, first_turn(position) + 2, memory_order_release);
    return true;
}

/* Goes by positions, not turns: a producer that stalls in a push hides the jobs behind its own, and
 * their wake-ups must not be spent on workers that go back to sleep. */
static bool holds_job(pp_job_queue *queue) {
    uint64_t head = head_of(queue);
    return atomic_load(&queue->tail) > head;
}

bool pp_task_wants_help(pp_thread_pool *pool) {
    return holds_job(&pool->queue) || holds_job(&pool->overflow);
}

static void run_job(const pp_job *job) {
    const pp_job *outer = running;
    running = job;
    pp_client_tell(job->client, job->client->callbacks.on_start, job->token);
    job->task(job->context);
    pp_client_tell(job->client, job->client->callbacks.on_stop, job->token);
    running = outer;
}

/* Runs a streak of one client's tasks and takes them off its latch together, or that line would
 * cross between threads for each. No waiter is kept by it: a count is held back only while another
 * task of that latch runs. */
static bool run_queued(const pp_visit *visit, pp_job_queue *queue, const pp_client *client,
                       const void *from) {
    pp_thread_pool *pool = visit->pool;
    pp_job job;
    if (!pop(queue, client, from, &job))
        return false;
    atomic_store_explicit(&pool->workers[visit->thread].has_task, true, memory_order_relaxed);
    uint32_t ended = 0;
    do
        run_job(&job);
    while (++ended < LONGEST_STREAK && !pp_loop_wants_help(pool) &&
           pop(queue, job.client, from, &job));
    atomic_store_explicit(&pool->workers[visit->thread].has_task, false, memory_order_relaxed);
    pp_latch_finish(&job.client->tasks, ended);
    return true;
}

bool pp_task_help(pp_visit *visit) {
    bool ran = run_queued(visit, &visit->pool->queue, NULL, NULL);
    return run_queued(visit, &visit->pool->overflow, NULL, NULL) || ran;
}

/* In the outermost backlog that has room, so that the tasks in between can go on. */
static bool put_aside(pp_backlog *backlog, const pp_job *job) {
    pp_backlog *chosen = NULL;
    for (; backlog; backlog = backlog->outer)
        if (backlog->tail - backlog->head < BACKLOG_LENGTH)
            chosen = backlog;
    if (!chosen)
        return false;
    count(job);
    chosen->jobs[chosen->tail++ % BACKLOG_LENGTH] = *job;
    return true;
}

/* Runs what is in the backlogs now, and on a worker some of the queues' tasks. */
static void give_turns(pp_visit *visit) {
    for (pp_backlog *backlog = visit->backlog; backlog; backlog = backlog->outer) {
        for (size_t end = backlog->tail; backlog->head < end;) {
            pp_job job = backlog->jobs[backlog->head++ % BACKLOG_LENGTH];
            run_job(&job);
            pp_latch_finish(&job.client->tasks, 1);
        }
    }
    if (visit->thread > 0)
        pp_task_help(visit);
}

/* Apart from its caller, which then needs little stack. */
__attribute__((noinline)) static void run_with_backlog(pp_visit *visit, const pp_job *job) {
    pp_backlog own;
    own.outer = visit->backlog;
    own.head = own.tail = 0;
    visit->backlog = &own;
    visit->depth = 0;
    give_turns(visit); /* or a chain could leave a full backlog behind it at every stage */
    run_job(job);
    while (own.head < own.tail)
        give_turns(visit);
    visit->backlog = own.outer;
}

/* For tasks' own tasks, a queue that has filled stays full until all that was in it has been taken.
 * Otherwise a tree's leaves would go through each cell as that came free. */
static bool push_unless_draining(pp_thread_pool *pool, const pp_job *job) {
    pp_job_queue *queue = &pool->queue;
    if (running && head_of(queue) < atomic_load_explicit(&queue->full_at, memory_order_relaxed))
        return false;
    if (push(pool, queue, job))
        return true;
    if (running && pp_pool_has_workers(pool))
        atomic_store_explicit(&queue->full_at,
                              atomic_load_explicit(&queue->tail, memory_order_relaxed),
                              memory_order_relaxed);
    return false;
}

pp_status pp_client_submit(pp_client *client, pp_lane lane, pp_task task, void *context) {
    if (!task)
        return PP_INVALID;
    pp_thread_pool *pool = client->pools[lane];
    pp_job job = {task, context, client, pp_client_token(client), origin()};
    if (push_unless_draining(pool, &job))
        return PP_OK;

    pp_visit visit;
    pp_visit_begin(&visit, pool);
    bool is_deep = ++visit.depth > DEEPEST;
    if (!is_deep || !(push(pool, &pool->overflow, &job) || put_aside(visit.backlog, &job))) {
        bool is_counted = running && running->client == client; /* as part of its submitter */
        if (!is_counted)
            count(&job);
        if (is_deep || (!visit.backlog && !pp_pool_has_workers(pool)))
            run_with_backlog(&visit, &job);
        else
            run_job(&job);
        if (!is_counted)
            pp_latch_finish(&client->tasks, 1);
    }
    pp_visit_end(&visit);
    return PP_OK;
}

static bool every_worker_has_task(pp_thread_pool *pool) {
    for (unsigned index = 1; index < pool->threads; index++)
        if (!atomic_load_explicit(&pool->workers[index].has_task, memory_order_relaxed))
            return false;
    return pool->threads > 1;
}

typedef struct waiter {
    pp_client *client;
    uint64_t next[2]; /* just past each queue's oldest job at its last look, or 0 */
} waiter;

/* A waiter stands in as a worker when a task has been left waiting, but only for its own work.
 * Another client's task might keep it after its own have ended, and another thread's would then run
 * on too many. */
static bool run_own_tasks(void *context) {
    waiter *self = context;
    bool ran = false;
    for (int lane = 0; lane < 2; lane++) {
        pp_thread_pool *pool = self->client->pools[lane];
        uint64_t before = self->next[lane];
        self->next[lane] = holds_job(&pool->queue) ? head_of(&pool->queue) + 1 : 0;
        if (before == 0 || self->next[lane] != before || !every_worker_has_task(pool))
            continue;
        uint64_t own_mode = pp_denormal_swap(0);
        pp_visit visit;
        pp_visit_begin(&visit, pool);
        ran |= run_queued(&visit, &pool->queue, self->client, origin());
        pp_visit_end(&visit);
        pp_denormal_swap(own_mode);
    }
    return ran;
}

pp_status pp_client_wait(pp_client *client) {
    if (pp_visit_find(client->pools[0]) || pp_visit_find(client->pools[1]))
        return PP_BUSY;
    if (!pp_pool_is_forked(client->pools[0]))
        pp_latch_wait(&client->tasks, &client->pools[0]->idlers, run_own_tasks,
                      &(waiter){.client = client});
    return PP_OK;
}
