/* Allocations that belong to a context, and what can be asked about any. */
#include "drivers/cuda/simulated/face.h"

enum {
    PITCH_ALIGNMENT = 512
};

static CUresult allocate(void **address, size_t size, pp_cuda_memory_type type) {
    PP_CUDA_REQUIRE(address && size > 0);
    pp_cuda_context *context;
    PP_CUDA_TRY(pp_cuda_context_get(NULL, &context));
    PP_CUDA_TRY(pp_cuda_unsafe_call());
    pp_sim_memory *memory = pp_sim_memory_create(&pp_cuda_family(context)->object, size, 0);
    if (!memory)
        return CUDA_ERROR_OUT_OF_MEMORY;
    memory->type = (int)type;
    if (type != PP_CUDA_DEVICE_MEMORY)
        pp_cuda_note_shared_memory();
    *address = memory->start;
    return CUDA_SUCCESS;
}

static CUresult allocate_for_device(CUdeviceptr *address, size_t size, pp_cuda_memory_type type) {
    PP_CUDA_REQUIRE(address);
    void *start;
    PP_CUDA_TRY(allocate(&start, size, type));
    *address = (uintptr_t)start;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size) {
    PP_CUDA_CALL();
    return allocate_for_device(address, size, PP_CUDA_DEVICE_MEMORY);
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned flags) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST);
    return allocate_for_device(address, size, PP_CUDA_MANAGED_MEMORY);
}

CUresult cuMemAllocPitch_v2(CUdeviceptr *address, size_t *pitch, size_t width, size_t height,
                            unsigned element) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(pitch && (element == 4 || element == 8 || element == 16));
    if (width > PP_CUDA_TOTAL_MEMORY || height > PP_CUDA_TOTAL_MEMORY / PITCH_ALIGNMENT)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *pitch = (width + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT;
    return allocate_for_device(address, *pitch * height, PP_CUDA_DEVICE_MEMORY);
}

CUresult cuMemAllocHost_v2(void **address, size_t size) {
    PP_CUDA_CALL();
    return allocate(address, size, PP_CUDA_HOST_MEMORY);
}

CUresult cuMemHostAlloc(void **address, size_t size, unsigned flags) {
    PP_CUDA_CALL();
    (void)flags;
    return allocate(address, size, PP_CUDA_HOST_MEMORY);
}

CUresult cuMemHostRegister_v2(void *address, size_t size, unsigned flags) {
    PP_CUDA_CALL();
    (void)flags;
    PP_CUDA_REQUIRE(address && size > 0 && size <= UINTPTR_MAX - (uintptr_t)address);
    pp_cuda_context *context;
    PP_CUDA_TRY(pp_cuda_context_get(NULL, &context));
    PP_CUDA_TRY(pp_cuda_unsafe_call());
    if (pp_sim_memory_overlaps(address, size))
        return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    pp_sim_memory *memory = pp_sim_memory_adopt(&pp_cuda_family(context)->object, address, size);
    if (!memory)
        return CUDA_ERROR_OUT_OF_MEMORY;
    memory->type = PP_CUDA_HOST_MEMORY;
    pp_cuda_note_shared_memory();
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *device_address, void *address, unsigned flags) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(device_address && flags == 0 && pp_sim_memory_find(address));
    *device_address = (uintptr_t)address;
    return CUDA_SUCCESS;
}

typedef enum freeing {
    AS_DEVICE_MEMORY,
    AS_HOST_MEMORY,
    BY_UNREGISTERING
} freeing;

static freeing freeing_of(const pp_sim_memory *memory) {
    if (!memory->block)
        return BY_UNREGISTERING;
    return memory->type == PP_CUDA_HOST_MEMORY ? AS_HOST_MEMORY : AS_DEVICE_MEMORY;
}

/* A real free may wait for the whole device. This waits only for the commands that it must. */
static CUresult release(void *address, freeing way) {
    if (!address)
        return CUDA_SUCCESS;
    pp_sim_memory *memory = pp_sim_memory_get(address);
    PP_CUDA_TRY(pp_cuda_unsafe_call());
    if (!memory->object.parent)
        return pp_cuda_free_unordered(memory);
    PP_CUDA_REQUIRE(way == freeing_of(memory));
    if (memory->object.uses > 0)
        PP_CUDA_TRY(
            pp_cuda_context_await((pp_cuda_context *)memory->object.parent, &memory->object));
    return pp_cuda_result(pp_sim_destroy(&pp_sim_memory_get(address)->object));
}

CUresult cuMemFree_v2(CUdeviceptr address) {
    PP_CUDA_CALL();
    return release((void *)address, AS_DEVICE_MEMORY);
}

CUresult cuMemFreeHost(void *address) {
    PP_CUDA_CALL();
    return release(address, AS_HOST_MEMORY);
}

CUresult cuMemHostUnregister(void *address) {
    PP_CUDA_CALL();
    const pp_sim_memory *memory = pp_sim_memory_find(address);
    if (!memory || memory->block || memory->start != address)
        return CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
    return release(address, BY_UNREGISTERING);
}

typedef struct tally {
    int device;
    size_t free;
} tally;

