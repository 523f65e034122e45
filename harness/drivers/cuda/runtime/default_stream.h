/* Which stream a null handle stands for. It is apart from runtime.h for exports.c. */
#ifndef POOLPROOF_DRIVERS_CUDA_RUNTIME_DEFAULT_STREAM_H
#define POOLPROOF_DRIVERS_CUDA_RUNTIME_DEFAULT_STREAM_H

#include <stdbool.h>

/* Set during a call of a _ptsz or _ptds variant. */
extern _Thread_local bool pp_cudart_default_is_per_thread;

/* Keeps an error as the calling thread's last, and returns it. */
int pp_cudart_done(int error);

#endif
