#include "drivers/choice.h"
#include "drivers/cuda/cuda_api.h"
#include "drivers/environment.h"
#include "drivers/level_zero/level_zero_api.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((format(printf, 2, 3))) static void say(pp_driver_description *description,
                                                      const char *format, ...) {
    size_t length = strlen(description->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(description->text + length, sizeof description->text - length, format, arguments);
    va_end(arguments);
}

static const char *library_named_by(const char *variable) {
    return getenv(PP_TAPPED_LEVEL_ZERO) ? getenv(variable) : "simulator";
}

static void say_device(pp_driver_description *description, int device, const char *name) {
    say(description, "%s%s", device == 0 ? ": " : ", ", name);
}

static void describe_cuda(pp_driver_description *description) {
    const char *missing = pp_cuda_load();
    if (missing) {
        say(description, "%s", missing);
        return;
    }
#ifdef PP_HAVE_CUDA
    int version = 0;
    PP_CUDA(cuDriverGetVersion, &version);
    say(description, "CUDA %d.%d (%s)", version / 1000, version % 1000 / 10,
        library_named_by(PP_TAPPED_CUDA));
    CUresult result = PP_CUDA(cuInit, 0);
    if (result == CUDA_SUCCESS)
        result = PP_CUDA(cuDeviceGetCount, &description->devices);
    if (description->devices == 0)
        say(description, " has no device: %s", pp_cuda_result_name(result));
    for (int device = 0; device < description->devices; device++) {
        char name[128] = "";
        PP_CUDA(cuDeviceGetName, name, sizeof name, device);
        say_device(description, device, name);
    }
#endif
}

static void describe_level_zero(pp_driver_description *description) {
    pp_ze_platform platform;
    const char *missing = pp_ze_start(&platform);
    if (missing) {
        say(description, "%s", missing);
        return;
    }
    description->devices = (int)platform.device_count;
    say(description, "Level Zero %d.%d (%s)", ZE_MAJOR_VERSION(platform.version),
        ZE_MINOR_VERSION(platform.version), library_named_by(PP_TAPPED_LEVEL_ZERO));
    for (int device = 0; device < description->devices; device++) {
        ze_device_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
        PP_ZE(zeDeviceGetProperties, platform.devices[device], &properties);
        say_device(description, device, properties.name);
    }
}

void pp_driver_describe(pp_driver_description descriptions[PP_DRIVER_APIS]) {
    descriptions[0] = (pp_driver_description){.api = "cuda"};
    descriptions[1] = (pp_driver_description){.api = "level-zero"};
    describe_cuda(&descriptions[0]);
    describe_level_zero(&descriptions[1]);
}
