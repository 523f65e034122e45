/* A pending command is in one of five places: behind earlier commands of its stream, parked on a
 * flag, waiting for the completion policy, running as a host function, or in `unsettled` to be
 * looked at again. It waits for one thing at a time, so each step costs the same at any backlog. */
#include "drivers/model/command.h"

#include "drivers/model/timeline.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static pp_sim_queue unsettled = TAILQ_HEAD_INITIALIZER(unsettled);
static uint64_t last_sequence;

uint64_t pp_sim_sequence(void) {
    return last_sequence;
}

pp_sim_flag *pp_sim_flag_new(bool set) {
    pp_sim_flag *flag = pp_sim_allocate(sizeof *flag);
    flag->references = 1;
    flag->set = set;
    TAILQ_INIT(&flag->parked);
    return flag;
}

pp_sim_flag *pp_sim_flag_keep(pp_sim_flag *flag) {
    flag->references++;
    return flag;
}

void pp_sim_flag_drop(pp_sim_flag *flag) {
    if (flag && --flag->references == 0)
        free(flag);
}

void pp_sim_flag_set(pp_sim_flag *flag) {
    flag->set = true;
    flag->wanted = false;
    flag->timestamp = pp_sim_now();
    while (!TAILQ_EMPTY(&flag->parked))
        pp_sim_enqueue(TAILQ_FIRST(&flag->parked), &unsettled);
    if (flag->host_waiters > 0)
        pp_sim_changed();
}

void pp_sim_flag_clear(pp_sim_flag *flag) {
    flag->set = flag->lost = false;
    flag->timestamp = 0;
    flag->polls = 0;
}

void pp_sim_enqueue(pp_sim_command *command, pp_sim_queue *queue) {
    if (command->queue)
        TAILQ_REMOVE(command->queue, command, in_queue);
    command->queue = queue;
    if (queue)
        TAILQ_INSERT_TAIL(queue, command, in_queue);
}

void pp_sim_reconsider(pp_sim_command *command) {
    if (!command->returned && command->queue != &unsettled)
        pp_sim_enqueue(command, &unsettled);
}

static void want_command(pp_sim_command *command) {
    if (command->wanted)
        return;
    command->wanted = true;
    pp_sim_reconsider(command);
}

void pp_sim_want(pp_sim_flag *flag) {
    flag->wanted = true;
    if (flag->setter)
        want_command(flag->setter);
}

/* Returns whether the command has to wait, having put it where it will be woken. */
static bool is_blocked(pp_sim_command *command) {
    pp_sim_stream *stream = command->stream;
    pp_sim_command *oldest = TAILQ_FIRST(&stream->pending);
    if (command->request.after_earlier && oldest != command) {
        if (command->wanted && stream->wanted_through < command->sequence) {
            stream->wanted_through = command->sequence;
            want_command(oldest);
        }
        return true;
    }
    for (; command->waits_passed < command->wait_count; command->waits_passed++) {
        pp_sim_flag *flag = command->waits[command->waits_passed];
        if (!flag->set) {
            pp_sim_enqueue(command, &flag->parked);
            if (command->wanted)
                pp_sim_want(flag);
            return true;
        }
    }
    return false;
}

pp_sim_command *pp_sim_next_unblocked(void) {
    while (!TAILQ_EMPTY(&unsettled)) {
        pp_sim_command *command = TAILQ_FIRST(&unsettled);
        pp_sim_enqueue(command, NULL);
        if (command->stream->object.lost || !is_blocked(command))
            return command;
    }
    return NULL;
}

static void leave_waits(const pp_sim_command *command) {
    for (uint32_t index = 0; index < command->wait_count; index++) {
        pp_sim_flag *flag = command->waits[index];
        flag->waiters--;
        flag->earlier_waiters -= command->sequence < flag->last_reset;
        pp_sim_flag_drop(flag);
    }
}

static void finish_setting(const pp_sim_command *command, pp_sim_flag *flag) {
    flag->setters--;
    if (flag->setter == command)
        flag->setter = NULL;
    flag->lost = command->stream->object.lost;
    pp_sim_flag_set(flag);
    flag->timestamp = command->time;
    pp_sim_flag_drop(flag);
}

static void finish_resetting(const pp_sim_command *command, pp_sim_flag *flag) {
    if (flag->set && flag->earlier_waiters > 0 && flag->last_reset == command->sequence &&
        !command->stream->object.lost)
        pp_sim_violation("a command resets an event that an earlier command still waits on");
    flag->resetters--;
    pp_sim_flag_clear(flag);
    pp_sim_flag_drop(flag);
}

