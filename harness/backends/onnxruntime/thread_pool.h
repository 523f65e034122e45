/* A pool is the intra-op pool of a session that has its own. */
#ifndef POOLPROOF_ONNXRUNTIME_THREAD_POOL_H
#define POOLPROOF_ONNXRUNTIME_THREAD_POOL_H

#include <poolproof/backend.h>

extern const pp_backend_thread_pool ort_thread_pool;

#endif
