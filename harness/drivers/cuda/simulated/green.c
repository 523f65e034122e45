/* Green contexts. A descriptor is only a tagged count of multiprocessors. */
#include "drivers/cuda/simulated/face.h"

#if PP_CUDA_HAS_GREEN_CONTEXTS

#include <string.h>

enum {
    PARTITION = 8,
    DESCRIPTOR_TAG = 0x5d0000
};

typedef struct green_context {
    pp_sim_object object;
    pp_cuda_context *context;
    unsigned multiprocessors;
} green_context;

static CUresult describe(CUdevResource *resource, CUdevResourceType type, unsigned count) {
    PP_CUDA_REQUIRE(resource);
    if (type != CU_DEV_RESOURCE_TYPE_SM)
        return CUDA_ERROR_INVALID_RESOURCE_TYPE;
    memset(resource, 0, sizeof *resource);
    resource->type = count > 0 ? type : CU_DEV_RESOURCE_TYPE_INVALID;
    resource->sm.smCount = count;
#if CUDA_VERSION >= 13000
    resource->sm.minSmPartitionSize = resource->sm.smCoscheduledAlignment = PARTITION;
#endif
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetDevResource(CUdevice device, CUdevResource *resource, CUdevResourceType type) {
    PP_CUDA_CALL();
    PP_CUDA_TRY(pp_cuda_check_device(device));
    return describe(resource, type, PP_CUDA_MULTIPROCESSORS);
}

CUresult cuCtxGetDevResource(CUcontext handle, CUdevResource *resource, CUdevResourceType type) {
    PP_CUDA_CALL();
    pp_cuda_context *context;
    PP_CUDA_TRY(pp_cuda_context_get(handle, &context));
    const green_context *green = (green_context *)context->green;
    return describe(resource, type, green ? green->multiprocessors : PP_CUDA_MULTIPROCESSORS);
}

CUresult cuGreenCtxGetDevResource(CUgreenCtx handle, CUdevResource *resource,
                                  CUdevResourceType type) {
    PP_CUDA_CALL();
    const green_context *green = pp_sim_get(PP_SIM_GREEN_CONTEXT, handle);
    return describe(resource, type, green->multiprocessors);
}

CUresult cuDevSmResourceSplitByCount(CUdevResource *parts, unsigned *count,
                                     const CUdevResource *whole, CUdevResource *remainder,
                                     unsigned flags, unsigned least) {
    PP_CUDA_CALL();
    (void)flags;
    PP_CUDA_REQUIRE(count && whole);
    if (whole->type != CU_DEV_RESOURCE_TYPE_SM)
        return CUDA_ERROR_INVALID_RESOURCE_TYPE;
    unsigned total = whole->sm.smCount;
    if (least > total)
        return CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION;
    unsigned each =
        least <= PARTITION ? PARTITION : (least + PARTITION - 1) / PARTITION * PARTITION;
    if (!parts || *count > total / each)
        *count = total / each;
    for (unsigned index = 0; parts && index < *count; index++)
        describe(&parts[index], CU_DEV_RESOURCE_TYPE_SM, each);
    if (remainder)
        describe(remainder, CU_DEV_RESOURCE_TYPE_SM, total - *count * each);
    return CUDA_SUCCESS;
}

CUresult cuDevResourceGenerateDesc(CUdevResourceDesc *descriptor, CUdevResource *resources,
                                   unsigned count) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(descriptor && resources && count > 0);
    uintptr_t total = 0;
    for (unsigned index = 0; index < count; index++) {
        if (resources[index].type != CU_DEV_RESOURCE_TYPE_SM)
            return CUDA_ERROR_INVALID_RESOURCE_TYPE;
        total += resources[index].sm.smCount;
    }
    if (total > PP_CUDA_MULTIPROCESSORS)
        return CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION;
    *descriptor = (CUdevResourceDesc)(DESCRIPTOR_TAG + total);
    return CUDA_SUCCESS;
}

