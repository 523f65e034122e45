/* Modules and kernels. No image is read: any module builds, and has any kernel. */
#include "drivers/level_zero/simulated/face.h"

ze_result_t zeModuleCreate(ze_context_handle_t context_handle, ze_device_handle_t device_handle,
                           const ze_module_desc_t *description, ze_module_handle_t *handle,
                           ze_module_build_log_handle_t *log_handle) {
    PP_ZE_CALL();
    pp_sim_object *context = pp_sim_get(PP_SIM_CONTEXT, context_handle);
    int device = pp_ze_device_in(context, device_handle);
    PP_ZE_REQUIRE(description && handle, INVALID_NULL_POINTER);
    PP_ZE_REQUIRE(!(context->lost_devices & 1U << device), DEVICE_LOST);
    pp_sim_object *module = pp_sim_create(PP_SIM_MODULE, sizeof *module, context);
    PP_ZE_REQUIRE(module, OUT_OF_DEVICE_MEMORY);
    module->facts.device = device;
    *handle = (ze_module_handle_t)module->handle;
    if (log_handle) {
        const pp_sim_object *log = pp_sim_create(PP_SIM_BUILD_LOG, sizeof *log, NULL);
        *log_handle = log ? (ze_module_build_log_handle_t)log->handle : NULL;
    }
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleDestroy(ze_module_handle_t handle) {
    PP_ZE_CALL();
    pp_sim_object *module = pp_sim_get(PP_SIM_MODULE, handle);
    if (pp_ze_is_left_to_context(module))
        return ZE_RESULT_SUCCESS;
    if (pp_sim_charged_child(module, PP_SIM_KERNEL))
        pp_sim_violation("the module still has a kernel");
    return pp_ze_result(pp_sim_destroy(module));
}

ze_result_t zeModuleGetProperties(ze_module_handle_t handle, ze_module_properties_t *properties) {
    PP_ZE_CALL();
    pp_sim_get(PP_SIM_MODULE, handle);
    PP_ZE_REQUIRE(properties, INVALID_NULL_POINTER);
    pp_ze_clear(properties, sizeof *properties);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleBuildLogGetString(ze_module_build_log_handle_t handle, size_t *size,
                                      char *text) {
    PP_ZE_CALL();
    pp_sim_get(PP_SIM_BUILD_LOG, handle);
    PP_ZE_REQUIRE(size, INVALID_NULL_POINTER);
    if (text && *size > 0)
        *text = '\0';
    *size = 1;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleBuildLogDestroy(ze_module_build_log_handle_t handle) {
    PP_ZE_CALL();
    return pp_ze_result(pp_sim_destroy(pp_sim_get(PP_SIM_BUILD_LOG, handle)));
}

ze_result_t zeKernelCreate(ze_module_handle_t module_handle, const ze_kernel_desc_t *description,
                           ze_kernel_handle_t *handle) {
    PP_ZE_CALL();
    pp_sim_object *module = pp_sim_get(PP_SIM_MODULE, module_handle);
    PP_ZE_REQUIRE(description && description->pKernelName && handle, INVALID_NULL_POINTER);
    PP_ZE_REQUIRE(!module->lost, DEVICE_LOST);
    const pp_sim_object *kernel = pp_sim_create(PP_SIM_KERNEL, sizeof *kernel, module);
    PP_ZE_REQUIRE(kernel, OUT_OF_DEVICE_MEMORY);
    *handle = (ze_kernel_handle_t)kernel->handle;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelDestroy(ze_kernel_handle_t handle) {
    PP_ZE_CALL();
    return pp_ze_destroy_unused(pp_sim_get(PP_SIM_KERNEL, handle));
}

ze_result_t zeKernelGetProperties(ze_kernel_handle_t handle, ze_kernel_properties_t *properties) {
    PP_ZE_CALL();
    pp_sim_get(PP_SIM_KERNEL, handle);
    PP_ZE_REQUIRE(properties, INVALID_NULL_POINTER);
    pp_ze_clear(properties, sizeof *properties);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetGroupSize(ze_kernel_handle_t handle, uint32_t x, uint32_t y, uint32_t z) {
    PP_ZE_CALL();
    pp_sim_get_exclusive(PP_SIM_KERNEL, handle);
    PP_ZE_REQUIRE(x && y && z, INVALID_GROUP_SIZE_DIMENSION);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSuggestGroupSize(ze_kernel_handle_t handle, uint32_t global_x,
                                     uint32_t global_y, uint32_t global_z, uint32_t *x, uint32_t *y,
                                     uint32_t *z) {
    PP_ZE_CALL();
    pp_sim_get(PP_SIM_KERNEL, handle);
    PP_ZE_REQUIRE(x && y && z, INVALID_NULL_POINTER);
    PP_ZE_REQUIRE(global_x && global_y && global_z, INVALID_GLOBAL_WIDTH_DIMENSION);
    *x = *y = *z = 1;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetArgumentValue(ze_kernel_handle_t handle, uint32_t index, size_t size,
                                     const void *value) {
    PP_ZE_CALL();
    (void)index, (void)size, (void)value;
    pp_sim_get_exclusive(PP_SIM_KERNEL, handle);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetIndirectAccess(ze_kernel_handle_t handle,
                                      ze_kernel_indirect_access_flags_t flags) {
    PP_ZE_CALL();
    (void)flags;
    pp_sim_get(PP_SIM_KERNEL, handle);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetGlobalOffsetExp(ze_kernel_handle_t handle, uint32_t x, uint32_t y,
                                       uint32_t z) {
    PP_ZE_CALL();
    (void)x, (void)y, (void)z;
    pp_sim_get(PP_SIM_KERNEL, handle);
    return ZE_RESULT_SUCCESS;
}
