#include "routes.h"

#include <level_zero/ze_api.h>

int create_stream(void **stream) {
    static ze_context_handle_t context;
    ze_driver_handle_t driver;
    ze_device_handle_t device;
    ze_context_desc_t plain = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    ze_command_queue_desc_t queue = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
    return zeInit(0) || zeDriverGet(&(uint32_t){1}, &driver) ||
           zeDeviceGet(driver, &(uint32_t){1}, &device) ||
           (!context && zeContextCreate(driver, &plain, &context)) ||
           zeCommandListCreateImmediate(context, device, &queue,
                                        (ze_command_list_handle_t *)stream);
}

int destroy_stream(void *stream) {
    for (int round = 0; round < destroy_count(); round++)
        zeCommandListDestroy(stream);
    return 0;
}

int call_what_is_not_simulated(void *stream) {
    return zeCommandListAppendImageCopy(stream, stream, stream, NULL, 0, NULL);
}
