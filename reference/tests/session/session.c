#include "../thread_pool/fixture.h"

#include <poolproof/session.h>
#include <stdlib.h>
#include <unistd.h>

static const pp_threading_options one_worker_each = {.intra_op.threads = 2, .inter_op.threads = 2};

typedef struct tokens {
    atomic_size_t enqueued, started, stopped, abandoned;
} tokens;

/* A token is a heap block, so that the sanitizers see one that is lost or ended twice. */
static void *enqueue(void *context) {
    ((tokens *)context)->enqueued++;
    return calloc(1, sizeof(int));
}

static void start(void *context, void *token) {
    ((tokens *)context)->started += ++*(int *)token == 1;
}

static void stop(void *context, void *token) {
    ((tokens *)context)->stopped += *(int *)token == 1;
    free(token);
}

static void abandon(void *context, void *token) {
    ((tokens *)context)->abandoned += *(int *)token == 0;
    free(token);
}

static pp_environment *make_environment(void) {
    pp_environment *environment = NULL;
    CU_ASSERT_EQUAL_FATAL(pp_environment_create(&one_worker_each, &environment), PP_OK);
    return environment;
}

static pp_session *make_session(pp_environment *environment, const pp_threading_options *own_pools,
                                tokens *counts) {
    pp_work_callbacks callbacks = {
        PP_WORK_CALLBACKS_VERSION, enqueue, start, stop, abandon, counts};
    pp_session_options options = {own_pools, counts ? &callbacks : NULL};
    pp_session *session = NULL;
    CU_ASSERT_EQUAL_FATAL(pp_session_create(environment, &options, &session), PP_OK);
    return session;
}

static void note_thread(void *thread) {
    *(pthread_t *)thread = pthread_self();
}

static pthread_t worker_of(pp_session *session, pp_lane lane) {
    pthread_t thread = pthread_self();
    CU_ASSERT_EQUAL(pp_session_submit(session, lane, note_thread, &thread), PP_OK);
    CU_ASSERT_EQUAL(pp_session_wait(session), PP_OK);
    CU_ASSERT_FALSE(pthread_equal(thread, pthread_self()));
    return thread;
}

PP_TEST(sessions_share_the_global_pools_unless_they_opt_out) {
    pp_environment *environment = make_environment();
    pp_session *first = make_session(environment, NULL, NULL);
    pp_session *second = make_session(environment, NULL, NULL);
    pp_session *apart = make_session(environment, &one_worker_each, NULL);
    /* The sessions keep it alive. */
    pp_environment_release(environment);
    for (pp_lane lane = PP_INTRA_OP; lane <= PP_INTER_OP; lane++) {
        CU_ASSERT(pthread_equal(worker_of(first, lane), worker_of(second, lane)));
        CU_ASSERT_FALSE(pthread_equal(worker_of(first, lane), worker_of(apart, lane)));
    }
    CU_ASSERT_FALSE(pthread_equal(worker_of(first, PP_INTRA_OP), worker_of(first, PP_INTER_OP)));
    CU_ASSERT_EQUAL(pp_session_release(first), PP_OK);
    CU_ASSERT_EQUAL(pp_session_release(apart), PP_OK);
    CU_ASSERT_EQUAL(pp_session_release(second), PP_OK);
}

PP_TEST(a_helper_that_another_session_keeps_busy_is_abandoned) {
    pp_environment *environment = make_environment();
    tokens hog_counts = {0}, counts = {0};
    pp_session *hog = make_session(environment, NULL, &hog_counts);
    pp_session *session = make_session(environment, NULL, &counts);
    blocker block;
    blocker_init(&block);
    pp_session_submit(hog, PP_INTRA_OP, blocker_run, &block);
    sem_wait(&block.began);

    atomic_size_t visits = 0;
    pp_session_parallel_for(session, PP_INTRA_OP, 2, count_index, &visits);
    pp_session_parallel_for(session, PP_INTRA_OP, 100, count_index, &visits);
    CU_ASSERT_EQUAL(pp_session_release(session), PP_OK);
    CU_ASSERT_EQUAL(visits, 102);
    CU_ASSERT(counts.enqueued == 2 && counts.abandoned == 2 && counts.started == 0);

    sem_post(&block.released);
    pp_session_release(hog);
    CU_ASSERT(hog_counts.enqueued == 1 && hog_counts.stopped == 1 && hog_counts.abandoned == 0);
    pp_environment_release(environment);
}

PP_TEST(a_session_does_not_wait_for_the_task_that_follows_its_own) {
    pp_environment *environment = make_environment();
    pp_session *session = make_session(environment, NULL, NULL);
    pp_session *hog = make_session(environment, NULL, NULL);
    blocker first, last;
    blocker_init(&first);
    blocker_init(&last);
    atomic_size_t done = 0;
    pp_session_submit(session, PP_INTRA_OP, blocker_run, &first);
    for (int task = 0; task < 100; task++)
        pp_session_submit(session, PP_INTRA_OP, count_task, &done);
    pp_session_submit(hog, PP_INTRA_OP, blocker_run, &last);

    sem_post(&first.released);
    CU_ASSERT_EQUAL(pp_session_release(session), PP_OK);
    CU_ASSERT_EQUAL(done, 100);
    sem_post(&last.released);
    CU_ASSERT_EQUAL(pp_session_release(hog), PP_OK);
    pp_environment_release(environment);
}

