#ifndef POOLPROOF_UNIFIED_RUNTIME_EVENT_POOL_H
#define POOLPROOF_UNIFIED_RUNTIME_EVENT_POOL_H

#include <poolproof/backend.h>

extern pp_backend_event_pool unified_event_pool;

#endif
