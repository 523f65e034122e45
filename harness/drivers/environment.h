/* What pp_driver_choose tells the processes that it prepares. */
#ifndef POOLPROOF_DRIVERS_ENVIRONMENT_H
#define POOLPROOF_DRIVERS_ENVIRONMENT_H

/* The libraries that the tap stands in front of. Set only for the system's drivers. */
#define PP_TAPPED_CUDA "POOLPROOF_TAPPED_CUDA"
#define PP_TAPPED_LEVEL_ZERO "POOLPROOF_TAPPED_LEVEL_ZERO"

#endif
