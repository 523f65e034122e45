/* Which stream a null handle stands for. It is apart from face.h for files that cannot use cuda.h.
 */
#ifndef POOLPROOF_DRIVERS_CUDA_SIMULATED_DEFAULT_STREAM_H
#define POOLPROOF_DRIVERS_CUDA_SIMULATED_DEFAULT_STREAM_H

#include <stdbool.h>

/* Set during a call of a _ptsz or _ptds variant, where it is the thread's own and not the legacy
 * one. */
extern _Thread_local bool pp_cuda_default_is_per_thread;

#endif