CUresult cuGreenCtxCreate(CUgreenCtx *handle, CUdevResourceDesc descriptor, CUdevice device,
                          unsigned flags) {
    PP_CUDA_CALL();
    uintptr_t multiprocessors = (uintptr_t)descriptor - DESCRIPTOR_TAG;
    PP_CUDA_REQUIRE(handle && multiprocessors <= PP_CUDA_MULTIPROCESSORS &&
                    flags == CU_GREEN_CTX_DEFAULT_STREAM);
    PP_CUDA_TRY(pp_cuda_check_device(device));
    pp_cuda_context *primary = pp_cuda_primary_retain(device);
    green_context *green = pp_sim_create(PP_SIM_GREEN_CONTEXT, sizeof *green, &primary->object);
    if (!green) {
        pp_cuda_primary_release(primary);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    green->multiprocessors = (unsigned)multiprocessors;
    green->object.facts.context = green->object.handle;
    green->object.facts.green = true;
    green->context = pp_sim_create_implicit(PP_SIM_CONTEXT, sizeof *green->context, &green->object);
    green->context->active = true;
    green->context->green = &green->object;
    *handle = (CUgreenCtx)green->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuGreenCtxDestroy(CUgreenCtx handle) {
    PP_CUDA_CALL();
    green_context *green = pp_sim_get(PP_SIM_GREEN_CONTEXT, handle);
    pp_cuda_context *primary = pp_cuda_family(green->context);
    if (!pp_sim_current.failing)
        pp_sim_kill_children(&green->object, PP_SIM_DIED_WITH_GREEN_CONTEXT);
    PP_CUDA_TRY(pp_cuda_result(pp_sim_destroy(&green->object)));
    pp_cuda_primary_release(primary);
    return CUDA_SUCCESS;
}

CUresult cuCtxFromGreenCtx(CUcontext *context, CUgreenCtx handle) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(context && handle);
    const green_context *green = pp_sim_get(PP_SIM_GREEN_CONTEXT, handle);
    *context = (CUcontext)green->context->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuGreenCtxGetId(CUgreenCtx handle, unsigned long long *id) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(id);
    const pp_sim_object *green;
    if (handle) {
        green = pp_sim_get(PP_SIM_GREEN_CONTEXT, handle);
    } else {
        pp_cuda_context *context;
        PP_CUDA_TRY(pp_cuda_context_get(NULL, &context));
        green = context->green;
    }
    if (!green)
        return CUDA_ERROR_INVALID_CONTEXT;
    *id = green->facts.id;
    return CUDA_SUCCESS;
}

CUresult cuGreenCtxStreamCreate(CUstream *stream, CUgreenCtx handle, unsigned flags, int priority) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(handle && flags == CU_STREAM_NON_BLOCKING);
    const green_context *green = pp_sim_get(PP_SIM_GREEN_CONTEXT, handle);
    return pp_cuda_stream_create(stream, green->context, flags, priority);
}

CUresult cuStreamGetGreenCtx(CUstream handle, CUgreenCtx *green) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(green);
    pp_sim_stream *stream;
    PP_CUDA_TRY(pp_cuda_stream_get(handle, &stream));
    *green = stream->object.facts.green ? (CUgreenCtx)stream->object.facts.context : NULL;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx_v2(CUstream handle, CUcontext *context, CUgreenCtx *green) {
    PP_CUDA_CALL();
    pp_sim_stream *stream;
    PP_CUDA_TRY(pp_cuda_stream_get(handle, &stream));
    pp_cuda_context *own = (pp_cuda_context *)stream->object.parent;
    if (context)
        *context = (CUcontext)pp_cuda_family(own)->object.handle;
    if (green)
        *green = own->green ? (CUgreenCtx)own->green->handle : NULL;
    return CUDA_SUCCESS;
}

#endif
