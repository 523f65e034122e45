/* The tap's libcuda.so.1, which loads the real one by its path. */
#include "drivers/cuda/cuda_api.h"
#include "drivers/tap/forward.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

static void *driver;
static atomic_bool ended[PP_TAP_DEVICES], kept[PP_TAP_DEVICES]; /* of the primary contexts */
static _Atomic uintptr_t primaries[PP_TAP_DEVICES];

static void open_driver(void) {
    const char *path = getenv(PP_TAPPED_CUDA);
    driver = path && *path ? dlopen(path, RTLD_NOW) : NULL;
}

static void *find(const char *name) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_driver);
    return driver ? dlsym(driver, name) : NULL;
}

/* Calls the real driver's function, which must be one whose name has no version. */
#define REAL(function, ...)                                                                        \
    ({                                                                                             \
        static _Atomic(__typeof__(function) *) function_;                                          \
        if (!function_)                                                                            \
            function_ = find(#function);                                                           \
        (*function_)(__VA_ARGS__);                                                                 \
    })

static uintptr_t result_of(const pp_tap_call *call) {
    return *(uintptr_t *)call->arguments[0];
}

/* Starts an object's facts from those of its context, which it returns; 0 means the current one. */
static uintptr_t inherit(uintptr_t context, pp_driver_facts *facts) {
    if (!context)
        REAL(cuCtxGetCurrent, (CUcontext *)&context);
    if (!pp_tap_inspect(PP_RESOURCE_CONTEXT, context, facts)) {
        *facts = (pp_driver_facts){.context = context, .device = -1};
        REAL(cuCtxGetDevice, &facts->device);
    }
    return context;
}

static bool is_device(int device) {
    return device >= 0 && device < PP_TAP_DEVICES;
}

static uintptr_t primary_of(int device) {
    return is_device(device) ? primaries[device] : 0;
}

static void note_primary(int device, uintptr_t context) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    if (primaries[device] != context)
        pp_tap_add(PP_OWNER_HARNESS, PP_RESOURCE_CONTEXT, context, 0,
                   (pp_driver_facts){.context = context, .device = device});
    primaries[device] = context;
    pthread_mutex_unlock(&mutex);
}

/* A real context takes up to a second to make, and a case may open and close a pool thousands of
 * times. So once the backend's own release has ended it, the tap keeps its next life going, as the
 * CUDA runtime would from the start. What the backend leaves in it still counts as leaked. */
static void spare_rebuilding(int device) {
    CUcontext primary;
    if (ended[device] && !atomic_exchange(&kept[device], true))
        REAL(cuDevicePrimaryCtxRetain, &primary, device);
}

static void retained(const pp_tap_call *call) {
    int device = (int)call->arguments[1];
    if (is_device(device)) {
        note_primary(device, result_of(call));
        pp_tap_retain(call->caller, device);
        spare_rebuilding(device);
    }
}

static void released(const pp_tap_call *call) {
    int device = (int)call->arguments[0], active = 1;
    unsigned flags;
    if (!is_device(device))
        return;
    pp_tap_release(call->caller, device);
    REAL(cuDevicePrimaryCtxGetState, device, &flags, &active);
    if (active)
        return;
    pp_tap_remove_children(primary_of(device), pp_tap_is_blameless(call));
    if (!pp_tap_is_blameless(call))
        ended[device] = true;
}

static void resetting(const pp_tap_call *call) {
    pp_tap_remove_children(primary_of((int)call->arguments[0]), true);
}

/* The new context is current, which spares the tap its many signatures. */
static void context_created(const pp_tap_call *call) {
    pp_driver_facts facts = {.context = result_of(call)};
    REAL(cuCtxGetDevice, &facts.device);
    pp_tap_add(call->caller, PP_RESOURCE_CONTEXT, facts.context, 0, facts);
}

static void green_context_created(const pp_tap_call *call) {
    pp_driver_facts facts = {
        .context = result_of(call), .device = (int)call->arguments[2], .green = true};
    pp_tap_add(call->caller, PP_RESOURCE_CONTEXT, facts.context, primary_of(facts.device), facts);
}

static void green_context_converted(const pp_tap_call *call) {
    pp_driver_facts facts;
    if (!pp_tap_inspect(PP_RESOURCE_CONTEXT, result_of(call), &facts) &&
        pp_tap_inspect(PP_RESOURCE_CONTEXT, call->arguments[1], &facts))
        pp_tap_add(PP_OWNER_HARNESS, PP_RESOURCE_CONTEXT, result_of(call), call->arguments[1],
                   facts);
}

static void add_stream(const pp_tap_call *call, uintptr_t context) {
    pp_driver_facts facts;
    context = inherit(context, &facts);
    unsigned flags = 0;
    REAL(cuStreamGetFlags, (CUstream)result_of(call), &flags);
    REAL(cuStreamGetPriority, (CUstream)result_of(call), &facts.priority);
    facts.non_blocking = flags & CU_STREAM_NON_BLOCKING;
    facts.in_order = true;
    pp_tap_add(call->caller, PP_RESOURCE_STREAM, result_of(call), context, facts);
}

static void stream_created(const pp_tap_call *call) {
    add_stream(call, 0);
}

static void green_stream_created(const pp_tap_call *call) {
    add_stream(call, call->arguments[1]);
}

static void event_created(const pp_tap_call *call) {
    pp_driver_facts facts;
    uintptr_t context = inherit(0, &facts);
    facts.host_visible = true;
    facts.profiling = !(call->arguments[1] & CU_EVENT_DISABLE_TIMING);
    pp_tap_add(call->caller, PP_RESOURCE_EVENT, result_of(call), context, facts);
}