static void subtract(pp_sim_object *object, void *context) {
    tally *sum = context;
    const pp_sim_memory *memory = (pp_sim_memory *)object;
    if (object->kind == PP_SIM_MEMORY && object->facts.device == sum->device &&
        memory->type == PP_CUDA_DEVICE_MEMORY && !memory->vacant)
        sum->free -= memory->size < sum->free ? memory->size : sum->free;
}

CUresult cuMemGetInfo_v2(size_t *free, size_t *total) {
    PP_CUDA_CALL();
    pp_cuda_context *context;
    PP_CUDA_TRY(pp_cuda_context_get(NULL, &context));
    tally sum = {context->object.facts.device, PP_CUDA_TOTAL_MEMORY};
    pp_sim_each(subtract, &sum);
    if (free)
        *free = sum.free;
    if (total)
        *total = PP_CUDA_TOTAL_MEMORY;
    return CUDA_SUCCESS;
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr *start, size_t *size, CUdeviceptr address) {
    PP_CUDA_CALL();
    const pp_sim_memory *memory = pp_sim_memory_find((void *)address);
    if (!memory)
        return CUDA_ERROR_NOT_FOUND;
    if (start)
        *start = (uintptr_t)memory->start;
    if (size)
        *size = memory->size;
    return CUDA_SUCCESS;
}

/* `memory` is all zeros for an address that the driver does not know. */
static CUresult read_attribute(void *value, CUpointer_attribute attribute,
                               const pp_sim_memory *memory, CUdeviceptr address) {
    static _Atomic bool said;
    bool known = memory->start;
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        *(CUcontext *)value = (CUcontext)memory->object.facts.context;
        break;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *(unsigned *)value = !known                                ? 0
                             : memory->type == PP_CUDA_HOST_MEMORY ? CU_MEMORYTYPE_HOST
                                                                   : CU_MEMORYTYPE_DEVICE;
        break;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        *(CUdeviceptr *)value = known ? address : 0;
        break;
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        *(void **)value = known && memory->type == PP_CUDA_DEVICE_MEMORY ? NULL : (void *)address;
        break;
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
        *(unsigned long long *)value = memory->object.facts.id;
        break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        *(unsigned *)value = memory->type == PP_CUDA_MANAGED_MEMORY;
        break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        *(int *)value = known ? memory->object.facts.device : CU_DEVICE_INVALID;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        *(void **)value = memory->start;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        *(size_t *)value = memory->size;
        break;
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
        *(CUmemoryPool *)value = (CUmemoryPool)memory->pool;
        break;
    default:
        return pp_cuda_refuse(&said, "this attribute of cuPointerGetAttribute");
    }
    return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr address) {
    PP_CUDA_CALL();
    const pp_sim_memory *memory = pp_sim_memory_find((void *)address);
    PP_CUDA_REQUIRE(value && memory);
    return read_attribute(value, attribute, memory, address);
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values,
                                CUdeviceptr address) {
    static const pp_sim_memory unknown;
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(attributes && values);
    const pp_sim_memory *memory = pp_sim_memory_find((void *)address) ?: &unknown;
    for (unsigned index = 0; index < count; index++)
        PP_CUDA_TRY(read_attribute(values[index], attributes[index], memory, address));
    return CUDA_SUCCESS;
}

/* Managed memory never moves, so a hint has only to be about some. */
static CUresult take_hint(CUdeviceptr address, size_t size) {
    const pp_sim_memory *memory = (pp_sim_memory *)pp_sim_memory_operand((void *)address, size);
    PP_CUDA_REQUIRE(memory && memory->type == PP_CUDA_MANAGED_MEMORY);
    return CUDA_SUCCESS;
}

CUresult cuMemAdvise(CUdeviceptr address, size_t size, CUmem_advise advice, CUdevice device) {
    PP_CUDA_CALL();
    (void)advice, (void)device;
    return take_hint(address, size);
}

CUresult cuMemPrefetchAsync(CUdeviceptr address, size_t size, CUdevice device, CUstream handle) {
    PP_CUDA_CALL();
    (void)device;
    pp_sim_stream *stream;
    PP_CUDA_TRY(pp_cuda_stream_use(handle, &stream));
    return take_hint(address, size);
}

/* A size of 0 stands for the whole allocation. */
CUresult cuStreamAttachMemAsync(CUstream handle, CUdeviceptr address, size_t size, unsigned flags) {
    PP_CUDA_CALL();
    pp_sim_stream *stream;
    PP_CUDA_TRY(pp_cuda_stream_use(handle, &stream));
    PP_CUDA_TRY(pp_cuda_require_uncaptured(stream));
    PP_CUDA_REQUIRE(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST ||
                    (flags == CU_MEM_ATTACH_SINGLE && !pp_cuda_is_legacy(stream)));
    return take_hint(address, size);
}

#if CUDA_VERSION >= 12020
CUresult cuMemAdvise_v2(CUdeviceptr address, size_t size, CUmem_advise advice,
                        CUmemLocation location) {
    return cuMemAdvise(address, size, advice, location.id);
}

CUresult cuMemPrefetchAsync_v2(CUdeviceptr address, size_t size, CUmemLocation location,
                               unsigned flags, CUstream stream) {
    PP_CUDA_REQUIRE(flags == 0);
    return cuMemPrefetchAsync(address, size, location.id, stream);
}
#endif
