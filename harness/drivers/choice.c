#include "drivers/choice.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The simulator's folder. */
#define STAND_INS "POOLPROOF_STAND_INS"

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
    static const char no_room[] = "cannot set the drivers' environment: out of memory";
    static char error[PATH_MAX + 128];
    char drivers[PATH_MAX - 64], library[PATH_MAX];
    snprintf(drivers, sizeof drivers, "%s/%s", folder, system ? "tap" : "simulator");
    if (strpbrk(drivers, ":;,")) {
        snprintf(error, sizeof error,
                 "cannot load drivers from %s: the loaders split paths at ':', ';' and ','",
                 drivers);
        return error;
    }
    for (int index = 0; index < PP_DRIVER_APIS; index++) {
        const pp_driver_api *api = pp_driver_apis[index];
        if (api->unbuilt)
            continue;
        snprintf(library, sizeof library, "%s/%s", drivers, system ? api->tap : api->simulator);
        if (access(library, R_OK) != 0) {
            snprintf(error, sizeof error, "cannot read %s: the build or installation is incomplete",
                     library);
            return error;
        }
        unsetenv(api->tapped);
        if (!api->choose(library, system))
            return no_room;
    }
    if ((system ? unsetenv(STAND_INS) : setenv(STAND_INS, drivers, 1)) != 0)
        return no_room;
    return prepend_library_path(drivers) ? NULL : no_room;
}

void pp_driver_each_stand_in(void (*load)(const char *path, void *context), void *context) {
    const char *folder = getenv(STAND_INS);
    for (int index = 0; folder && index < PP_DRIVER_APIS; index++) {
        for (const char *const *name = pp_driver_apis[index]->stand_ins; name && *name; name++) {
            char path[PATH_MAX];
            snprintf(path, sizeof path, "%s/%s", folder, *name);
            load(path, context);
        }
    }
}

void pp_driver_describe(pp_driver_description descriptions[PP_DRIVER_APIS]) {
    for (int index = 0; index < PP_DRIVER_APIS; index++) {
        const pp_driver_api *api = pp_driver_apis[index];
        pp_driver_description *description = &descriptions[index];
        *description = (pp_driver_description){0};
        snprintf(description->api, sizeof description->api, "%s", api->name);
        if (api->unbuilt)
            pp_driver_say(description, "%s", api->unbuilt);
        else
            api->describe(description, getenv(api->tapped) ?: "simulator");
    }
}
