#include "drivers/cuda/simulated/face.h"

enum {
    STACK_DEPTH = 64
};

/* Holds handles, since a context may be destroyed while it is current elsewhere. */
static _Thread_local struct {
    CUcontext handles[STACK_DEPTH];
    int depth;
} stack;

static pp_cuda_context *primaries[PP_SIMULATOR_MOST_DEVICES];

static CUcontext current(void) {
    return stack.depth > 0 ? stack.handles[stack.depth - 1] : NULL;
}

CUresult pp_cuda_context_get(CUcontext handle, pp_cuda_context **context) {
    if (!handle && !current())
        return CUDA_ERROR_INVALID_CONTEXT;
    *context = handle ? pp_sim_get(PP_SIM_CONTEXT, handle) : pp_sim_find(PP_SIM_CONTEXT, current());
    /* Only the thread's current context is promised an error. */
    if (handle && handle != current() && !(*context)->active)
        pp_sim_violation("the primary context has been reset or released, and not retained since");
    return *context && (*context)->active ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

pp_cuda_context *pp_cuda_family(pp_cuda_context *context) {
    return context->green ? (pp_cuda_context *)context->green->parent : context;
}

static void place(pp_cuda_context *context, CUdevice device) {
    context->limits[CU_LIMIT_STACK_SIZE] = 1 << 10;
    context->limits[CU_LIMIT_PRINTF_FIFO_SIZE] = 1 << 20;
    context->limits[CU_LIMIT_MALLOC_HEAP_SIZE] = 8 << 20;
    context->limits[CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT] = 2048;
    context->limits[CU_LIMIT_MAX_L2_FETCH_GRANULARITY] = 64;
    context->object.facts.context = context->object.handle;
    context->object.facts.device = device;
}

static pp_cuda_context *primary_of(CUdevice device) {
    if (!primaries[device]) {
        primaries[device] = pp_sim_create_implicit(PP_SIM_CONTEXT, sizeof(pp_cuda_context), NULL);
        place(primaries[device], device);
    }
    return primaries[device];
}

/* The handle keeps its value, and only the id tells one incarnation from the next. */
static void deactivate(pp_cuda_context *primary, pp_sim_death death) {
    pp_sim_object *child;
    TAILQ_FOREACH(child, &primary->object.children, siblings) {
        primary->users -= child->kind == PP_SIM_GREEN_CONTEXT && primary->users > 0;
    }
    pp_sim_kill_children(&primary->object, death);
    primary->legacy_stream = NULL;
    primary->active = false;
    pp_sim_forget();
    primary->object.facts.id = pp_sim_new_id();
}

pp_cuda_context *pp_cuda_primary_retain(CUdevice device) {
    pp_cuda_context *primary = primary_of(device);
    primary->users++;
    primary->active = true;
    return primary;
}

void pp_cuda_primary_release(pp_cuda_context *primary) {
    if (primary->users > 0 && --primary->users == 0)
        deactivate(primary, PP_SIM_DIED_WITH_PARENT);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *handle, CUdevice device) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(handle);
    PP_CUDA_TRY(pp_cuda_check_device(device));
    *handle = (CUcontext)pp_cuda_primary_retain(device)->object.handle;
    pp_sim_charge_reference(device);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
    PP_CUDA_CALL();
    PP_CUDA_TRY(pp_cuda_check_device(device));
    if (primary_of(device)->users == 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    pp_sim_credit_reference(device);
    if (pp_sim_current.failing)
        return CUDA_ERROR_OUT_OF_MEMORY;
    pp_cuda_primary_release(primary_of(device));
    return CUDA_SUCCESS;
}
PP_CUDA_ALIAS(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease_v2);

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) {
    PP_CUDA_CALL();
    PP_CUDA_TRY(pp_cuda_check_device(device));
    deactivate(primary_of(device), PP_SIM_DIED_IN_RESET);
    return CUDA_SUCCESS;
}
PP_CUDA_ALIAS(cuDevicePrimaryCtxReset, cuDevicePrimaryCtxReset_v2);

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active) {
    static _Thread_local pp_sim_memo flags_while_active;
    const void *key = (void *)(uintptr_t)device;
    if (flags && active && pp_sim_recall(&flags_while_active, key)) {
        *flags = (unsigned)flags_while_active.value;
        *active = true;
        return CUDA_SUCCESS;
    }
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(flags && active);
    PP_CUDA_TRY(pp_cuda_check_device(device));
    *flags = primary_of(device)->flags;
    *active = primary_of(device)->active;
    if (*active)
        pp_sim_remember(&flags_while_active, key, *flags);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxSetFlags_v2(CUdevice device, unsigned flags) {
    PP_CUDA_CALL();
    PP_CUDA_TRY(pp_cuda_check_device(device));
    primary_of(device)->flags = flags;
    pp_sim_forget();
    return CUDA_SUCCESS;
}
PP_CUDA_ALIAS(cuDevicePrimaryCtxSetFlags, cuDevicePrimaryCtxSetFlags_v2);

CUresult cuCtxCreate_v2(CUcontext *handle, unsigned flags, CUdevice device) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(handle);
    PP_CUDA_TRY(pp_cuda_check_device(device));
    pp_cuda_context *context =
        stack.depth < STACK_DEPTH ? pp_sim_create(PP_SIM_CONTEXT, sizeof *context, NULL) : NULL;
    if (!context)
        return CUDA_ERROR_OUT_OF_MEMORY;
    place(context, device);
    context->active = true;
    context->flags = flags;
    *handle = stack.handles[stack.depth++] = (CUcontext)context->object.handle;
    return CUDA_SUCCESS;
}

