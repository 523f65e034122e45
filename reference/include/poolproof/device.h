/* A GPU, through the CUDA driver API or Level Zero: what the stream and event pools stand on.
 *
 * Every function is thread-safe and leaves the caller's current CUDA context as it found it. On
 * failure, outputs are untouched and the call may be retried. Whatever releases an object is safe
 * after a device reset and after the driver has shut down. */
#ifndef POOLPROOF_DEVICE_H
#define POOLPROOF_DEVICE_H

#include <poolproof/status.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum pp_api {
    PP_API_CUDA = 0,
    PP_API_LEVEL_ZERO = 1,
} pp_api;

/* Counts the GPUs. PP_UNSUPPORTED if this build or machine has no driver for `api`. */
pp_status pp_device_count(pp_api api, unsigned *count);

/* Gives the device of this thread's current CUDA context. With none, and on Level Zero, it is 0. */
pp_status pp_device_current(pp_api api, unsigned *device);

/* One life of a device: from when it is opened until the device is next reset. */
typedef struct pp_context pp_context;

/* Retains the device's primary context on CUDA, and makes a new context on Level Zero. The caller
 * owns one reference. PP_INVALID if there is no such device. */
pp_status pp_context_open(pp_api api, unsigned device, pp_context **context);

/* The same for `green`, a CUgreenCtx of `device`. It stays the caller's, and must last until the
 * last release or a reset. PP_UNSUPPORTED before CUDA 12.5. */
pp_status pp_context_open_green(unsigned device, void *green, pp_context **context);

/* Adds a reference, and returns `context`. */
pp_context *pp_context_retain(pp_context *context);

/* Drops a reference. Objects made in a context hold their own. Null is ignored. */
void pp_context_release(pp_context *context);

/* Tells whether the context still works. It stops for good when the device is reset, by anyone, a
 * Level Zero device hangs, or the driver shuts down: release it and open another. Costs two driver
 * queries, and passes the driver no handle that a reset has destroyed. A reset must not overlap
 * other calls. */
pp_status pp_context_alive(pp_context *context, bool *alive);

/* Returns the CUcontext or ze_context_handle_t, which the context keeps owning. */
void *pp_context_native(const pp_context *context);

/* Device memory, which the caller frees once no command uses it and before releasing `context`. */
pp_status pp_memory_allocate(pp_context *context, size_t size, void **memory);
void pp_memory_free(pp_context *context, void *memory);

typedef struct pp_kernel pp_kernel;

/* Loads the function `name` from `image`: PTX with its terminator or a cubin on CUDA, SPIR-V on
 * Level Zero. It runs in groups of `group_size` threads. The caller unloads it once no command uses
 * it; null is ignored. */
pp_status pp_kernel_load(pp_context *context, const void *image, size_t size, const char *name,
                         uint32_t group_size, pp_kernel **kernel);
void pp_kernel_unload(pp_kernel *kernel);

typedef enum pp_command_kind {
    PP_COMMAND_KERNEL = 0,
    PP_COMMAND_FILL = 1,
    PP_COMMAND_BARRIER = 2, /* ends after all earlier commands, and before later ones start */
    PP_COMMAND_WAIT = 3,    /* ends after its wait list; with none it is a barrier */
} pp_command_kind;

/* Work for a queue. It is copied, argument values too. */
typedef struct pp_command {
    pp_command_kind kind;
    struct {
        pp_kernel *function;
        uint32_t groups;
        uint32_t argument_count;
        void **arguments; /* the address of each value */
        const size_t *argument_sizes;
    } kernel;
    struct {
        void *memory;
        size_t size;
        uint8_t value;
    } fill;
} pp_command;

#ifdef __cplusplus
}
#endif

#endif
