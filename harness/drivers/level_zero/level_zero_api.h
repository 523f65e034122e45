/* Level Zero as the harness calls it. The loader is opened at run time, so that a case that touches
 * no device pays for neither it nor the C++ library. */
#ifndef POOLPROOF_DRIVERS_LEVEL_ZERO_LEVEL_ZERO_API_H
#define POOLPROOF_DRIVERS_LEVEL_ZERO_LEVEL_ZERO_API_H

#include <level_zero/ze_api.h>

#define PP_TAPPED_LEVEL_ZERO "POOLPROOF_TAPPED_LEVEL_ZERO"

enum {
    PP_ZE_MOST_DEVICES = 32,
    /* The second is ZE_EVENT_POOL_FLAG_KERNEL_MAPPED_TIMESTAMP, which older headers lack. */
    PP_ZE_TIMESTAMP_FLAGS = ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP | ZE_BIT(3)
};

typedef struct pp_ze_platform {
    ze_driver_handle_t driver;
    ze_api_version_t version;
    uint32_t device_count;
    ze_device_handle_t devices[PP_ZE_MOST_DEVICES];
} pp_ze_platform;

/* Loads and starts the loader, and describes its first driver. Returns null, or why there is no
 * device. */
const char *pp_ze_start(pp_ze_platform *platform);

/* Returns null if the loader lacks the function. Thread-safe. */
void *pp_ze_symbol(const char *name);

/* Converts a ze_command_queue_priority_t, in which normal, low and high are 0, 1 and 2. */
static inline int pp_ze_priority(unsigned priority) {
    return priority == 2 ? -1 : (int)priority;
}

/* Calls a function of the loader's: PP_ZE(zeInit, 0). */
#define PP_ZE(function, ...)                                                                       \
    ({                                                                                             \
        static _Atomic(__typeof__(function) *) known_;                                             \
        __typeof__(function) *function_ = known_;                                                  \
        if (!function_)                                                                            \
            known_ = function_ = pp_ze_symbol(#function);                                          \
        function_ ? function_(__VA_ARGS__) : ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;                  \
    })

#endif
