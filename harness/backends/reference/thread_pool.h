/* What the adapter's sessions share with its thread pools. */
#ifndef POOLPROOF_REFERENCE_ADAPTER_THREAD_POOL_H
#define POOLPROOF_REFERENCE_ADAPTER_THREAD_POOL_H

#include <poolproof/backend.h>
#include <poolproof/thread_pool.h>

pp_thread_pool_options reference_pool_options(const pp_backend_pool_options *options);

#endif
