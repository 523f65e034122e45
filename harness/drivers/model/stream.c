#include "drivers/model/stream.h"

enum {
    PATIENT_POLLS = 8
};

static void finalize_stream(pp_sim_object *object) {
    pp_sim_flag_drop(((pp_sim_stream *)object)->fence);
}

static void lose_stream(pp_sim_object *object) {
    pp_sim_stream_lose((pp_sim_stream *)object);
}

pp_sim_stream *pp_sim_stream_create(pp_sim_object *context, bool implicit) {
    pp_sim_stream *stream = implicit
                                ? pp_sim_create_implicit(PP_SIM_STREAM, sizeof *stream, context)
                                : pp_sim_create(PP_SIM_STREAM, sizeof *stream, context);
    if (stream) {
        stream->object.lose = lose_stream;
        stream->object.finalize = finalize_stream;
        TAILQ_INIT(&stream->pending);
    }
    return stream;
}

static void finalize_event(pp_sim_object *object) {
    pp_sim_flag_drop(((pp_sim_event *)object)->flag);
}

pp_sim_event *pp_sim_event_create(pp_sim_object *parent, bool signalled) {
    pp_sim_event *event = pp_sim_create(PP_SIM_EVENT, sizeof *event, parent);
    if (event) {
        event->object.finalize = finalize_event;
        event->flag = pp_sim_flag_new(signalled);
    }
    return event;
}

pp_sim_flag *pp_sim_event_renew(pp_sim_event *event) {
    pp_sim_flag_drop(event->flag);
    event->captured = false;
    return event->flag = pp_sim_flag_new(false);
}

void pp_sim_stream_block(pp_sim_stream *stream, pp_sim_flag *flag) {
    pp_sim_request request = {.action = PP_SIM_BOOKKEEPING, .before_later = true};
    pp_sim_submit(stream, &request, &flag, 1);
}

pp_sim_flag *pp_sim_stream_drained(pp_sim_stream *stream) {
    const pp_sim_command *newest = TAILQ_LAST(&stream->pending, pp_sim_queue);
    if (newest && newest->request.action == PP_SIM_BOOKKEEPING && newest->request.signal)
        return pp_sim_flag_keep(newest->request.signal);
    pp_sim_flag *flag = pp_sim_flag_new(false);
    pp_sim_request request = {.action = PP_SIM_BOOKKEEPING, .after_earlier = true, .signal = flag};
    flag->lost = stream->object.lost;
    if (!newest || pp_sim_submit(stream, &request, NULL, 0) != PP_SIM_OK)
        flag->set = true;
    return flag;
}

void pp_sim_stream_lose(pp_sim_stream *stream) {
    stream->object.lost = true;
    pp_sim_command *command;
    TAILQ_FOREACH(command, &stream->pending, in_stream) {
        pp_sim_reconsider(command);
    }
}

/* A real device gets on while the host polls, so a loop that only polls must come to an end. One
 * look at each event between two submissions must not, or nothing would ever lag. */
static void poll_once(pp_sim_flag *flag) {
    if (flag->polled_at != pp_sim_counts.submitted)
        flag->polls = 0;
    flag->polled_at = pp_sim_counts.submitted;
    if (++flag->polls > PATIENT_POLLS) {
        pp_sim_want(flag);
        pp_sim_settle();
    }
}

static void block(pp_sim_flag *flag, uint64_t nanoseconds) {
    pp_sim_want(flag);
    pp_sim_settle();
    if (flag->set)
        return;
    flag->host_waiters++;
    pp_sim_counts.blocked++;
    pp_sim_changed();
    struct timespec deadline;
    if (nanoseconds != PP_SIM_FOREVER)
        deadline = pp_sim_deadline(nanoseconds);
    while (!flag->set && !pp_sim_is_shut_down &&
           pp_sim_sleep(nanoseconds == PP_SIM_FOREVER ? NULL : &deadline))
        continue;
    pp_sim_counts.blocked--;
    flag->host_waiters--;
}

/* A wait that is to fail has waited first, if it gets here. In a sweep its caller can only give up
 * and tear down, and must not then be blamed for work that is still in flight. */
static pp_sim_status status_of(const pp_sim_flag *flag) {
    if (pp_sim_is_shut_down)
        return PP_SIM_SHUT_DOWN;
    if (!flag->set)
        return PP_SIM_NOT_READY;
    if (flag->lost)
        return PP_SIM_LOST;
    return pp_sim_current.failing ? PP_SIM_NO_MEMORY : PP_SIM_OK;
}

pp_sim_status pp_sim_await(pp_sim_flag *flag, uint64_t nanoseconds) {
    pp_sim_current.news.learns |= PP_SIM_NEWS_WORK;
    pp_sim_flag_keep(flag);
    if (!flag->set && nanoseconds == 0)
        poll_once(flag);
    else if (!flag->set)
        block(flag, nanoseconds);
    pp_sim_status status = status_of(flag);
    pp_sim_flag_drop(flag);
    return status;
}

pp_sim_status pp_sim_await_stream(pp_sim_stream *stream, uint64_t nanoseconds) {
    pp_sim_flag *drained = pp_sim_stream_drained(stream);
    pp_sim_status status = pp_sim_await(drained, nanoseconds);
    pp_sim_flag_drop(drained);
    return status;
}

void *pp_simulator_hold_stream(uintptr_t stream) {
    PP_SIM_CONTROL();
    pp_sim_flag *hold = pp_sim_flag_new(false);
    pp_sim_stream_block(pp_sim_get(PP_SIM_STREAM, (void *)stream), hold);
    return hold;
}

bool pp_simulator_await_stream(uintptr_t stream) {
    PP_SIM_CONTROL();
    pp_sim_stream *found = pp_sim_get(PP_SIM_STREAM, (void *)stream);
    return pp_sim_await_stream(found, PP_SIM_FOREVER) == PP_SIM_OK;
}

void pp_simulator_await_blocked(uint64_t threads) {
    PP_SIM_CONTROL();
    while (pp_sim_counts.blocked < threads)
        pp_sim_sleep(NULL);
}

bool pp_simulator_signalled(uintptr_t event) {
    PP_SIM_CONTROL();
    pp_sim_current.news.learns = PP_SIM_NEWS_WORK;
    const pp_sim_event *found = pp_sim_find(PP_SIM_EVENT, (void *)event);
    return found && found->flag->set;
}

bool pp_simulator_break_stream(uintptr_t stream) {
    PP_SIM_CONTROL();
    pp_sim_stream *found = pp_sim_find(PP_SIM_STREAM, (void *)stream);
    if (found)
        pp_sim_stream_lose(found);
    pp_sim_settle();
    return found != NULL;
}