/* Memory and modules outlast a green context: they are its primary's. */
static void add_object(const pp_tap_call *call, uintptr_t handle) {
    pp_driver_facts facts;
    uintptr_t context = inherit(0, &facts);
    pp_tap_add(call->caller, PP_RESOURCE_DEVICE_OBJECT, handle,
               facts.green ? primary_of(facts.device) : context, facts);
}

static void allocated(const pp_tap_call *call) {
    if (result_of(call))
        add_object(call, result_of(call));
}

/* What no context holds: stream-ordered and virtual memory, memory pools, libraries and graphs. */
static void add_free_object(const pp_tap_call *call, uintptr_t handle) {
    if (handle)
        pp_tap_add(call->caller, PP_RESOURCE_DEVICE_OBJECT, handle, 0,
                   (pp_driver_facts){.device = -1});
}

static void free_object_created(const pp_tap_call *call) {
    add_free_object(call, result_of(call));
}

static void capture_ended(const pp_tap_call *call) {
    if (call->arguments[1])
        add_free_object(call, *(uintptr_t *)call->arguments[1]);
}

static void link_created(const pp_tap_call *call) {
    add_object(call, *(uintptr_t *)call->arguments[3]);
}

static void registered(const pp_tap_call *call) {
    add_object(call, call->arguments[0]);
}

static void destroying_context(const pp_tap_call *call) {
    pp_driver_facts facts;
    if (pp_tap_inspect(PP_RESOURCE_CONTEXT, call->arguments[0], &facts) &&
        call->arguments[0] != primary_of(facts.device))
        pp_tap_remove(PP_RESOURCE_CONTEXT, call->arguments[0], pp_tap_is_blameless(call));
}

/* The pointer that the driver hands out would lead past the tap. */
static void looked_up(const pp_tap_call *call) {
    void **function = (void **)call->arguments[1];
    if (*function)
        *function = pp_tap_wrap((const char *)call->arguments[0], *function);
}

static const pp_tap_observer observers[] = {
    {"cuGetProcAddress", .after = looked_up},
    {"cuDevicePrimaryCtxRetain", .after = retained},
    {"cuDevicePrimaryCtxRelease", .after = released},
    {"cuDevicePrimaryCtxReset", .before = resetting},
    {"cuCtxCreate", .after = context_created},
    {"cuCtxDestroy", .before = destroying_context},
    {"cuGreenCtxCreate", .after = green_context_created},
    {"cuCtxFromGreenCtx", .after = green_context_converted},
    {"cuGreenCtxDestroy", .before = destroying_context},
    {"cuStreamCreate", .after = stream_created},
    {"cuStreamCreateWithPriority", .after = stream_created},
    {"cuGreenCtxStreamCreate", .after = green_stream_created},
    {"cuStreamDestroy", .before = pp_tap_destroying_stream},
    {"cuEventCreate", .after = event_created},
    {"cuEventDestroy", .before = pp_tap_destroying_event},
    {"cuMemAlloc", .after = allocated},
    {"cuMemAllocManaged", .after = allocated},
    {"cuMemAllocPitch", .after = allocated},
    {"cuArrayCreate", .after = allocated},
    {"cuArray3DCreate", .after = allocated},
    {"cuMipmappedArrayCreate", .after = allocated},
    {"cuMemAllocHost", .after = allocated},
    {"cuMemHostAlloc", .after = allocated},
    {"cuMemHostRegister", .after = registered},
    {"cuModuleLoad", .after = allocated},
    {"cuModuleLoadFatBinary", .after = allocated},
    {"cuModuleLoadData", .after = allocated},
    {"cuModuleLoadDataEx", .after = allocated},
    {"cuLinkCreate", .after = link_created},
    {"cuMemAllocAsync", .after = free_object_created},
    {"cuMemAllocFromPoolAsync", .after = free_object_created},
    {"cuMemPoolCreate", .after = free_object_created},
    {"cuMemCreate", .after = free_object_created},
    {"cuMemAddressReserve", .after = free_object_created},
    {"cuLibraryLoadData", .after = free_object_created},
    {"cuLibraryLoadFromFile", .after = free_object_created},
    {"cuGraphCreate", .after = free_object_created},
    {"cuGraphClone", .after = free_object_created},
    {"cuGraphInstantiate", .after = free_object_created},
    {"cuGraphInstantiateWithFlags", .after = free_object_created},
    {"cuGraphInstantiateWithParams", .after = free_object_created},
    {"cuStreamEndCapture", .after = capture_ended},
    {"cuArrayDestroy", .before = pp_tap_destroying_object},
    {"cuMipmappedArrayDestroy", .before = pp_tap_destroying_object},
    {"cuLinkDestroy", .before = pp_tap_destroying_object},
    {"cuMemPoolDestroy", .before = pp_tap_destroying_object},
    {"cuMemRelease", .before = pp_tap_destroying_object},
    {"cuMemAddressFree", .before = pp_tap_destroying_object},
    {"cuLibraryUnload", .before = pp_tap_destroying_object},
    {"cuGraphDestroy", .before = pp_tap_destroying_object},
    {"cuGraphExecDestroy", .before = pp_tap_destroying_object},
    {"cuMemFree", .before = pp_tap_destroying_object},
    {"cuMemFreeAsync", .before = pp_tap_destroying_object},
    {"cuMemFreeHost", .before = pp_tap_destroying_object},
    {"cuMemHostUnregister", .before = pp_tap_destroying_object},
    {"cuModuleUnload", .before = pp_tap_destroying_object},
    {NULL, NULL, NULL},
};

PP_TAP_API(observers, find, CUDA_ERROR_OUT_OF_MEMORY, CUDA_ERROR_NOT_SUPPORTED)