static void leave_stream(pp_sim_command *command) {
    pp_sim_stream *stream = command->stream;
    bool was_oldest = TAILQ_FIRST(&stream->pending) == command;
    TAILQ_REMOVE(&stream->pending, command, in_stream);
    pp_sim_command *oldest = TAILQ_FIRST(&stream->pending);
    if (was_oldest && oldest) {
        if (oldest->sequence <= stream->wanted_through)
            want_command(oldest);
        if (oldest->request.after_earlier)
            pp_sim_reconsider(oldest);
    }
    pp_sim_unuse(&stream->object);
}

/* What is not work takes no time. It ends with the last thing that it waited for, however late the
 * host hears of that. */
static uint64_t end_time(const pp_sim_command *command) {
    if (pp_sim_is_work(command))
        return pp_sim_now();
    uint64_t time = command->time;
    if (command->request.after_earlier)
        time = MAX(time, command->stream->time);
    for (uint32_t index = 0; index < command->wait_count; index++)
        time = MAX(time, command->waits[index]->timestamp);
    return time;
}

void pp_sim_command_finish(pp_sim_command *command) {
    const pp_sim_request *request = &command->request;
    command->time = end_time(command);
    command->stream->time = MAX(command->stream->time, command->time);
    leave_waits(command);
    if (request->action == PP_SIM_RESET)
        finish_resetting(command, request->signal);
    else if (request->signal)
        finish_setting(command, request->signal);
    if (command->fence)
        finish_setting(command, command->fence);
    for (int index = 0; index < 2; index++)
        if (request->uses[index])
            pp_sim_unuse(request->uses[index]);
    leave_stream(command);
    free(command);
}

void pp_sim_command_await(pp_sim_command *command, pp_sim_flag *flag) {
    command->waits[command->wait_count++] = pp_sim_flag_keep(flag);
    flag->waiters++;
}

static void promise_to_set(pp_sim_command *command, pp_sim_flag *flag) {
    pp_sim_flag_keep(flag);
    flag->setters++;
    if (!flag->setter)
        flag->setter = command;
    command->wanted |= flag->wanted;
}

static void promise_to_reset(const pp_sim_command *command, pp_sim_flag *flag) {
    pp_sim_flag_keep(flag);
    flag->resetters++;
    flag->last_reset = command->sequence;
    flag->earlier_waiters = flag->waiters;
}

static void join_stream(pp_sim_command *command, pp_sim_stream *stream) {
    command->stream = stream;
    stream->object.uses++;
    TAILQ_INSERT_TAIL(&stream->pending, command, in_stream);
    if (stream->object.facts.in_order) {
        command->request.after_earlier = true;
        return;
    }
    if (stream->fence && !stream->fence->set)
        pp_sim_command_await(command, stream->fence);
    if (command->request.before_later) {
        pp_sim_flag_drop(stream->fence);
        stream->fence = command->fence = pp_sim_flag_new(false);
        promise_to_set(command, command->fence);
    }
}

/* Leaves room after the waits for the stream's fence, a hold and a fill's pattern. */
static pp_sim_command *command_new(const pp_sim_request *request, uint32_t wait_count) {
    size_t size = sizeof(pp_sim_command) + ((size_t)wait_count + 2) * sizeof(pp_sim_flag *);
    pp_sim_command *command = pp_sim_allocate(size + request->source_size);
    command->request = *request;
    if (request->source_size > 0)
        command->request.source =
            memcpy((char *)command + size, request->source, request->source_size);
    command->owner = pp_sim_current.caller;
    command->sequence = ++last_sequence;
    command->time = pp_sim_now();
    /* The host may wait for a host function by means that the driver never sees. */
    command->wanted = request->action == PP_SIM_HOST_FUNCTION;
    for (int index = 0; index < 2; index++)
        if (request->uses[index])
            request->uses[index]->uses++;
    return command;
}

pp_sim_command *pp_sim_command_add(pp_sim_stream *stream, const pp_sim_request *request,
                                   pp_sim_flag *const *waits, uint32_t wait_count) {
    pp_sim_command *command = command_new(request, wait_count);
    if (request->action == PP_SIM_RESET)
        promise_to_reset(command, request->signal);
    else if (request->signal)
        promise_to_set(command, request->signal);
    join_stream(command, stream);
    for (uint32_t index = 0; index < wait_count; index++)
        pp_sim_command_await(command, waits[index]);
    return command;
}