/* The later versions' parameters say which multiprocessors to use, and the model has none. */
CUresult cuCtxCreate_v3(CUcontext *handle, CUexecAffinityParam *affinities, int count,
                        unsigned flags, CUdevice device) {
    (void)affinities, (void)count;
    return cuCtxCreate_v2(handle, flags, device);
}

#if CUDA_VERSION >= 12050
CUresult cuCtxCreate_v4(CUcontext *handle, CUctxCreateParams *parameters, unsigned flags,
                        CUdevice device) {
    (void)parameters;
    return cuCtxCreate_v2(handle, flags, device);
}
#endif

CUresult cuCtxDestroy_v2(CUcontext handle) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(handle);
    pp_cuda_context *context = pp_sim_get(PP_SIM_CONTEXT, handle);
    if (context->object.implicit)
        return CUDA_ERROR_INVALID_CONTEXT;
    PP_CUDA_TRY(pp_cuda_result(pp_sim_destroy(&context->object)));
    stack.depth -= current() == handle;
    return CUDA_SUCCESS;
}
PP_CUDA_ALIAS(cuCtxDestroy, cuCtxDestroy_v2);

CUresult cuCtxPushCurrent_v2(CUcontext handle) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(handle);
    pp_sim_get(PP_SIM_CONTEXT, handle);
    if (stack.depth == STACK_DEPTH)
        return CUDA_ERROR_OUT_OF_MEMORY;
    stack.handles[stack.depth++] = handle;
    return CUDA_SUCCESS;
}
PP_CUDA_ALIAS(cuCtxPushCurrent, cuCtxPushCurrent_v2);

