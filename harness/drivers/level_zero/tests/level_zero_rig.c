#include "level_zero_rig.h"

pp_ze_platform platform;
ze_context_handle_t context;
ze_command_list_handle_t list;
ze_event_pool_handle_t pool;
ze_event_handle_t event;
char *memory;

ze_context_handle_t new_context(void) {
    ze_context_desc_t description = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    ze_context_handle_t made;
    OK(PP_ZE(zeContextCreate, platform.driver, &description, &made));
    return made;
}

ze_command_list_handle_t new_list(ze_context_handle_t owner, int device, uint32_t flags) {
    ze_command_queue_desc_t description = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                           .flags = flags};
    ze_command_list_handle_t made;
    OK(PP_ZE(zeCommandListCreateImmediate, owner, platform.devices[device], &description, &made));
    return made;
}

ze_event_pool_handle_t new_pool(ze_context_handle_t owner, int device, uint32_t flags) {
    ze_event_pool_desc_t description = {
        .stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, .flags = flags, .count = POOL_SIZE};
    ze_event_pool_handle_t made;
    OK(PP_ZE(zeEventPoolCreate, owner, &description, device >= 0,
             device >= 0 ? &platform.devices[device] : NULL, &made));
    return made;
}

ze_event_handle_t new_event(ze_event_pool_handle_t owner, uint32_t index) {
    ze_event_desc_t description = {.stype = ZE_STRUCTURE_TYPE_EVENT_DESC, .index = index};
    ze_event_handle_t made;
    OK(PP_ZE(zeEventCreate, owner, &description, &made));
    return made;
}

ze_kernel_handle_t new_kernel(int device, ze_module_handle_t *module) {
    ze_module_desc_t image = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC};
    ze_kernel_desc_t name = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "empty"};
    ze_kernel_handle_t made;
    OK(PP_ZE(zeModuleCreate, context, platform.devices[device], &image, module, NULL));
    OK(PP_ZE(zeKernelCreate, *module, &name, &made));
    return made;
}

void fill(ze_command_list_handle_t target, int index, ze_event_handle_t signal,
          ze_event_handle_t wait) {
    OK(PP_ZE(zeCommandListAppendMemoryFill, target, memory + index, "\1", 1, 1, signal,
             wait != NULL, &wait));
}

void set_up(void) {
    EXPECT(!pp_ze_start(&platform) && platform.device_count == 2);
    context = new_context();
    list = new_list(context, 0, 0);
    pool = new_pool(context, -1, ZE_EVENT_POOL_FLAG_HOST_VISIBLE);
    event = new_event(pool, 0);
    ze_host_mem_alloc_desc_t description = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    OK(PP_ZE(zeMemAllocHost, context, &description, 16, 0, (void **)&memory));
}
