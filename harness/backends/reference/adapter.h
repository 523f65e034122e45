/* The reference library's adapter, a file for each component. */
#ifndef POOLPROOF_REFERENCE_ADAPTER_H
#define POOLPROOF_REFERENCE_ADAPTER_H

#include <poolproof/backend.h>
#include <poolproof/status.h>

extern const pp_backend_thread_pool reference_thread_pool;
extern const pp_backend_session reference_session;
extern const pp_backend_cache reference_cache;
extern const pp_backend_stream_pool reference_stream_pool;
extern const pp_backend_event_pool reference_event_pool;

pp_backend_status reference_status(pp_status status);

#endif
