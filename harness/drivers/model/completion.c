#include "drivers/model/completion.h"

#include "drivers/model/host_function.h"
#include "drivers/model/memory.h"
#include "drivers/model/timeline.h"
#include "probe/schedule.h"

#include <stdlib.h>

enum {
    CANDIDATES = 3 /* how many of the ready commands one choice is among */
};

static const char *const action_names[] = {"kernel", "fill", "copy", "barrier", "host_function"};

static enum {
    BY_DEFAULT,
    BY_LAG,
    BY_CHOICE
} policy;
static uint64_t lag, random_state, pauses;
static pp_sim_flag *next_hold;

static pp_sim_queue ready = TAILQ_HEAD_INITIALIZER(ready); /* delayed only by the policy */
static pp_sim_queue youth = TAILQ_HEAD_INITIALIZER(youth); /* the newest `lag` of the work */
static uint64_t youth_size;
static uint64_t watchable; /* pending commands that the host may be waiting for, unseen */

static pp_simulator_completion *history;
static size_t history_size, history_room;

static _Thread_local pp_simulator_launches launches __attribute__((tls_model("initial-exec")));

static bool is_chosen(void) {
    return policy == BY_CHOICE || (policy == BY_DEFAULT && pp_schedule_active());
}

static void leave_youth(pp_sim_command *command) {
    TAILQ_REMOVE(&youth, command, in_youth);
    youth_size--;
    command->young = false;
}

static void age(void) {
    while (youth_size > lag) {
        pp_sim_command *oldest = TAILQ_FIRST(&youth);
        leave_youth(oldest);
        if (oldest->queue == &ready)
            pp_sim_reconsider(oldest);
    }
}

static void give_number(pp_sim_command *command) {
    const pp_sim_object *stream = &command->stream->object;
    pp_sim_action action = command->request.action;
    command->number = ++pp_sim_counts.submitted;
    pp_sim_timeline_add(&(pp_simulator_command){.number = command->number,
                                                .kind = action_names[action],
                                                .stream = stream->handle,
                                                .device = stream->facts.device});
    if (action == PP_SIM_KERNEL_LAUNCH)
        launches.kernel = command->number;
    else if (action == PP_SIM_FILL)
        launches.fill = command->number;
}

pp_simulator_launches pp_simulator_take_launches(void) {
    pp_simulator_launches taken = launches;
    launches = (pp_simulator_launches){0};
    return taken;
}

static bool is_watchable(const pp_sim_command *command) {
    return command->request.watchable && command->owner != PP_OWNER_HARNESS;
}

/* Returns a reference to the hold that the new command meets, if any. */
static pp_sim_flag *admit(pp_sim_command *command) {
    if (!pp_sim_is_work(command))
        return NULL;
    if (lag > 0) {
        command->young = true;
        TAILQ_INSERT_TAIL(&youth, command, in_youth);
        youth_size++;
        age();
    }
    give_number(command);
    pp_sim_counts.pending++;
    watchable += is_watchable(command);
    if (command->owner == PP_OWNER_HARNESS)
        return NULL;
    pp_sim_flag *hold = next_hold;
    next_hold = NULL;
    return hold;
}

static void record(const pp_sim_command *command) {
    if (history_size == history_room) {
        history_room = history_room ? 2 * history_room : 16;
        history = pp_sim_reallocate(history, history_room * sizeof *history);
    }
    const pp_sim_object *stream = &command->stream->object;
    history[history_size++] =
        (pp_simulator_completion){command->number, action_names[command->request.action],
                                  stream->handle, stream->facts.device};
}

static void retire(pp_sim_command *command) {
    if (!pp_sim_is_work(command))
        return;
    if (command->young)
        leave_youth(command);
    pp_sim_counts.pending--;
    watchable -= is_watchable(command);
    pp_sim_timeline_end(command->number, command->stream->object.lost);
    if (command->stream->object.lost)
        return;
    pp_sim_counts.kernels_run += command->request.action == PP_SIM_KERNEL_LAUNCH;
    if (history_size < PP_SIMULATOR_HISTORY)
        record(command);
}

static void complete(pp_sim_command *command) {
    retire(command);
    pp_sim_command_finish(command);
}

static void host_function_returned(pp_sim_command *command) {
    complete(command);
    pp_sim_settle();
}

static void start(pp_sim_command *command) {
    pp_sim_enqueue(command, NULL);
    pp_sim_action action = command->request.action;
    if (action == PP_SIM_HOST_FUNCTION) {
        pp_sim_host_function_run(command, host_function_returned);
        return;
    }
    if (action == PP_SIM_FILL || action == PP_SIM_COPY)
        pp_sim_memory_write(&command->request);
    complete(command);
}

static void offer(pp_sim_command *command) {
    pp_sim_timeline_start(command->number);
    bool late = !command->wanted && (command->young || is_chosen());
    if (command->request.action != PP_SIM_BOOKKEEPING && (late || pauses > 0))
        pp_sim_enqueue(command, &ready);
    else
        start(command);
}

