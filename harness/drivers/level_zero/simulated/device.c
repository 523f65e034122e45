/* The driver, its devices and contexts. */
#include "drivers/level_zero/simulated/face.h"
#include "drivers/model/outage.h"

#include <stdio.h>
#include <string.h>

#define DRIVER ((ze_driver_handle_t)0x2d0000000000)
#define FIRST_DEVICE ((uintptr_t)0x2d0000001000)

enum {
    DEVICE_STRIDE = 0x100,
    INTEL = 0x8086 /* runtimes written for Level Zero ignore other vendors' devices */
};

/* An old driver has only the first. */
static const ze_driver_extension_properties_t extensions[] = {
    {ZE_GLOBAL_OFFSET_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
#if PP_ZE_RECENT
    {ZE_EVENT_POOL_COUNTER_BASED_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
#endif
};

ze_result_t pp_ze_result(pp_sim_status status) {
    static const ze_result_t results[] = {
        [PP_SIM_OK] = ZE_RESULT_SUCCESS,
        [PP_SIM_NOT_READY] = ZE_RESULT_NOT_READY,
        [PP_SIM_NO_MEMORY] = ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
        [PP_SIM_LOST] = ZE_RESULT_ERROR_DEVICE_LOST,
        [PP_SIM_SHUT_DOWN] = ZE_RESULT_ERROR_UNINITIALIZED,
    };
    return results[status];
}

ze_device_handle_t pp_ze_device_handle(int device) {
    return (ze_device_handle_t)(FIRST_DEVICE + (uintptr_t)device * DEVICE_STRIDE);
}

int pp_ze_device(ze_device_handle_t handle) {
    for (int device = 0; device < PP_SIMULATOR_MOST_DEVICES; device++)
        if (handle == pp_ze_device_handle(device))
            return device;
    pp_sim_violation("the driver never gave out this device handle");
}

int pp_ze_device_in(const pp_sim_object *context, ze_device_handle_t handle) {
    int device = pp_ze_device(handle);
    if (!(context->devices & 1U << device))
        pp_sim_violation("the context was not created for device %d", device);
    return device;
}

void pp_ze_clear(void *properties, size_t size) {
    memset((char *)properties + sizeof(ze_base_properties_t), 0,
           size - sizeof(ze_base_properties_t));
}

const void *pp_ze_extension(const void *next, ze_structure_type_t type) {
    const ze_base_desc_t *link = next;
    while (link && link->stype != type)
        link = link->pNext;
    return link;
}

ze_result_t pp_ze_destroy_unused(pp_sim_object *object) {
    if (object->uses > 0)
        pp_sim_violation("a command that uses it has not completed");
    return pp_ze_result(pp_sim_destroy(object));
}

/* Answers the count of a two-call enumeration, and returns how many items to write. */
static uint32_t enumerate(uint32_t *count, const void *items, uint32_t total) {
    if (*count == 0 || *count > total) {
        bool asked_for_count = *count == 0;
        *count = total;
        if (asked_for_count)
            return 0;
    }
    return items ? *count : 0;
}

static void check_driver(ze_driver_handle_t driver) {
    if (driver != DRIVER)
        pp_sim_violation("the loader never gave out this driver handle");
}

ze_result_t zeInit(ze_init_flags_t flags) {
    PP_ZE_CALL();
    PP_ZE_REQUIRE(flags == 0 || flags & ZE_INIT_FLAG_GPU_ONLY, UNINITIALIZED);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGet(uint32_t *count, ze_driver_handle_t *drivers) {
    PP_ZE_CALL();
    PP_ZE_REQUIRE(count, INVALID_NULL_POINTER);
    if (enumerate(count, drivers, 1))
        *drivers = DRIVER;
    return ZE_RESULT_SUCCESS;
}

#ifdef ZE_API_VERSION_CURRENT_M
ze_result_t zeInitDrivers(uint32_t *count, ze_driver_handle_t *drivers,
                          ze_init_driver_type_desc_t *description) {
    PP_ZE_REQUIRE(description, INVALID_NULL_POINTER);
    PP_ZE_REQUIRE(description->flags & ZE_INIT_DRIVER_TYPE_FLAG_GPU, UNINITIALIZED);
    return zeDriverGet(count, drivers);
}
#endif

ze_result_t zeDriverGetApiVersion(ze_driver_handle_t driver, ze_api_version_t *version) {
    PP_ZE_CALL();
    check_driver(driver);
    PP_ZE_REQUIRE(version, INVALID_NULL_POINTER);
    *version = PP_ZE_RECENT ? ZE_API_VERSION_CURRENT : ZE_API_VERSION_1_4;
    if (pp_ze_is_old())
        *version = (ze_api_version_t)ZE_MAKE_VERSION(1, pp_sim_trait(PP_TRAIT_OLD_VERSION));
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGetProperties(ze_driver_handle_t driver, ze_driver_properties_t *properties) {
    PP_ZE_CALL();
    check_driver(driver);
    PP_ZE_REQUIRE(properties, INVALID_NULL_POINTER);
    pp_ze_clear(properties, sizeof *properties);
    /* Runtimes read this as major, minor and build, and turn features off below 1.6. */
    properties->driverVersion = 1 << 24 | 6 << 16 | 0xffff;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGetExtensionProperties(ze_driver_handle_t driver, uint32_t *count,
                                           ze_driver_extension_properties_t *properties) {
    PP_ZE_CALL();
    check_driver(driver);
    PP_ZE_REQUIRE(count, INVALID_NULL_POINTER);
    uint32_t total = pp_ze_is_old() ? 1 : sizeof extensions / sizeof *extensions;
    uint32_t wanted = enumerate(count, properties, total);
    for (uint32_t index = 0; index < wanted; index++)
        properties[index] = extensions[index];
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGetExtensionFunctionAddress(ze_driver_handle_t driver, const char *name,
                                                void **function) {
    PP_ZE_CALL();
    check_driver(driver);
    PP_ZE_REQUIRE(name && function, INVALID_NULL_POINTER);
    *function = NULL;
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

ze_result_t zeDeviceGet(ze_driver_handle_t driver, uint32_t *count, ze_device_handle_t *devices) {
    PP_ZE_CALL();
    check_driver(driver);
    PP_ZE_REQUIRE(count, INVALID_NULL_POINTER);
    uint32_t wanted = enumerate(count, devices, pp_sim_trait(PP_TRAIT_DEVICES));
    for (uint32_t index = 0; index < wanted; index++)
        devices[index] = pp_ze_device_handle((int)index);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetSubDevices(ze_device_handle_t device, uint32_t *count,
                                  ze_device_handle_t *devices) {
    PP_ZE_CALL();
    pp_ze_device(device);
    PP_ZE_REQUIRE(count, INVALID_NULL_POINTER);
    enumerate(count, devices, 0);
    return ZE_RESULT_SUCCESS;
}

#if PP_ZE_RECENT
ze_result_t zeDeviceGetRootDevice(ze_device_handle_t device, ze_device_handle_t *root) {
    PP_ZE_CALL();
    pp_ze_device(device);
    PP_ZE_REQUIRE(root, INVALID_NULL_POINTER);
    *root = NULL;
    return ZE_RESULT_SUCCESS;
}
#endif

/* No device reaches another's memory. */
ze_result_t zeDeviceCanAccessPeer(ze_device_handle_t device, ze_device_handle_t peer,
                                  ze_bool_t *can) {
    PP_ZE_CALL();
    PP_ZE_REQUIRE(can, INVALID_NULL_POINTER);
    *can = pp_ze_device(device) == pp_ze_device(peer);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetProperties(ze_device_handle_t device, ze_device_properties_t *properties) {
    PP_ZE_CALL();
    int number = pp_ze_device(device);
    PP_ZE_REQUIRE(properties, INVALID_NULL_POINTER);
    pp_ze_clear(properties, sizeof *properties);
    properties->type = ZE_DEVICE_TYPE_GPU;
    properties->vendorId = INTEL;
    properties->uuid.id[0] = (uint8_t)(number + 1);
    properties->coreClockRate = 1000;
    properties->maxMemAllocSize = (uint64_t)1 << 30;
    properties->maxHardwareContexts = 1024;
    properties->numThreadsPerEU = properties->physicalEUSimdWidth = 8;
    properties->numEUsPerSubslice = properties->numSubslicesPerSlice = 8;
    properties->numSlices = 1;
    /* Version 1.2 gives a rate, and 1.0 the nanoseconds in a tick. */
    uint32_t tick = pp_sim_trait(PP_TRAIT_TICK), bits = pp_sim_trait(PP_TRAIT_CLOCK_BITS);
    properties->timerResolution =
        properties->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 ? 1000000000 / tick : tick;
    properties->timestampValidBits = bits > 36 ? bits : 36;
    properties->kernelTimestampValidBits = bits;
    snprintf(properties->name, sizeof properties->name, "%s", PP_SIMULATOR_DEVICE_NAME);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetCommandQueueGroupProperties(ze_device_handle_t device, uint32_t *count,
                                                   ze_command_queue_group_properties_t *groups) {
    PP_ZE_CALL();
    pp_ze_device(device);
    PP_ZE_REQUIRE(count, INVALID_NULL_POINTER);
    uint32_t wanted = enumerate(count, groups, pp_sim_trait(PP_TRAIT_QUEUE_GROUPS));
    for (uint32_t index = 0; index < wanted; index++) {
        groups[index].flags =
            ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY |
            (pp_ze_group_computes(index) ? ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE : 0);
        groups[index].maxMemoryFillPatternSize = 128;
        groups[index].numQueues = PP_ZE_QUEUES;
    }
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetStatus(ze_device_handle_t device) {
    static _Thread_local pp_sim_memo is_available;
    if (pp_sim_recall(&is_available, device))
        return ZE_RESULT_SUCCESS;
    PP_ZE_CALL();
    uint32_t bit = 1U << pp_ze_device(device);
    PP_ZE_REQUIRE(!((pp_sim_outage.hung | pp_sim_outage.resetting) & bit), DEVICE_LOST);
    pp_sim_outage.unconfirmed &= ~bit;
    pp_sim_remember(&is_available, device, true);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t create_context(ze_driver_handle_t driver, const ze_context_desc_t *description,
                                  uint32_t devices, ze_context_handle_t *handle) {
    check_driver(driver);
    PP_ZE_REQUIRE(description && handle, INVALID_NULL_POINTER);
    if (!devices)
        devices = UINT32_MAX >> (32 - pp_sim_trait(PP_TRAIT_DEVICES));
    PP_ZE_REQUIRE(!((pp_sim_outage.hung | pp_sim_outage.resetting) & devices), DEVICE_LOST);
    if (pp_sim_outage.unconfirmed & devices) {
        static _Atomic bool said;
        pp_sim_remark(&said, pp_sim_current.name,
                      "failed, since zeDeviceGetStatus has not been called after the reset");
        return ZE_RESULT_ERROR_DEVICE_LOST;
    }
    pp_sim_object *context = pp_sim_create(PP_SIM_CONTEXT, sizeof *context, NULL);
    PP_ZE_REQUIRE(context, OUT_OF_DEVICE_MEMORY);
    context->facts.context = context->handle;
    context->devices = devices;
    *handle = (ze_context_handle_t)context->handle;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeContextCreate(ze_driver_handle_t driver, const ze_context_desc_t *description,
                            ze_context_handle_t *handle) {
    PP_ZE_CALL();
    return create_context(driver, description, 0, handle);
}

ze_result_t zeContextCreateEx(ze_driver_handle_t driver, const ze_context_desc_t *description,
                              uint32_t count, ze_device_handle_t *devices,
                              ze_context_handle_t *handle) {
    PP_ZE_CALL();
    PP_ZE_REQUIRE(devices || count == 0, INVALID_SIZE);
    uint32_t mask = 0;
    for (uint32_t index = 0; index < count; index++)
        mask |= 1U << pp_ze_device(devices[index]);
    return create_context(driver, description, mask, handle);
}

ze_result_t zeContextDestroy(ze_context_handle_t handle) {
    PP_ZE_CALL();
    pp_sim_object *context = pp_sim_get(PP_SIM_CONTEXT, handle);
    if (context->lost_devices)
        pp_sim_kill_children(context, PP_SIM_DIED_IN_RESET);
    if (pp_sim_charged_child(context, PP_SIM_STREAM))
        pp_sim_violation("the context still has a command list");
    if (pp_sim_charged_child(context, PP_SIM_EVENT_POOL))
        pp_sim_violation("the context still has an event pool");
    return pp_ze_result(pp_sim_destroy(context));
}

/* As on Intel's driver, it does not see a hang, and any device that is being reset is enough. */
ze_result_t zeContextGetStatus(ze_context_handle_t handle) {
    static _Thread_local pp_sim_memo is_available;
    if (pp_sim_recall(&is_available, handle))
        return ZE_RESULT_SUCCESS;
    PP_ZE_CALL();
    const pp_sim_object *context = pp_sim_get(PP_SIM_CONTEXT, handle);
    bool is_lost = pp_sim_outage.resetting || context->lost_devices & ~pp_sim_outage.hung;
    PP_ZE_REQUIRE(!is_lost, DEVICE_LOST);
    pp_sim_remember(&is_available, handle, true);
    return ZE_RESULT_SUCCESS;
}
