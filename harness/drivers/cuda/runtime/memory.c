/* Allocation. Unlike the driver, the runtime answers a request for no bytes with a null pointer. */
#include "drivers/cuda/runtime/runtime.h"

#include <stdint.h>

#define FORWARD PP_CUDART_FORWARD
#define STREAM pp_cudart_stream(stream)

/* The start of cudaPointerAttributes, and the value of its `type` that the driver lacks. */
typedef struct pointer_attributes {
    unsigned type;
    int device;
    void *device_pointer, *host_pointer;
} pointer_attributes;

enum {
    MANAGED = 3
};

/* cuda.h gives these names to other forms in toolkit 13. */
CUresult advise(const void *address, size_t size, CUmem_advise advice,
                CUdevice device) __asm__("cuMemAdvise");
CUresult prefetch(const void *address, size_t size, CUdevice device,
                  CUstream stream) __asm__("cuMemPrefetchAsync");

static CUresult nothing(void *result) {
    if (!result)
        return CUDA_ERROR_INVALID_VALUE;
    *(void **)result = NULL;
    return CUDA_SUCCESS;
}

FORWARD(cudaMalloc, (CUdeviceptr * address, size_t size),
        size ? cuMemAlloc(address, size) : nothing(address))
FORWARD(cudaMallocManaged, (CUdeviceptr * address, size_t size, unsigned flags),
        size ? cuMemAllocManaged(address, size, flags) : nothing(address))
FORWARD(cudaMallocPitch, (CUdeviceptr * address, size_t *pitch, size_t width, size_t height),
        width &&height ? cuMemAllocPitch(address, pitch, width, height, 4) : nothing(address))
FORWARD(cudaMallocHost, (void **address, size_t size),
        size ? cuMemAllocHost(address, size) : nothing(address))
FORWARD(cudaHostAlloc, (void **address, size_t size, unsigned flags),
        size ? cuMemHostAlloc(address, size, flags) : nothing(address))
FORWARD(cudaFree, (CUdeviceptr address), address ? cuMemFree(address) : CUDA_SUCCESS)
FORWARD(cudaFreeHost, (void *address), address ? cuMemFreeHost(address) : CUDA_SUCCESS)
FORWARD(cudaHostRegister, (void *address, size_t size, unsigned flags),
        cuMemHostRegister(address, size, flags))
FORWARD(cudaHostUnregister, (void *address), cuMemHostUnregister(address))
FORWARD(cudaHostGetDevicePointer, (CUdeviceptr * device_address, void *address, unsigned flags),
        cuMemHostGetDevicePointer(device_address, address, flags))
FORWARD(cudaMemGetInfo, (size_t * free, size_t *total), cuMemGetInfo(free, total))

FORWARD(cudaMallocAsync, (CUdeviceptr * address, size_t size, CUstream stream),
        cuMemAllocAsync(address, size, STREAM))
FORWARD(cudaMallocFromPoolAsync,
        (CUdeviceptr * address, size_t size, CUmemoryPool pool, CUstream stream),
        cuMemAllocFromPoolAsync(address, size, pool, STREAM))
FORWARD(cudaFreeAsync, (CUdeviceptr address, CUstream stream), cuMemFreeAsync(address, STREAM))
FORWARD(cudaDeviceGetDefaultMemPool, (CUmemoryPool * pool, int device),
        cuDeviceGetDefaultMemPool(pool, device))
FORWARD(cudaDeviceGetMemPool, (CUmemoryPool * pool, int device), cuDeviceGetMemPool(pool, device))
FORWARD(cudaDeviceSetMemPool, (int device, CUmemoryPool pool), cuDeviceSetMemPool(device, pool))
FORWARD(cudaMemPoolCreate, (CUmemoryPool * pool, const CUmemPoolProps *properties),
        cuMemPoolCreate(pool, properties))
FORWARD(cudaMemPoolDestroy, (CUmemoryPool pool), cuMemPoolDestroy(pool))
FORWARD(cudaMemPoolGetAttribute, (CUmemoryPool pool, CUmemPool_attribute attribute, void *value),
        cuMemPoolGetAttribute(pool, attribute, value))
FORWARD(cudaMemPoolSetAttribute, (CUmemoryPool pool, CUmemPool_attribute attribute, void *value),
        cuMemPoolSetAttribute(pool, attribute, value))
FORWARD(cudaMemPoolSetAccess, (CUmemoryPool pool, const CUmemAccessDesc *wishes, size_t count),
        cuMemPoolSetAccess(pool, wishes, count))
FORWARD(cudaMemPoolGetAccess,
        (CUmemAccess_flags * access, CUmemoryPool pool, CUmemLocation *location),
        cuMemPoolGetAccess(access, pool, location))
FORWARD(cudaMemPoolTrimTo, (CUmemoryPool pool, size_t bytes), cuMemPoolTrimTo(pool, bytes))

FORWARD(cudaStreamAttachMemAsync,
        (CUstream stream, CUdeviceptr address, size_t size, unsigned flags),
        cuStreamAttachMemAsync(STREAM, address, size, flags))
FORWARD(cudaMemAdvise_v2,
        (const void *address, size_t size, CUmem_advise advice, CUmemLocation location),
        advise(address, size, advice, location.id))
FORWARD(cudaMemPrefetchAsync_v2,
        (const void *address, size_t size, CUmemLocation location, unsigned flags, CUstream stream),
        flags ? CUDA_ERROR_INVALID_VALUE : prefetch(address, size, location.id, STREAM))
#if PP_CUDART_MAJOR == 12
FORWARD(cudaMemAdvise, (const void *address, size_t size, CUmem_advise advice, int device),
        advise(address, size, advice, device))
FORWARD(cudaMemPrefetchAsync, (const void *address, size_t size, int device, CUstream stream),
        prefetch(address, size, device, STREAM))
#else
PP_CUDART_ALIAS(cudaMemAdvise, cudaMemAdvise_v2);
PP_CUDART_ALIAS(cudaMemPrefetchAsync, cudaMemPrefetchAsync_v2);
#endif

static int describe(pointer_attributes *found, const void *address) {
    if (!found)
        return CUDA_ERROR_INVALID_VALUE;
    unsigned is_managed = false;
    CUpointer_attribute wanted[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_HOST_POINTER,
        CU_POINTER_ATTRIBUTE_IS_MANAGED};
    void *values[] = {&found->type, &found->device, &found->device_pointer, &found->host_pointer,
                      &is_managed};
    PP_CUDART_TRY(
        cuPointerGetAttributes(sizeof wanted / sizeof *wanted, wanted, values, (uintptr_t)address));
    if (is_managed)
        found->type = MANAGED;
    return 0;
}

FORWARD(cudaPointerGetAttributes, (pointer_attributes * found, const void *address),
        describe(found, address))
