#include "event_pool.h"
#include "library.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Unified Runtime has two implementations on Level Zero, which it calls adapters too. */
static const struct implementation {
    const char *name, *library;
    pp_backend_bound bounds[2];
} implementations[] = {
    /* It reclaims a command list's events once that holds 1,000. */
    {"v1", UR_LIBRARY_FOLDER "/libur_adapter_level_zero.so.0", {{"event_pool.slack", 1024}}},
    {"v2", UR_LIBRARY_FOLDER "/libur_adapter_level_zero_v2.so.0", {{NULL, 0}}},
};

/* What this takes, the process keeps. */
static bool find_devices(const struct implementation *chosen) {
    if (setenv("UR_ADAPTERS_FORCE_LOAD", chosen->library, 1) ||
        setenv("UR_L0_USE_IMMEDIATE_COMMANDLISTS", "1", 0))
        return false;
    ur_adapter_handle_t adapter = NULL;
    ur_platform_handle_t platform = NULL;
    return !urLoaderInit(0, NULL) && !urAdapterGet(1, &adapter, NULL) && adapter &&
           !urPlatformGet(adapter, 1, &platform, NULL) && platform &&
           !urDeviceGet(platform, UR_DEVICE_TYPE_GPU, MOST_DEVICES, unified_devices,
                        &unified_device_count);
}

static const struct implementation *choose(const char *name) {
    for (size_t i = 0; i < sizeof implementations / sizeof *implementations; i++)
        if (!name || strcmp(name, implementations[i].name) == 0)
            return &implementations[i];
    return NULL;
}

pp_backend_status pp_backend_open(const pp_backend_host *host, const pp_backend **backend) {
    static char version[48];
    static const pp_backend description = {
        .size = sizeof description,
        .version = PP_BACKEND_VERSION,
        .name = "unified-runtime",
        .library_version = version,
        .event_pool = &unified_event_pool,
    };
    unified_host = host;
    const struct implementation *chosen = choose(host->option("adapter"));
    if (!chosen) {
        host->explain("the option adapter must be v1 or v2");
        return PP_BACKEND_INVALID;
    }
    if (!find_devices(chosen)) {
        host->explain("Unified Runtime found no Level Zero GPU");
        return PP_BACKEND_DRIVER;
    }
    snprintf(version, sizeof version, "%d.%d, Level Zero adapter %s",
             UR_MAJOR_VERSION(UR_API_VERSION_CURRENT), UR_MINOR_VERSION(UR_API_VERSION_CURRENT),
             chosen->name);
    unified_event_pool.component.bounds = chosen->bounds;
    *backend = &description;
    return PP_BACKEND_OK;
}
