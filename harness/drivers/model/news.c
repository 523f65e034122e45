#include "drivers/model/news.h"

#include "probe/schedule.h"

#include <string.h>

enum {
    WORK = PP_SIM_NEWS_WORK,
    HANDLES = PP_SIM_NEWS_HANDLES,
    STATE = PP_SIM_NEWS_STATE,
};

/* The first rule that has a part of the name decides. */
static const struct {
    pp_sim_news news;
    const char *parts[16];
} rules[] = {
    {{HANDLES | WORK, STATE}, {"EventDestroy", "PoolDestroy", "StreamDestroy", "ListDestroy"}},
    {{WORK, STATE}, {"zeEventHost"}},
    {{0, STATE | WORK}, {"IsCapturing", "GetCaptureInfo"}},
    /* These only read, or change only the calling thread or what it alone may use. */
    {{0, STATE},
     {"cuInit", "zeInit", "DriverGet", "DeviceGet", "CtxGet", "zeContextGetStatus", "Current",
      "cuCtxFrom", "cuThreadExchange", "cuStreamGet", "cuGet", "zeKernelSet"}},
};

/* A call that is not known to order less orders everything. */
static pp_sim_news news_by_name(const char *function) {
    for (size_t rule = 0; rule < sizeof rules / sizeof *rules; rule++)
        for (const char *const *part = rules[rule].parts; *part; part++)
            if (strstr(function, *part))
                return rules[rule].news;
    return (pp_sim_news){PP_SIM_NEWS_ALL, PP_SIM_NEWS_ALL};
}

pp_sim_news pp_sim_news_of(const char *function, pp_call_kind kind) {
    switch (kind) {
    case PP_CALL_CREATE_STREAM:
    case PP_CALL_CREATE_EVENT_POOL:
    case PP_CALL_CREATE_EVENT:
        return (pp_sim_news){0, STATE | HANDLES};
    case PP_CALL_LAUNCH:
    case PP_CALL_ORDER:
        return (pp_sim_news){WORK, STATE};
    case PP_CALL_SYNCHRONIZE:
    case PP_CALL_QUERY:
        return (pp_sim_news){0, STATE | WORK};
    default:
        return news_by_name(function);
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
