/* Unified Runtime's adapter: adapter.c starts the library, and event_pool.c translates. */
#ifndef POOLPROOF_UNIFIED_RUNTIME_ADAPTER_H
#define POOLPROOF_UNIFIED_RUNTIME_ADAPTER_H

#include <poolproof/backend.h>

#include <ur_api.h> /* after backend.h, since it uses bool without including <stdbool.h> */

enum {
    MOST_DEVICES = 16
};

extern ur_device_handle_t unified_devices[MOST_DEVICES];
extern uint32_t unified_device_count;
extern pp_backend_event_pool unified_event_pool;

pp_backend_status unified_status(ur_result_t result);

/* Evaluates `call` into `result`, unless that holds an error already. */
#define THEN(result, call) ((result) = (result) ? (result) : (call))

#endif
