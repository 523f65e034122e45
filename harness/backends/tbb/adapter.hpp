/* oneTBB's adapter, a file for each component. */
#ifndef POOLPROOF_TBB_ADAPTER_HPP
#define POOLPROOF_TBB_ADAPTER_HPP

#include <poolproof/backend.h>

const pp_backend_thread_pool *tbb_thread_pool();
const pp_backend_cache *tbb_cache();

/* Returns the status for the exception that is being handled. */
pp_backend_status tbb_caught();

#endif