static void run(pp_sim_command *command) {
    start(command);
    pp_sim_settle();
}

static bool keeps_host_waiting(void) {
    return watchable > 0 && !TAILQ_EMPTY(&ready) && pauses == 0 && policy == BY_DEFAULT;
}

/* Choices are made only in driver calls, and a host that polls memory makes none. */
static void catch_up(void) {
    while (keeps_host_waiting())
        run(TAILQ_FIRST(&ready));
}

void pp_sim_settle(void) {
    for (pp_sim_command *command; (command = pp_sim_next_unblocked());) {
        if (command->stream->object.lost)
            complete(command);
        else
            offer(command);
    }
    if (keeps_host_waiting())
        pp_sim_host_remind(catch_up);
}

pp_sim_status pp_sim_submit(pp_sim_stream *stream, const pp_sim_request *request,
                            pp_sim_flag *const *waits, uint32_t wait_count) {
    if (stream->object.lost)
        return PP_SIM_LOST;
    pp_sim_command *command = pp_sim_command_add(stream, request, waits, wait_count);
    pp_sim_flag *hold = admit(command);
    if (hold)
        pp_sim_command_await(command, hold);
    pp_sim_flag_drop(hold);
    pp_sim_reconsider(command);
    pp_sim_settle();
    return PP_SIM_OK;
}

static uint32_t choose(uint32_t choices) {
    if (pp_schedule_active())
        return pp_schedule_choose(choices);
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(random_state >> 33) % choices;
}

/* Choice 0, which a shrunk schedule prefers, completes everything; 1 nothing; the rest one each. */
void pp_sim_tick(void) {
    if (TAILQ_EMPTY(&ready) || pauses > 0 || !is_chosen())
        return;
    pp_sim_command *candidates[CANDIDATES];
    uint32_t count = 0;
    for (pp_sim_command *command = TAILQ_FIRST(&ready); command && count < CANDIDATES;
         command = TAILQ_NEXT(command, in_queue))
        candidates[count++] = command;
    uint32_t choice = choose(2 + count);
    if (choice >= 2)
        run(candidates[choice - 2]);
    while (choice == 0 && !TAILQ_EMPTY(&ready))
        run(TAILQ_FIRST(&ready));
}

static void reconsider_ready(void) {
    age();
    while (!TAILQ_EMPTY(&ready))
        pp_sim_reconsider(TAILQ_FIRST(&ready));
    pp_sim_settle();
}

void pp_simulator_lag(uint64_t commands) {
    PP_SIM_CONTROL();
    policy = BY_LAG;
    lag = commands;
    reconsider_ready();
}

void pp_simulator_choose(uint64_t seed) {
    PP_SIM_CONTROL();
    policy = BY_CHOICE;
    lag = 0;
    random_state = seed;
    reconsider_ready();
}

void pp_simulator_pause(void) {
    PP_SIM_CONTROL();
    pauses++;
}

void pp_simulator_resume(void) {
    PP_SIM_CONTROL();
    pp_sim_current.news.tells = PP_SIM_NEWS_WORK;
    pauses--;
    reconsider_ready();
}

/* Returns a ready marker if there is one, or else the oldest ready work, or null. */
static pp_sim_command *next_to_step(void) {
    pp_sim_command *oldest = NULL, *command;
    TAILQ_FOREACH(command, &ready, in_queue) {
        if (!pp_sim_is_work(command))
            return command;
        if (!oldest || command->sequence < oldest->sequence)
            oldest = command;
    }
    return oldest;
}

/* Markers are not counted, so the event of a command that has been stepped over is signalled. */
uint64_t pp_simulator_step(uint64_t count) {
    PP_SIM_CONTROL();
    pp_sim_current.news.tells = PP_SIM_NEWS_WORK;
    uint64_t done = 0;
    for (pp_sim_command *command; (command = next_to_step()); run(command)) {
        if (pp_sim_is_work(command) && done == count)
            break;
        done += pp_sim_is_work(command);
    }
    return done;
}

void *pp_simulator_hold_next(void) {
    PP_SIM_CONTROL();
    if (next_hold && !next_hold->set)
        return NULL;
    pp_sim_flag_drop(next_hold);
    next_hold = pp_sim_flag_new(false);
    return pp_sim_flag_keep(next_hold);
}

void pp_simulator_release(void *hold) {
    PP_SIM_CONTROL();
    pp_sim_current.news.tells = PP_SIM_NEWS_WORK;
    pp_sim_flag_set(hold);
    pp_sim_flag_drop(hold);
    pp_sim_settle();
}

bool pp_simulator_history(size_t index, pp_simulator_completion *completion) {
    PP_SIM_CONTROL();
    if (index >= history_size)
        return false;
    *completion = history[index];
    return true;
}

void pp_sim_restore_completion(void) {
    pp_sim_flag_drop(next_hold);
    next_hold = NULL;
    policy = BY_LAG;
    lag = pauses = 0;
    reconsider_ready();
    pp_sim_host_functions_stop();
    policy = BY_DEFAULT;
    history_size = pp_sim_counts.kernels_run = 0;
}
