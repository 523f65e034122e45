/* What the reference and the bare drivers' contenders share. A variant is "cuda" or "level-zero",
 * and may go on with ",out-of-order". */
#ifndef POOLPROOF_BENCH_DEVICE_RIG_H
#define POOLPROOF_BENCH_DEVICE_RIG_H

#include "contender.h"

#include <stdint.h>

enum {
    PP_RIG_STREAMS = 4, /* in a pool */
    PP_RIG_MOST_THREADS = 2,
    PP_RIG_STEP_EVENTS = 1000,
};

typedef struct pp_rig {
    bool cuda, out_of_order;
    void *libcuda; /* for dlsym; null on Level Zero */
} pp_rig;

/* The simulator reads no image, so this stands for any kernel. */
#define PP_RIG_IMAGE "nop"

/* Makes the simulator the process's driver. Each command then ends at once, which is when a bare
 * call is cheapest. */
pp_rig pp_rig_start(const pp_setting *setting);

/* Makes a CUDA context current on this thread, if it has yet to. Does nothing on Level Zero. */
void pp_rig_enter(const pp_rig *rig, void *context);

/* Times picks, whose batches give pp_rig_picked the sum of the handles that they got. Then checks
 * that those were `streams`, each in its turn. */
double pp_rig_time_picks(const pp_setting *setting, pp_batch batch, void *context,
                         void *const streams[PP_RIG_STREAMS]);
void pp_rig_picked(size_t picks, uintptr_t sum);

#endif
