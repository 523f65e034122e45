#include "drivers/model/memory.h"
#include "drivers/level_zero/simulated/face.h"

static ze_result_t allocate(ze_context_handle_t context_handle, ze_device_handle_t device_handle,
                            ze_memory_type_t type, size_t size, size_t alignment, void **address) {
    pp_sim_object *context = pp_sim_get(PP_SIM_CONTEXT, context_handle);
    int device = device_handle || type == ZE_MEMORY_TYPE_DEVICE
                     ? pp_ze_device_in(context, device_handle)
                     : -1;
    PP_ZE_REQUIRE(address, INVALID_NULL_POINTER);
    PP_ZE_REQUIRE(size > 0 && size <= PP_SIM_LARGEST_ALLOCATION, UNSUPPORTED_SIZE);
    PP_ZE_REQUIRE((alignment & (alignment - 1)) == 0, UNSUPPORTED_ALIGNMENT);
    PP_ZE_REQUIRE(device < 0 ? !context->lost : !(context->lost_devices & 1U << device),
                  DEVICE_LOST);
    pp_sim_memory *memory = pp_sim_memory_create(context, size, alignment);
    PP_ZE_REQUIRE(memory, OUT_OF_DEVICE_MEMORY);
    memory->type = (int)type;
    memory->object.facts.device = device;
    *address = memory->start;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemAllocHost(ze_context_handle_t context, const ze_host_mem_alloc_desc_t *description,
                           size_t size, size_t alignment, void **address) {
    PP_ZE_CALL();
    PP_ZE_REQUIRE(description, INVALID_NULL_POINTER);
    return allocate(context, NULL, ZE_MEMORY_TYPE_HOST, size, alignment, address);
}

ze_result_t zeMemAllocDevice(ze_context_handle_t context,
                             const ze_device_mem_alloc_desc_t *description, size_t size,
                             size_t alignment, ze_device_handle_t device, void **address) {
    PP_ZE_CALL();
    PP_ZE_REQUIRE(description, INVALID_NULL_POINTER);
    return allocate(context, device, ZE_MEMORY_TYPE_DEVICE, size, alignment, address);
}

ze_result_t zeMemAllocShared(ze_context_handle_t context,
                             const ze_device_mem_alloc_desc_t *for_device,
                             const ze_host_mem_alloc_desc_t *for_host, size_t size,
                             size_t alignment, ze_device_handle_t device, void **address) {
    PP_ZE_CALL();
    PP_ZE_REQUIRE(for_device && for_host, INVALID_NULL_POINTER);
    return allocate(context, device, ZE_MEMORY_TYPE_SHARED, size, alignment, address);
}

static pp_sim_object *get_memory(ze_context_handle_t context_handle, const void *address) {
    const pp_sim_object *context = pp_sim_get(PP_SIM_CONTEXT, context_handle);
    pp_sim_object *memory = &pp_sim_memory_get(address)->object;
    if (memory->parent != context)
        pp_sim_violation("the allocation belongs to another context");
    return memory;
}

ze_result_t zeMemFree(ze_context_handle_t context, void *address) {
    PP_ZE_CALL();
    PP_ZE_REQUIRE(address, INVALID_NULL_POINTER);
    return pp_ze_destroy_unused(get_memory(context, address));
}

/* Either policy keeps the memory until its commands have completed, as the model does anyway. */
ze_result_t zeMemFreeExt(ze_context_handle_t context, const ze_memory_free_ext_desc_t *description,
                         void *address) {
    PP_ZE_CALL();
    PP_ZE_REQUIRE(description && address, INVALID_NULL_POINTER);
    pp_sim_object *memory = get_memory(context, address);
    return description->freePolicy ? pp_ze_result(pp_sim_destroy(memory))
                                   : pp_ze_destroy_unused(memory);
}

ze_result_t zeMemGetAllocProperties(ze_context_handle_t context_handle, const void *address,
                                    ze_memory_allocation_properties_t *properties,
                                    ze_device_handle_t *device) {
    PP_ZE_CALL();
    const pp_sim_object *context = pp_sim_get(PP_SIM_CONTEXT, context_handle);
    PP_ZE_REQUIRE(address && properties, INVALID_NULL_POINTER);
    PP_ZE_REQUIRE(!context->lost, DEVICE_LOST);
    pp_ze_clear(properties, sizeof *properties);
    if (device)
        *device = NULL;
    const pp_sim_memory *memory = pp_sim_memory_find(address);
    if (!memory || memory->object.parent != context)
        return ZE_RESULT_SUCCESS;
    properties->type = (ze_memory_type_t)memory->type;
    properties->id = memory->object.facts.id;
    properties->pageSize = 4096;
    if (device && memory->object.facts.device >= 0)
        *device = pp_ze_device_handle(memory->object.facts.device);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemGetAddressRange(ze_context_handle_t context, const void *address, void **start,
                                 size_t *size) {
    PP_ZE_CALL();
    pp_sim_get(PP_SIM_CONTEXT, context);
    const pp_sim_memory *memory = pp_sim_memory_find(address);
    PP_ZE_REQUIRE(memory, INVALID_ARGUMENT);
    if (start)
        *start = memory->start;
    if (size)
        *size = memory->size;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeContextMakeMemoryResident(ze_context_handle_t context, ze_device_handle_t device,
                                        void *address, size_t size) {
    PP_ZE_CALL();
    pp_ze_device_in(pp_sim_get(PP_SIM_CONTEXT, context), device);
    PP_ZE_REQUIRE(pp_sim_memory_operand(address, size), INVALID_ARGUMENT);
    return ZE_RESULT_SUCCESS;
}
