#include "drivers/model/host_function.h"

#include "probe/finding.h"

#include <stdlib.h>
#include <string.h>

enum {
    REMINDER_NANOSECONDS = 10 * 1000 * 1000
};

typedef struct host_thread {
    pthread_t id;
    struct host_thread *next;
} host_thread;

static pp_sim_queue queued = TAILQ_HEAD_INITIALIZER(queued);
static host_thread *threads; /* those that can be joined */
static uint32_t started, idle;
static bool stopping;
static void (*reminder)(void);
static _Thread_local bool inside __attribute__((tls_model("initial-exec")));

bool pp_sim_in_host_function(void) {
    return inside;
}

static void start_thread(void);

static void staff_queue(void) {
    if ((TAILQ_EMPTY(&queued) && !reminder) || idle > 0)
        return;
    started++;
    idle++;
    pp_sim_defer(start_thread);
}

void pp_sim_host_function_run(pp_sim_command *command, void (*returned)(pp_sim_command *command)) {
    command->returned = returned;
    pp_sim_enqueue(command, &queued);
    staff_queue();
    pp_sim_changed();
}

void pp_sim_host_remind(void (*action)(void)) {
    if (reminder)
        return;
    reminder = action;
    staff_queue();
    pp_sim_changed();
}

static void await_reminder(void) {
    struct timespec deadline = pp_sim_deadline(REMINDER_NANOSECONDS);
    while (reminder && TAILQ_EMPTY(&queued)) {
        if (pp_sim_sleep(&deadline) || !reminder)
            continue;
        void (*action)(void) = reminder;
        reminder = NULL;
        action();
        return;
    }
}

static void run_one(pp_sim_command *command) {
    pp_sim_enqueue(command, NULL);
    idle--;
    staff_queue();
    pp_sim_call call = pp_sim_unlock();
    inside = true;
    pp_owner_swap(command->owner);
    command->request.host_function(command->request.argument);
    pp_owner_swap(PP_OWNER_HARNESS);
    inside = false;
    pp_sim_lock(call);
    idle++;
    command->returned(command);
}

static void *run_host_functions(void *argument) {
    PP_SIM_CONTROL();
    pp_sim_current.news = (pp_sim_news){PP_SIM_NEWS_WORK, PP_SIM_NEWS_ALL};
    host_thread *self = argument;
    self->id = pthread_self();
    while (!stopping || !TAILQ_EMPTY(&queued)) {
        if (!TAILQ_EMPTY(&queued))
            run_one(TAILQ_FIRST(&queued));
        else if (reminder)
            await_reminder();
        else
            pp_sim_sleep(NULL);
    }
    idle--;
    self->next = threads;
    threads = self;
    pp_sim_changed();
    return NULL;
}

static void start_thread(void) {
    pthread_t id;
    int error = pthread_create(&id, NULL, run_host_functions, pp_sim_allocate(sizeof(host_thread)));
    if (error) {
        pp_finding_begin(PP_FINDING_ERROR, NULL, NULL, "the simulator cannot start a thread: %s",
                         strerror(error));
        pp_finding_end();
    }
}

void pp_sim_host_functions_stop(void) {
    stopping = true;
    reminder = NULL;
    pp_sim_changed();
    while (started > 0 || !TAILQ_EMPTY(&queued)) {
        host_thread *thread = threads;
        if (!thread) {
            pp_sim_sleep(NULL);
            continue;
        }
        threads = thread->next;
        started--;
        pp_sim_call call = pp_sim_unlock();
        pthread_join(thread->id, NULL);
        free(thread);
        pp_sim_lock(call);
    }
    stopping = false;
}
