/* What each Level Zero test starts with, made through the real loader. */
#ifndef POOLPROOF_DRIVERS_LEVEL_ZERO_TESTS_LEVEL_ZERO_RIG_H
#define POOLPROOF_DRIVERS_LEVEL_ZERO_TESTS_LEVEL_ZERO_RIG_H

#include "drivers/level_zero/level_zero_api.h"
#include "trial.h"

enum {
    POOL_SIZE = 8,
    IN_ORDER = 2
};

extern pp_ze_platform platform;
extern ze_context_handle_t context;
extern ze_command_list_handle_t list; /* out of order, on device 0 */
extern ze_event_pool_handle_t pool;   /* host-visible, for every device */
extern ze_event_handle_t event;       /* at index 0 */
extern char *memory;                  /* 16 bytes */

ze_context_handle_t new_context(void);
ze_command_list_handle_t new_list(ze_context_handle_t owner, int device, uint32_t flags);

/* A negative `device` stands for all. */
ze_event_pool_handle_t new_pool(ze_context_handle_t owner, int device, uint32_t flags);
ze_event_handle_t new_event(ze_event_pool_handle_t owner, uint32_t index);
ze_kernel_handle_t new_kernel(int device, ze_module_handle_t *module);

/* Appends a command that sets memory[index] to 1. Either event may be null. */
void fill(ze_command_list_handle_t target, int index, ze_event_handle_t signal,
          ze_event_handle_t wait);

#endif
