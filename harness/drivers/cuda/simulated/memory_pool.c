/* Stream-ordered allocation. A pool keeps nothing back, so it has reserved just what is in use.
 * Pools and their allocations belong to no context, and outlast a reset. */
#include "drivers/cuda/simulated/face.h"

#include <sys/param.h>

typedef struct memory_pool {
    pp_sim_object object;
    pp_cuda_memory_type type;
    uint32_t visitors; /* a bit for each device that has been given access */
    int reuses[CU_MEMPOOL_ATTR_RELEASE_THRESHOLD]; /* by attribute */
    cuuint64_t threshold, used, most_used, most_reserved;
} memory_pool;

static memory_pool *defaults[PP_CUDA_MANAGED_MEMORY + 1][PP_SIMULATOR_MOST_DEVICES];
static CUmemoryPool chosen[PP_SIMULATOR_MOST_DEVICES];

static memory_pool *set_up(memory_pool *pool, pp_cuda_memory_type type, CUdevice device) {
    pool->type = type;
    pool->object.facts.device = device;
    for (int attribute = 0; attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD; attribute++)
        pool->reuses[attribute] = true;
    return pool;
}

static memory_pool *default_pool(pp_cuda_memory_type type, CUdevice device) {
    if (!defaults[type][device])
        defaults[type][device] = set_up(
            pp_sim_create_implicit(PP_SIM_MEMORY_POOL, sizeof(memory_pool), NULL), type, device);
    return defaults[type][device];
}

static memory_pool *current_pool(pp_cuda_memory_type type, CUdevice device) {
    return type == PP_CUDA_DEVICE_MEMORY && chosen[device]
               ? pp_sim_get(PP_SIM_MEMORY_POOL, chosen[device])
               : default_pool(type, device);
}

/* The host's pools count as device 0's. */
static CUresult locate(const CUmemLocation *location, CUmemAllocationType allocation,
                       pp_cuda_memory_type *type, CUdevice *device) {
    PP_CUDA_REQUIRE(location && allocation != CU_MEM_ALLOCATION_TYPE_INVALID);
    bool on_device = location->type == CU_MEM_LOCATION_TYPE_DEVICE;
    *type = allocation != CU_MEM_ALLOCATION_TYPE_PINNED ? PP_CUDA_MANAGED_MEMORY
            : on_device                                 ? PP_CUDA_DEVICE_MEMORY
                                                        : PP_CUDA_HOST_MEMORY;
    *device = on_device ? location->id : 0;
    return pp_cuda_check_device(*device);
}

static CUresult pool_get(CUmemoryPool handle, memory_pool **pool) {
    PP_CUDA_REQUIRE(handle);
    *pool = pp_sim_get(PP_SIM_MEMORY_POOL, handle);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *handle, CUdevice device) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(handle);
    PP_CUDA_TRY(pp_cuda_check_device(device));
    *handle = (CUmemoryPool)default_pool(PP_CUDA_DEVICE_MEMORY, device)->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetMemPool(CUmemoryPool *handle, CUdevice device) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(handle);
    PP_CUDA_TRY(pp_cuda_check_device(device));
    *handle = (CUmemoryPool)current_pool(PP_CUDA_DEVICE_MEMORY, device)->object.handle;
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 13000
static CUresult find_pool(CUmemoryPool *handle, const CUmemLocation *location,
                          CUmemAllocationType allocation,
                          memory_pool *(*choose)(pp_cuda_memory_type type, CUdevice device)) {
    PP_CUDA_REQUIRE(handle);
    pp_cuda_memory_type type;
    CUdevice device;
    PP_CUDA_TRY(locate(location, allocation, &type, &device));
    *handle = (CUmemoryPool)choose(type, device)->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuMemGetDefaultMemPool(CUmemoryPool *handle, CUmemLocation *location,
                                CUmemAllocationType allocation) {
    PP_CUDA_CALL();
    return find_pool(handle, location, allocation, default_pool);
}

CUresult cuMemGetMemPool(CUmemoryPool *handle, CUmemLocation *location,
                         CUmemAllocationType allocation) {
    PP_CUDA_CALL();
    return find_pool(handle, location, allocation, current_pool);
}
#endif

CUresult cuDeviceSetMemPool(CUdevice device, CUmemoryPool handle) {
    PP_CUDA_CALL();
    memory_pool *pool;
    PP_CUDA_TRY(pp_cuda_check_device(device));
    PP_CUDA_TRY(pool_get(handle, &pool));
    PP_CUDA_REQUIRE(pool->type == PP_CUDA_DEVICE_MEMORY && pool->object.facts.device == device);
    chosen[device] = handle;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolCreate(CUmemoryPool *handle, const CUmemPoolProps *properties) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(handle && properties);
    PP_CUDA_TRY(pp_cuda_unsafe_call());
    pp_cuda_memory_type type;
    CUdevice device;
    PP_CUDA_TRY(locate(&properties->location, properties->allocType, &type, &device));
    memory_pool *pool = pp_sim_create(PP_SIM_MEMORY_POOL, sizeof *pool, NULL);
    if (!pool)
        return CUDA_ERROR_OUT_OF_MEMORY;
    set_up(pool, type, device);
    *handle = (CUmemoryPool)pool->object.handle;
    return CUDA_SUCCESS;
}

/* Its allocations live on. */
CUresult cuMemPoolDestroy(CUmemoryPool handle) {
    PP_CUDA_CALL();
    memory_pool *pool;
    PP_CUDA_TRY(pool_get(handle, &pool));
    PP_CUDA_REQUIRE(!pool->object.implicit);
    if (chosen[pool->object.facts.device] == handle)
        chosen[pool->object.facts.device] = NULL;
    return pp_cuda_result(pp_sim_destroy(&pool->object));
}

/* For the attributes that are not ints. */
static cuuint64_t *byte_count(memory_pool *pool, CUmemPool_attribute attribute) {
    switch (attribute) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD:
        return &pool->threshold;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT:
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT:
        return &pool->used;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH:
        return &pool->most_reserved;
    default:
        return &pool->most_used;
    }
}

