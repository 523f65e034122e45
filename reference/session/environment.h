/* The inside of an environment. */
#ifndef POOLPROOF_SESSION_ENVIRONMENT_H
#define POOLPROOF_SESSION_ENVIRONMENT_H

#include "lanes.h"

#include <stdatomic.h>

struct pp_environment {
    atomic_size_t references;
    pp_lanes global;
};

#endif
