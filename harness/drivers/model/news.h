/* What one thread can learn of another through the driver, for the memory model. A real driver's
 * locks are its own affair, so two calls order their threads only if one can see the other's
 * effect. Neither function needs the model's lock. */
#ifndef POOLPROOF_DRIVERS_MODEL_NEWS_H
#define POOLPROOF_DRIVERS_MODEL_NEWS_H

#include "drivers/model/call_kind.h"

enum {
    PP_SIM_NEWS_WORK = 1 << 0,    /* a command was given, on any stream, or a host function ran */
    PP_SIM_NEWS_HANDLES = 1 << 1, /* an object has gone, and left its room and its handle's value */
    PP_SIM_NEWS_STATE = 1 << 2,   /* anything else, such as a reset */
    PP_SIM_NEWS_ALL = PP_SIM_NEWS_WORK | PP_SIM_NEWS_HANDLES | PP_SIM_NEWS_STATE,
};

/* What came before a call that tells happens before what follows a later one that learns. */
typedef struct pp_sim_news {
    unsigned tells, learns;
} pp_sim_news;

/* Any call that blocks, such as a copy, also learns of work: pp_sim_await adds that. */
pp_sim_news pp_sim_news_of(const char *function, pp_call_kind kind);

void pp_sim_news_exchange(pp_sim_news news);

#endif
