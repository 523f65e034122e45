#include "drivers/model/news.h"

#include "probe/schedule.h"

#include <string.h>

/* Calls that only read, or that change only the calling thread or what it alone may use. */
static const char *const unobservable[] = {"cuInit",      "cuDriverGet",
                                           "cuDeviceGet", "cuDevicePrimaryCtxGetState",
                                           "cuCtxGet",    "cuCtxSetCurrent",
                                           "cuCtxPush",   "cuCtxPop",
                                           "cuCtxFrom",   "cuThreadExchange",
                                           "cuStreamGet", "cuStreamIsCapturing",
                                           "cuGet",       "zeInit",
                                           "zeDriverGet", "zeDeviceGet",
                                           "zeKernelSet", "zeContextGetStatus",
                                           NULL};

static bool begins_with(const char *function, const char *prefix) {
    return strncmp(function, prefix, strlen(prefix)) == 0;
}

/* A call that is not known to order less orders everything. */
static pp_sim_news news_of_other(const char *function) {
    for (const char *const *prefix = unobservable; *prefix; prefix++)
        if (begins_with(function, *prefix))
            return (pp_sim_news){0, PP_SIM_NEWS_STATE};
    if (begins_with(function, "zeEventHost"))
        return (pp_sim_news){PP_SIM_NEWS_WORK, PP_SIM_NEWS_STATE};
    return (pp_sim_news){PP_SIM_NEWS_ALL, PP_SIM_NEWS_ALL};
}

pp_sim_news pp_sim_news_of(const char *function, pp_call_kind kind) {
    switch (kind) {
    case PP_CALL_CREATE_STREAM:
    case PP_CALL_CREATE_EVENT_POOL:
    case PP_CALL_CREATE_EVENT:
        return (pp_sim_news){0, PP_SIM_NEWS_STATE | PP_SIM_NEWS_HANDLES};
    case PP_CALL_LAUNCH:
    case PP_CALL_ORDER:
        return (pp_sim_news){PP_SIM_NEWS_WORK, PP_SIM_NEWS_STATE};
    case PP_CALL_SYNCHRONIZE:
    case PP_CALL_QUERY:
        return (pp_sim_news){0, PP_SIM_NEWS_STATE | PP_SIM_NEWS_WORK};
    case PP_CALL_DESTROY: /* which may start a user object's destructor, as a host function */
        return (pp_sim_news){PP_SIM_NEWS_HANDLES | PP_SIM_NEWS_WORK, PP_SIM_NEWS_STATE};
    default:
        return news_of_other(function);
    }
}

void pp_sim_news_exchange(pp_sim_news news) {
    static uint64_t channels[3];
    for (unsigned bit = 0; bit < sizeof channels / sizeof *channels; bit++)
        if (news.learns >> bit & 1)
            pp_schedule_acquire(&channels[bit]);
    for (unsigned bit = 0; bit < sizeof channels / sizeof *channels; bit++)
        if (news.tells >> bit & 1)
            pp_schedule_release(&channels[bit]);
}
