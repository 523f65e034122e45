/* Level Zero devices that hang or are reset, and what is lost with them. */
#ifndef POOLPROOF_DRIVERS_MODEL_OUTAGE_H
#define POOLPROOF_DRIVERS_MODEL_OUTAGE_H

#include "drivers/model/object.h"

/* Sets of devices, with a bit for each. */
typedef struct pp_sim_outages {
    uint32_t hung, resetting;
    uint32_t unconfirmed; /* back from a reset, but nobody has asked for its status since */
} pp_sim_outages;

extern pp_sim_outages pp_sim_outage;

#endif