CUresult cuCtxPopCurrent_v2(CUcontext *handle) {
    PP_CUDA_CALL();
    if (stack.depth == 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (handle)
        *handle = current();
    stack.depth--;
    return CUDA_SUCCESS;
}
PP_CUDA_ALIAS(cuCtxPopCurrent, cuCtxPopCurrent_v2);

CUresult cuCtxSetCurrent(CUcontext handle) {
    PP_CUDA_CALL();
    stack.depth -= stack.depth > 0;
    if (handle) {
        pp_sim_get(PP_SIM_CONTEXT, handle);
        stack.handles[stack.depth++] = handle;
    }
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *handle) {
    static _Thread_local pp_sim_memo is_running;
    if (handle && pp_sim_recall(&is_running, NULL)) {
        *handle = current();
        return CUDA_SUCCESS;
    }
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(handle);
    *handle = current();
    pp_sim_remember(&is_running, NULL, true);
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice_v2(CUdevice *device, CUcontext handle) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(device);
    pp_cuda_context *context;
    CUresult result = pp_cuda_context_get(handle, &context);
    /* An inactive primary context still belongs to its device. */
    if (result == CUDA_ERROR_INVALID_CONTEXT || !context)
        return result;
    *device = context->object.facts.device;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device) {
    return cuCtxGetDevice_v2(device, NULL);
}

CUresult cuCtxGetId(CUcontext handle, unsigned long long *id) {
    static _Thread_local pp_sim_memo memo;
    if (id && pp_sim_recall(&memo, handle ? handle : current())) {
        *id = memo.value;
        return CUDA_SUCCESS;
    }
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(id);
    pp_cuda_context *context;
    PP_CUDA_TRY(pp_cuda_context_get(handle, &context));
    *id = context->object.facts.id;
    pp_sim_remember(&memo, (void *)context->object.handle, *id);
    return CUDA_SUCCESS;
}

CUresult cuCtxGetFlags(unsigned *flags) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(flags);
    pp_cuda_context *context;
    PP_CUDA_TRY(pp_cuda_context_get(NULL, &context));
    *flags = context->flags;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetApiVersion(CUcontext handle, unsigned *version) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(version);
    pp_cuda_context *context;
    PP_CUDA_TRY(pp_cuda_context_get(handle, &context));
    *version = 3020;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetStreamPriorityRange(int *lowest, int *highest) {
    PP_CUDA_CALL();
    pp_cuda_context *context;
    PP_CUDA_TRY(pp_cuda_context_get(NULL, &context));
    if (lowest)
        *lowest = 0;
    if (highest)
        *highest = pp_cuda_highest_priority();
    return CUDA_SUCCESS;
}

/* Defines a call that reads or writes a setting of the current context. */
#define SETTING(name, parameters, is_valid, action)                                                \
    CUresult name parameters {                                                                     \
        PP_CUDA_CALL();                                                                            \
        PP_CUDA_REQUIRE(is_valid);                                                                 \
        pp_cuda_context *context;                                                                  \
        PP_CUDA_TRY(pp_cuda_context_get(NULL, &context));                                          \
        (action);                                                                                  \
        return CUDA_SUCCESS;                                                                       \
    }

SETTING(cuCtxGetLimit, (size_t * value, CUlimit limit), value &&limit < CU_LIMIT_MAX,
        *value = context->limits[limit])
SETTING(cuCtxSetLimit, (CUlimit limit, size_t value), limit < CU_LIMIT_MAX,
        context->limits[limit] = value)
SETTING(cuCtxGetCacheConfig, (CUfunc_cache * value), value, *value = context->cache_preference)
SETTING(cuCtxSetCacheConfig, (CUfunc_cache value), value <= CU_FUNC_CACHE_PREFER_EQUAL,
        context->cache_preference = value)

static bool has_command(const pp_sim_stream *stream, const pp_sim_object *used, uint64_t last) {
    const pp_sim_command *command;
    TAILQ_FOREACH(command, &stream->pending, in_stream) {
        if (!used || command->request.uses[0] == used || command->request.uses[1] == used)
            return command->sequence <= last;
    }
    return false;
}

static pp_sim_stream *find_busy_stream(pp_sim_object *parent, const pp_sim_object *used,
                                       uint64_t last) {
    pp_sim_object *child;
    TAILQ_FOREACH(child, &parent->children, siblings) {
        pp_sim_stream *stream = child->kind == PP_SIM_STREAM ? (pp_sim_stream *)child
                                                             : find_busy_stream(child, used, last);
        if (stream && !stream->object.lost && has_command(stream, used, last))
            return stream;
    }
    return NULL;
}

CUresult pp_cuda_context_await(pp_cuda_context *context, const pp_sim_object *used) {
    void *handle = (void *)context->object.handle;
    uint64_t last = pp_sim_sequence();
    pp_sim_stream *stream;
    while ((context = pp_sim_find(PP_SIM_CONTEXT, handle)) &&
           (stream = find_busy_stream(&context->object, used, last)))
        if (pp_sim_await_stream(stream, PP_SIM_FOREVER) == PP_SIM_SHUT_DOWN)
            return CUDA_ERROR_DEINITIALIZED;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize_v2(CUcontext handle) {
    PP_CUDA_CALL();
    pp_cuda_context *context;
    PP_CUDA_TRY(pp_cuda_context_get(handle, &context));
    PP_CUDA_TRY(pp_cuda_require_none_captured(context));
    PP_CUDA_TRY(pp_cuda_context_await(context, NULL));
    return pp_sim_current.failing ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) {
    return cuCtxSynchronize_v2(NULL);
}
