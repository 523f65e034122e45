#include "drivers/descriptor.h"

#ifdef PP_HAVE_LEVEL_ZERO
#include "drivers/level_zero/level_zero_api.h"

#include <stdlib.h>

#define DRIVERS "ZE_ENABLE_ALT_DRIVERS"

static bool choose(const char *library, bool system) {
    const char *real = getenv(DRIVERS);
    /* Recent loaders would otherwise dispatch through the driver's handles, past the tap. */
    if (system &&
        (setenv("ZE_ENABLE_LOADER_DRIVER_DDI_PATH", "0", 1) != 0 ||
         setenv(PP_TAPPED_LEVEL_ZERO, real && *real ? real : "libze_intel_gpu.so.1", 1) != 0))
        return false;
    return setenv(DRIVERS, library, 1) == 0;
}

static void describe(pp_driver_description *description, const char *library) {
    pp_ze_platform platform;
    const char *missing = pp_ze_start(&platform);
    if (missing) {
        pp_driver_say(description, "%s", missing);
        return;
    }
    description->devices = (int)platform.device_count;
    pp_driver_say(description, "Level Zero %d.%d (%s)", ZE_MAJOR_VERSION(platform.version),
                  ZE_MINOR_VERSION(platform.version), library);
    for (int device = 0; device < description->devices; device++) {
        ze_device_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
        PP_ZE(zeDeviceGetProperties, platform.devices[device], &properties);
        pp_driver_say(description, "%s %s", device == 0 ? ":" : ",", properties.name);
    }
}

static const char *const function_names[] = {
#define PP_ZE_FUNCTION(name) #name,
#define PP_ZE_TABLE(getter, functions) functions
#define PP_ZE_TOOL_TABLE(getter, functions)
#include "level_zero_tables.inc"
    NULL};
#endif

#define OPERATION(code, words) ((words) << 16 | (code))

/* clang-format off */
static const uint32_t spirv[] = {
    0x07230203, 0x00010000, 0, 5, 0,            /* magic, version 1.0, ids below 5 */
    OPERATION(17, 2), 4,                        /* OpCapability Addresses */
    OPERATION(17, 2), 6,                        /* OpCapability Kernel */
    OPERATION(14, 3), 2, 2,                     /* OpMemoryModel Physical64 OpenCL */
    OPERATION(15, 4), 6, 3, 0x00706f6e,         /* OpEntryPoint Kernel %3 "nop" */
    OPERATION(19, 2), 1,                        /* %1 = OpTypeVoid */
    OPERATION(33, 3), 2, 1,                     /* %2 = OpTypeFunction %1 */
    OPERATION(54, 5), 1, 3, 0, 2,               /* %3 = OpFunction %1 None %2 */
    OPERATION(248, 2), 4,                       /* %4 = OpLabel */
    OPERATION(253, 1),                          /* OpReturn */
    OPERATION(56, 1),                           /* OpFunctionEnd */
};
/* clang-format on */

const pp_driver_api pp_level_zero_api = {
    .name = "level-zero",
    .capability = "api.level-zero",
    .stream_pool = {"stream_pool.level_zero", {.level_zero = true}},
    .event_pool = {"event_pool.level_zero",
                   {.level_zero = true,
                    .kernel_image = spirv,
                    .kernel_size = sizeof spirv,
                    .kernel_name = "nop"}},
#ifdef PP_HAVE_LEVEL_ZERO
    .simulator = "libze_simulator.so",
    .tap = "libze_tap.so",
    .tapped = PP_TAPPED_LEVEL_ZERO,
    .choose = choose,
    .describe = describe,
    .function_names = function_names,
#else
    .unbuilt = "Poolproof was built without the Level Zero loader",
#endif
};