static CUresult begin_attribute_call(CUmemoryPool handle, CUmemPool_attribute attribute,
                                     const void *value, memory_pool **pool) {
    static _Atomic bool said;
    PP_CUDA_REQUIRE(value && attribute > 0);
    PP_CUDA_TRY(pool_get(handle, pool));
    if (attribute > CU_MEMPOOL_ATTR_USED_MEM_HIGH)
        return pp_cuda_refuse(&said, "this attribute of cuMemPoolGetAttribute");
    return pp_cuda_unsafe_call();
}

CUresult cuMemPoolGetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value) {
    PP_CUDA_CALL();
    memory_pool *pool;
    PP_CUDA_TRY(begin_attribute_call(handle, attribute, value, &pool));
    if (attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        *(int *)value = pool->reuses[attribute];
    else
        *(cuuint64_t *)value = *byte_count(pool, attribute);
    return CUDA_SUCCESS;
}

/* A high-water mark can only be reset, with 0. */
CUresult cuMemPoolSetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value) {
    PP_CUDA_CALL();
    memory_pool *pool;
    PP_CUDA_TRY(begin_attribute_call(handle, attribute, value, &pool));
    if (attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) {
        pool->reuses[attribute] = *(int *)value != 0;
    } else if (attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) {
        pool->threshold = *(cuuint64_t *)value;
    } else {
        cuuint64_t *bytes = byte_count(pool, attribute);
        PP_CUDA_REQUIRE(bytes != &pool->used && *(cuuint64_t *)value == 0);
        *bytes = pool->used;
    }
    return CUDA_SUCCESS;
}

/* The devices are no peers, so only the host's memory can be opened to them. */
CUresult cuMemPoolSetAccess(CUmemoryPool handle, const CUmemAccessDesc *wishes, size_t count) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(wishes || count == 0);
    memory_pool *pool;
    PP_CUDA_TRY(pool_get(handle, &pool));
    for (const CUmemAccessDesc *wish = wishes; wish < wishes + count; wish++) {
        CUdevice device = wish->location.id;
        if (wish->location.type != CU_MEM_LOCATION_TYPE_DEVICE)
            continue;
        PP_CUDA_TRY(pp_cuda_check_device(device));
        if (wish->flags == CU_MEM_ACCESS_FLAGS_PROT_NONE)
            pool->visitors &= ~(1U << device);
        else if (pool->type != PP_CUDA_DEVICE_MEMORY || device == pool->object.facts.device)
            pool->visitors |= 1U << device;
        else
            return CUDA_ERROR_INVALID_DEVICE;
    }
    return CUDA_SUCCESS;
}

