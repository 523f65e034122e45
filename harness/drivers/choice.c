#include "drivers/choice.h"
#include "drivers/environment.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CUDA_LIBRARY "libcuda.so.1"

#ifdef __aarch64__
#define CACHE_ENTRY "\t" CUDA_LIBRARY " (libc6,AArch64"
#else
#define CACHE_ENTRY "\t" CUDA_LIBRARY " (libc6,x86-64"
#endif

static const char no_room[] = "cannot set the drivers' environment: out of memory";

static bool find_in_library_path(const char *tap_folder, char found[PATH_MAX]) {
    for (const char *rest = getenv("LD_LIBRARY_PATH"); rest && *rest; rest += *rest == ':') {
        int length = (int)strcspn(rest, ":");
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s/" CUDA_LIBRARY, length, rest);
        if (length > 0 && strncmp(path, tap_folder, strlen(tap_folder)) != 0 &&
            realpath(path, found))
            return true;
        rest += length;
    }
    return false;
}

static bool find_in_loader_cache(char found[PATH_MAX]) {
    FILE *listing = popen("/sbin/ldconfig -p 2>/dev/null", "re");
    if (!listing)
        return false;
    bool is_found = false;
    for (char line[PATH_MAX]; fgets(line, sizeof line, listing);) {
        line[strcspn(line, "\n")] = '\0';
        const char *path = strchr(line, '/');
        if (!is_found && path && strncmp(line, CACHE_ENTRY, strlen(CACHE_ENTRY)) == 0)
            is_found = realpath(path, found);
    }
    pclose(listing);
    return is_found;
}

/* The tap takes the real library's name, so it needs its path: where the dynamic loader would have
 * found it, or nothing. */
static bool name_system_drivers(const char *tap_folder) {
    char cuda[PATH_MAX];
    if (!find_in_library_path(tap_folder, cuda) && !find_in_loader_cache(cuda))
        cuda[0] = '\0';
    const char *level_zero = getenv("ZE_ENABLE_ALT_DRIVERS");
    if (!level_zero || !*level_zero)
        level_zero = "libze_intel_gpu.so.1";
    /* Recent loaders would otherwise dispatch through the driver's handles, past the tap. */
    return setenv("ZE_ENABLE_LOADER_DRIVER_DDI_PATH", "0", 1) == 0 &&
           setenv(PP_TAPPED_CUDA, cuda, 1) == 0 && setenv(PP_TAPPED_LEVEL_ZERO, level_zero, 1) == 0;
}

static bool prepend_library_path(const char *folder) {
    const char *old = getenv("LD_LIBRARY_PATH");
    char *path;
    if (asprintf(&path, "%s%s%s", folder, old && *old ? ":" : "", old ? old : "") < 0)
        return false;
    bool is_set = setenv("LD_LIBRARY_PATH", path, 1) == 0;
    free(path);
    return is_set;
}

const char *pp_driver_choose(bool system, const char *folder) {
    static char error[PATH_MAX + 128];
    const char *kind = system ? "tap" : "simulator";
    char drivers[PATH_MAX - 64], level_zero[PATH_MAX];
    snprintf(drivers, sizeof drivers, "%s/%s", folder, kind);
    snprintf(level_zero, sizeof level_zero, "%s/libze_%s.so", drivers, kind);
    if (access(level_zero, R_OK) != 0) {
        snprintf(error, sizeof error, "cannot read %s: the build or installation is incomplete",
                 level_zero);
        return error;
    }
    if (strpbrk(drivers, ":;,")) {
        snprintf(error, sizeof error,
                 "cannot load drivers from %s: the loaders split paths at ':', ';' and ','",
                 drivers);
        return error;
    }
    unsetenv(PP_TAPPED_LEVEL_ZERO);
    if ((system && !name_system_drivers(drivers)) || !prepend_library_path(drivers) ||
        setenv("ZE_ENABLE_ALT_DRIVERS", level_zero, 1) != 0)
        return no_room;
    return NULL;
}
