/* The library, once adapter.c has started it. */
#ifndef POOLPROOF_UNIFIED_RUNTIME_LIBRARY_H
#define POOLPROOF_UNIFIED_RUNTIME_LIBRARY_H

#include <poolproof/backend.h>

#include <ur_api.h> /* after backend.h, since it uses bool without including <stdbool.h> */

enum {
    MOST_DEVICES = 16
};

extern const pp_backend_host *unified_host;
extern ur_device_handle_t unified_devices[MOST_DEVICES];
extern uint32_t unified_device_count;

pp_backend_status unified_status(ur_result_t result);

/* Evaluates `call` into `result`, unless that holds an error already. */
#define THEN(result, call) ((result) = (result) ? (result) : (call))

#endif
