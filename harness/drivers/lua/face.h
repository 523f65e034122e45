/* The case's driver as the bindings see it, on any API and on the simulator or hardware. */
#ifndef POOLPROOF_DRIVERS_LUA_FACE_H
#define POOLPROOF_DRIVERS_LUA_FACE_H

#include "drivers/descriptor.h"
#include "drivers/model/facts.h"
#include "lua/binding.h"
#include "probe/ledger.h"

enum {
    PP_DRIVER_MOST_DEVICES = 32,
    PP_DRIVER_MOST_ARGUMENTS = 8
};

/* A function that `driver:call` can reach. */
typedef struct pp_driver_function {
    const char *name;
    /* A letter for each argument: i is read from Lua, and d too, as a device's number. H, I and F
     * are results: a handle, a 32-bit integer and a float. */
    const char *signature;
    /* Takes the arguments as words, with each result's address in its place. */
    int (*call)(const uintptr_t *arguments);
} pp_driver_function;

/* Where a command writes, to show that it has run. */
typedef struct pp_driver_mark {
    const char *written; /* `byte`, unless the device cannot reach that */
    char byte;
} pp_driver_mark;

/* In a face: returns the result of `call` unless that is success. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        int result_ = (int)(call);                                                                 \
        if (result_ != 0)                                                                          \
            return result_;                                                                        \
    } while (0)

/* Stream capture. A mode is 0, 1 or 2, for global, thread-local or relaxed. */
typedef struct pp_driver_capture_calls {
    int (*create_blocking_stream)(int device, uintptr_t *stream);
    int (*exchange_mode)(int *mode);
    int (*begin)(uintptr_t stream, int mode);
    /* Gives the graph ready to launch, and its number of nodes. */
    int (*end)(uintptr_t stream, uintptr_t *graph, size_t *nodes);
    int (*launch)(uintptr_t graph, uintptr_t stream);
    int (*destroy)(uintptr_t graph);
} pp_driver_capture_calls;

/* One API. Its functions are thread-safe, and those that return an int give the API's own result,
 * which is 0 for success. */
typedef struct pp_driver_face {
    const pp_driver_api *api;
    /* Loads the driver. Returns null, or why it cannot be used. Called once. */
    const char *(*load)(void);
    /* Starts it, if need be, and counts its devices. */
    int (*devices)(void);
    /* Forgets the count, which the simulator has changed. No other thread is in the face. */
    void (*recount)(void);
    const char *(*result_name)(int result);
    const pp_driver_function *functions; /* ends with a null name */

    int (*context)(int device, uintptr_t *context);
    int (*priorities)(int *lowest, int *highest);
    int (*create_stream)(int device, int priority, uintptr_t *stream);
    int (*destroy_stream)(uintptr_t stream);
    /* Submits a command that sets `mark`, which starts as zeros. */
    int (*launch)(uintptr_t stream, const pp_driver_facts *facts, pp_driver_mark *mark);
    int (*reset)(int device);

    /* These three are for hardware; the simulator has cheaper ways. */
    int (*synchronize)(uintptr_t stream, const pp_driver_facts *facts);
    int (*hold)(lua_State *L, uintptr_t stream, const pp_driver_facts *facts, void **gate);
    void (*release)(void *gate);

    /* The rest are optional. */
    int (*current)(int *device, uintptr_t *context);
    /* Takes a green context, or with 0 a device, or with a negative device nothing. */
    int (*set_current)(uintptr_t green, int device);
    int (*create_green)(int device, uintptr_t *green); /* 0 in `*green`: the driver has none */
    int (*destroy_green)(uintptr_t green);
    const pp_driver_capture_calls *capture;
    void (*end_run)(void);
} pp_driver_face;

void pp_driver_face_register(const pp_driver_face *face);

/* At file scope, in the API's folder. */
#define PP_DRIVER_FACE(face)                                                                       \
    __attribute__((constructor)) static void register_face(void) {                                 \
        pp_driver_face_register(&(face));                                                          \
    }

/* Returns null if the API was not built. */
const pp_driver_face *pp_driver_face_of(const pp_driver_api *api);

/* Returns the face of the case's `api`, or raises an error if the case has none. */
const pp_driver_face *pp_driver_face_get(lua_State *L);

/* Describes a live context, stream or event without asking the driver; false for any other. */
bool pp_driver_inspect(pp_resource resource, uintptr_t handle, pp_driver_facts *facts);

/* Returns the device's number at `index`, or raises an error. */
int pp_driver_check_device(lua_State *L, int index);

/* Unless `result` is 0, raises it as an error with the status "driver". */
void pp_driver_raise(lua_State *L, int result, const char *operation);

#endif