CUresult cuMemPoolGetAccess(CUmemAccess_flags *access, CUmemoryPool handle,
                            CUmemLocation *location) {
    PP_CUDA_CALL();
    PP_CUDA_REQUIRE(access);
    memory_pool *pool;
    pp_cuda_memory_type place;
    CUdevice device;
    PP_CUDA_TRY(pool_get(handle, &pool));
    PP_CUDA_TRY(locate(location, CU_MEM_ALLOCATION_TYPE_PINNED, &place, &device));
    bool reaches = pool->type == PP_CUDA_MANAGED_MEMORY ||
                   (place == pool->type && device == pool->object.facts.device) ||
                   (place == PP_CUDA_DEVICE_MEMORY && pool->visitors & 1U << device);
    *access = reaches ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE : CU_MEM_ACCESS_FLAGS_PROT_NONE;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolTrimTo(CUmemoryPool handle, size_t bytes) {
    PP_CUDA_CALL();
    (void)bytes;
    memory_pool *pool;
    return pool_get(handle, &pool);
}

static CUresult capture_allocation(pp_sim_strand *strand, size_t size, pp_sim_memory **memory) {
    *memory = pp_sim_memory_reserve(size);
    if (!*memory)
        return CUDA_ERROR_OUT_OF_MEMORY;
    CUresult result = pp_cuda_capture_step(
        strand, &(pp_sim_step){.kind = PP_SIM_STEP_ALLOCATE, .memory = *memory});
    pp_sim_memory_let_go(*memory);
    return result;
}

static pp_sim_flag *end_of(pp_sim_stream *stream) {
    pp_cuda_order_with_legacy_stream(stream);
    return pp_sim_stream_drained(stream);
}

static CUresult take_from(memory_pool *pool, pp_sim_stream *stream, size_t size,
                          pp_sim_memory **memory) {
    PP_CUDA_TRY(pp_cuda_unsafe_call());
    *memory = pp_sim_memory_create(NULL, size, 0);
    if (!*memory)
        return CUDA_ERROR_OUT_OF_MEMORY;
    pp_sim_memory_arrive_at(*memory, end_of(stream));
    (*memory)->pool = pool->object.handle;
    pool->used += size;
    pool->most_used = MAX(pool->most_used, pool->used);
    pool->most_reserved = MAX(pool->most_reserved, pool->used);
    return CUDA_SUCCESS;
}

static CUresult allocate(CUdeviceptr *address, size_t size, memory_pool *pool, CUstream handle) {
    PP_CUDA_REQUIRE(address);
    pp_sim_stream *stream;
    PP_CUDA_TRY(pp_cuda_stream_use(handle, &stream));
    *address = 0;
    if (size == 0)
        return CUDA_SUCCESS;
    if (!pool)
        pool = current_pool(PP_CUDA_DEVICE_MEMORY, stream->object.facts.device);
    pp_sim_strand *strand = pp_sim_strand_of(&stream->object);
    pp_sim_memory *memory = NULL;
    PP_CUDA_TRY(strand ? capture_allocation(strand, size, &memory)
                       : take_from(pool, stream, size, &memory));
    memory->type = (int)pool->type;
    if (pool->type != PP_CUDA_DEVICE_MEMORY)
        pp_cuda_note_shared_memory();
    memory->object.facts.device = pool->object.facts.device;
    *address = (uintptr_t)memory->start;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t size, CUstream stream) {
    PP_CUDA_CALL();
    return allocate(address, size, NULL, stream);
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t size, CUmemoryPool handle,
                                 CUstream stream) {
    PP_CUDA_CALL();
    memory_pool *pool;
    PP_CUDA_TRY(pool_get(handle, &pool));
    return allocate(address, size, pool, stream);
}

/* `stream` is null for a free that takes effect at once. */
static CUresult release(pp_sim_memory *memory, pp_sim_stream *stream) {
    if (memory->is_graphs) {
        PP_CUDA_REQUIRE(!memory->vacant);
        pp_sim_memory_vacate(memory);
        return CUDA_SUCCESS;
    }
    memory_pool *pool = pp_sim_find(PP_SIM_MEMORY_POOL, (void *)memory->pool);
    pp_sim_flag *end = stream ? end_of(stream) : pp_sim_flag_new(true);
    PP_CUDA_TRY(pp_cuda_result(pp_sim_memory_depart_at(memory, end)));
    if (pool)
        pool->used -= memory->size;
    return CUDA_SUCCESS;
}

CUresult pp_cuda_free_unordered(pp_sim_memory *memory) {
    return release(memory, NULL);
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream handle) {
    PP_CUDA_CALL();
    pp_sim_stream *stream;
    PP_CUDA_TRY(pp_cuda_stream_use(handle, &stream));
    if (!address)
        return CUDA_SUCCESS;
    pp_sim_memory *memory = pp_sim_memory_get((void *)address);
    pp_sim_strand *strand = pp_sim_strand_of(&stream->object);
    if (strand) {
        PP_CUDA_REQUIRE(memory->is_graphs);
        return pp_cuda_capture_step(strand,
                                    &(pp_sim_step){.kind = PP_SIM_STEP_FREE, .memory = memory});
    }
    PP_CUDA_REQUIRE(memory->block);
    PP_CUDA_TRY(pp_cuda_unsafe_call());
    return release(memory, stream);
}
