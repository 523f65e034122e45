/* A stream pool of one stream, which reaches the driver by the option `route` and has the option
 * `fault`: leak, or twice for a second destroy. On CUDA its destroy waits for a host function. */
#include <dlfcn.h>
#include <level_zero/ze_api.h>
#include <poolproof/backend.h>
#include <string.h>

static const char *route, *fault;

static bool is(const char *option, const char *value) {
    return option && strcmp(option, value) == 0;
}

static int destroy_count(void) {
    return is(fault, "leak") ? 0 : is(fault, "twice") ? 2 : 1;
}

static pp_backend_status status_of(int result) {
    return result == 0 ? PP_BACKEND_OK : PP_BACKEND_DRIVER;
}

#ifdef PP_HAVE_CUDA
#include <cuda.h>
#include <semaphore.h>

#define TEXT(name) #name

static void *reach(void *linked, const char *symbol, const char *name) {
    void *function = linked;
    if (is(route, "dlsym"))
        function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), symbol);
    else if (is(route, "lookup"))
        cuGetProcAddress(name, &function, CUDA_VERSION, 0, NULL);
    return function;
}

#define CALL(name, ...) ((__typeof__(name) *)reach((void *)(name), TEXT(name), #name))(__VA_ARGS__)

static pp_backend_status create(const pp_backend_stream_options *options, void **stream) {
    (void)options;
    CUcontext primary;
    CUresult result = CALL(cuInit, 0);
    if (result == CUDA_SUCCESS)
        result = CALL(cuDevicePrimaryCtxRetain, &primary, 0);
    if (result != CUDA_SUCCESS)
        return status_of(result);
    CALL(cuCtxPushCurrent, primary);
    result = CALL(cuStreamCreate, (CUstream *)stream, 0);
    CALL(cuCtxPopCurrent, &primary);
    if (result != CUDA_SUCCESS)
        CALL(cuDevicePrimaryCtxRelease, 0);
    return status_of(result);
}

static void post(void *semaphore) {
    sem_post(semaphore);
}

static pp_backend_status destroy(void *stream) {
    static sem_t drained;
    sem_init(&drained, 0, 0);
    if (CALL(cuLaunchHostFunc, stream, post, &drained) != CUDA_SUCCESS)
        return PP_BACKEND_DRIVER;
    sem_wait(&drained);
    for (int round = 0; round < destroy_count(); round++)
        CALL(cuStreamDestroy, stream);
    return status_of(CALL(cuDevicePrimaryCtxRelease, 0));
}

#else

static pp_backend_status create(const pp_backend_stream_options *options, void **stream) {
    (void)options;
    static ze_context_handle_t context;
    ze_driver_handle_t driver;
    ze_device_handle_t device;
    ze_context_desc_t plain = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    ze_command_queue_desc_t queue = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
    return status_of(
        zeInit(0) || zeDriverGet(&(uint32_t){1}, &driver) ||
        zeDeviceGet(driver, &(uint32_t){1}, &device) ||
        (!context && zeContextCreate(driver, &plain, &context)) ||
        zeCommandListCreateImmediate(context, device, &queue, (ze_command_list_handle_t *)stream));
}

static pp_backend_status destroy(void *stream) {
    for (int round = 0; round < destroy_count(); round++)
        zeCommandListDestroy(stream);
    return PP_BACKEND_OK;
}

#endif

static pp_backend_status pick(void *registry, const pp_backend_stream_request *request,
                              void **stream) {
    (void)request;
    *stream = registry;
    return PP_BACKEND_OK;
}

pp_backend_status pp_backend_open(const pp_backend_host *host, const pp_backend **backend) {
    static const char *const capabilities[] = {"stream_pool.cuda", "stream_pool.level_zero", NULL};
    static const pp_backend_bound bounds[] = {
        {"stream_pool.compute_streams", 1}, {"stream_pool.transfer_streams", 1}, {NULL, 0}};
    static const pp_backend_stream_pool pool = {.component = {sizeof pool, capabilities, bounds},
                                                .create = create,
                                                .destroy = destroy,
                                                .pick = pick};
    static const pp_backend description = {.size = sizeof description,
                                           .version = PP_BACKEND_VERSION,
                                           .name = "routes",
                                           .stream_pool = &pool};
    route = host->option("route");
    fault = host->option("fault");
    *backend = &description;
    return PP_BACKEND_OK;
}