/* Gives a waiter time to take what it should not. No check depends on how long. */
static void linger(void *began) {
    sem_post(began);
    usleep(20000);
}

static void *wait_for(void *session) {
    pp_session_wait(session);
    return NULL;
}

PP_TEST(a_waiter_runs_no_task_of_another_session_or_thread) {
    pp_environment *environment = make_environment();
    pp_session *own = make_session(environment, NULL, NULL);
    pp_session *other = make_session(environment, NULL, NULL);
    pthread_t worker = worker_of(own, PP_INTRA_OP), ran_on, waiter;
    sem_t began;
    sem_init(&began, 0, 0);

    pp_session_submit(own, PP_INTRA_OP, linger, &began);
    sem_wait(&began);
    pp_session_submit(other, PP_INTRA_OP, note_thread, &ran_on);
    pp_session_wait(own);
    pthread_create(&waiter, NULL, wait_for, other);
    pthread_join(waiter, NULL);
    CU_ASSERT(pthread_equal(ran_on, worker));

    pp_session_submit(own, PP_INTRA_OP, linger, &began);
    sem_wait(&began);
    pp_session_submit(own, PP_INTRA_OP, note_thread, &ran_on);
    pthread_create(&waiter, NULL, wait_for, own);
    pthread_join(waiter, NULL);
    CU_ASSERT(pthread_equal(ran_on, worker));

    pp_session_release(other);
    pp_session_release(own);
    pp_environment_release(environment);
}

PP_TEST(every_token_ends_once) {
    pp_environment *environment = make_environment();
    tokens counts = {0};
    pp_session *session = make_session(environment, NULL, &counts);
    atomic_size_t done = 0;
    for (size_t round = 0; round < 2000; round++) {
        pp_session_parallel_for(session, PP_INTRA_OP, 2 + round % 2, count_index, &done);
        pp_session_submit(session, round % 3 ? PP_INTRA_OP : PP_INTER_OP, count_task, &done);
    }
    pp_session_release(session);
    CU_ASSERT_EQUAL(done, 7000);
    CU_ASSERT_EQUAL(counts.enqueued, 4000);
    CU_ASSERT_EQUAL(counts.started, counts.stopped);
    CU_ASSERT_EQUAL(counts.stopped + counts.abandoned, 4000);
    pp_environment_release(environment);
}

typedef struct attempt {
    pp_session *session;
    pp_status status;
} attempt;

static void release_own_session(void *context) {
    attempt *self = context;
    self->status = pp_session_release(self->session);
}

PP_TEST(a_task_cannot_release_its_own_session) {
    pp_environment *environment = make_environment();
    for (pp_lane lane = PP_INTRA_OP; lane <= PP_INTER_OP; lane++) {
        attempt tried = {.session = make_session(environment, NULL, NULL)};
        pp_session_submit(tried.session, lane, release_own_session, &tried);
        CU_ASSERT_EQUAL(pp_session_release(tried.session), PP_OK);
        CU_ASSERT_EQUAL(tried.status, PP_BUSY);
    }
    pp_environment_release(environment);
}

PP_TEST(wrong_arguments_are_refused) {
    const pp_threading_options wrong = {.intra_op.threads = 2, .inter_op.affinity = "0"};
    pp_environment *environment = NULL;
    CU_ASSERT_EQUAL(pp_environment_create(&wrong, &environment), PP_INVALID);
    CU_ASSERT_PTR_NULL(environment);
    environment = make_environment();

    pp_session *session = NULL;
    const pp_work_callbacks too_new = {.version = PP_WORK_CALLBACKS_VERSION + 1};
    const pp_session_options refused[] = {{.callbacks = &too_new}, {.own_pools = &wrong}};
    for (size_t index = 0; index < 2; index++)
        CU_ASSERT_EQUAL(pp_session_create(environment, &refused[index], &session), PP_INVALID);
    CU_ASSERT_EQUAL(pp_session_create(NULL, NULL, &session), PP_INVALID);
    CU_ASSERT_PTR_NULL(session);

    CU_ASSERT_EQUAL_FATAL(pp_session_create(environment, NULL, &session), PP_OK);
    CU_ASSERT_EQUAL(pp_session_submit(session, (pp_lane)2, count_task, NULL), PP_INVALID);
    CU_ASSERT_EQUAL(pp_session_parallel_for(session, PP_INTRA_OP, 1, NULL, NULL), PP_INVALID);
    pp_session_release(session);
    pp_environment_release(environment);
}
