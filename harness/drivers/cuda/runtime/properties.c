/* cudaDeviceProp, whose layout is not the same in the two major versions. */
#include "drivers/cuda/runtime/runtime.h"

#include <string.h>

typedef struct properties {
    char name[256];
    CUuuid uuid;
    char luid[8];
    unsigned luid_node_mask;
    size_t total_memory;
    char members[PP_CUDART_MAJOR == 12 ? 736 : 712];
} properties;

#define INT(name)                                                                                  \
    { CU_DEVICE_ATTRIBUTE_##name, sizeof(int), 1 }
#define SIZE(name)                                                                                 \
    { CU_DEVICE_ATTRIBUTE_##name, sizeof(size_t), 1 }
#define INT_IN_12(name)                                                                            \
    { CU_DEVICE_ATTRIBUTE_##name, sizeof(int), PP_CUDART_MAJOR == 12 }
#define ZEROS(count)                                                                               \
    { 0, sizeof(int), count }

/* In order, up to the last that the simulated device has. */
static const struct {
    int attribute;
    unsigned size, count;
} members[] = {
    SIZE(MAX_SHARED_MEMORY_PER_BLOCK),
    INT(MAX_REGISTERS_PER_BLOCK),
    INT(WARP_SIZE),
    SIZE(MAX_PITCH),
    INT(MAX_THREADS_PER_BLOCK),
    INT(MAX_BLOCK_DIM_X),
    INT(MAX_BLOCK_DIM_Y),
    INT(MAX_BLOCK_DIM_Z),
    INT(MAX_GRID_DIM_X),
    INT(MAX_GRID_DIM_Y),
    INT(MAX_GRID_DIM_Z),
    INT_IN_12(CLOCK_RATE),
    SIZE(TOTAL_CONSTANT_MEMORY),
    INT(COMPUTE_CAPABILITY_MAJOR),
    INT(COMPUTE_CAPABILITY_MINOR),
    SIZE(TEXTURE_ALIGNMENT),
    SIZE(TEXTURE_PITCH_ALIGNMENT),
    INT_IN_12(GPU_OVERLAP),
    INT(MULTIPROCESSOR_COUNT),
    INT_IN_12(KERNEL_EXEC_TIMEOUT),
    INT(INTEGRATED),
    INT(CAN_MAP_HOST_MEMORY),
    INT_IN_12(COMPUTE_MODE),
    ZEROS(PP_CUDART_MAJOR == 12 ? 40 : 39), /* the sizes of textures and surfaces */
    SIZE(SURFACE_ALIGNMENT),
    INT(CONCURRENT_KERNELS),
    INT(ECC_ENABLED),
    INT(PCI_BUS_ID),
    ZEROS(3),
    INT(ASYNC_ENGINE_COUNT),
    INT(UNIFIED_ADDRESSING),
    INT_IN_12(MEMORY_CLOCK_RATE),
    INT(GLOBAL_MEMORY_BUS_WIDTH),
    INT(L2_CACHE_SIZE),
    ZEROS(1),
    INT(MAX_THREADS_PER_MULTIPROCESSOR),
    INT(STREAM_PRIORITIES_SUPPORTED),
    ZEROS(2),
    SIZE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
    INT(MAX_REGISTERS_PER_MULTIPROCESSOR),
    INT(MANAGED_MEMORY),
    ZEROS(PP_CUDART_MAJOR == 12 ? 5 : 4),
    INT(CONCURRENT_MANAGED_ACCESS),
    ZEROS(2),
    INT(COOPERATIVE_LAUNCH),
    ZEROS(PP_CUDART_MAJOR == 12),
    SIZE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
    ZEROS(2),
    INT(MAX_BLOCKS_PER_MULTIPROCESSOR),
    ZEROS(1),
    SIZE(RESERVED_SHARED_MEMORY_PER_BLOCK),
    INT(HOST_REGISTER_SUPPORTED),
    ZEROS(3),
    INT(MEMORY_POOLS_SUPPORTED),
};

static int describe(properties *all, int device) {
    if (!all)
        return CUDA_ERROR_INVALID_VALUE;
    memset(all, 0, sizeof *all);
    PP_CUDART_TRY(cuDeviceGetName(all->name, sizeof all->name, device));
    PP_CUDART_TRY(cuDeviceGetUuid(&all->uuid, device));
    PP_CUDART_TRY(cuDeviceTotalMem(&all->total_memory, device));
    size_t offset = 0;
    for (size_t index = 0; index < sizeof members / sizeof *members; index++) {
        size_t size = members[index].size;
        int value = 0;
        offset += -offset % size;
        if (members[index].attribute && members[index].count)
            PP_CUDART_TRY(
                cuDeviceGetAttribute(&value, (CUdevice_attribute)members[index].attribute, device));
        if (size == sizeof value)
            memcpy(all->members + offset, &value, size);
        else
            memcpy(all->members + offset, &(size_t){(size_t)value}, size);
        offset += size * members[index].count;
    }
    return 0;
}

int cudaGetDeviceProperties(properties *all, int device) {
    return PP_CUDART_STARTED(describe(all, device));
}
PP_CUDART_ALIAS(cudaGetDeviceProperties_v2, cudaGetDeviceProperties);
