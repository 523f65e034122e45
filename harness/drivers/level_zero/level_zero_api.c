#include "drivers/level_zero/level_zero_api.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void *loader;
static char error[400];

static const char *load(void) {
    if (!loader)
        loader = dlopen("libze_loader.so.1", RTLD_LAZY);
    if (loader)
        return NULL;
    snprintf(error, sizeof error, "%s", dlerror());
    return error;
}

void *pp_ze_symbol(const char *name) {
    return dlsym(loader, name);
}

static const char *explain(ze_result_t result) {
    const char *tapped = getenv(PP_TAPPED_LEVEL_ZERO);
    if (tapped && !dlopen(tapped, RTLD_LAZY))
        snprintf(error, sizeof error, "%s", dlerror());
    else if (result == ZE_RESULT_SUCCESS)
        snprintf(error, sizeof error, "the driver has no device");
    else
        snprintf(error, sizeof error, "the driver did not start (error %#x)", result);
    return error;
}

const char *pp_ze_start(pp_ze_platform *platform) {
    const char *missing = load();
    if (missing)
        return missing;
    uint32_t drivers = 1;
    platform->device_count = PP_ZE_MOST_DEVICES;
    ze_result_t result = PP_ZE(zeInit, 0);
    if (result == ZE_RESULT_SUCCESS)
        result = PP_ZE(zeDriverGet, &drivers, &platform->driver);
    if (result != ZE_RESULT_SUCCESS || drivers == 0)
        return explain(result);
    result = PP_ZE(zeDriverGetApiVersion, platform->driver, &platform->version);
    if (result == ZE_RESULT_SUCCESS)
        result = PP_ZE(zeDeviceGet, platform->driver, &platform->device_count, platform->devices);
    return result == ZE_RESULT_SUCCESS && platform->device_count > 0 ? NULL : explain(result);
}
