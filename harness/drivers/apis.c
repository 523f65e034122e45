#include "drivers/apis.h"

#include <string.h>

#define PP_DRIVER_API(folder) extern const pp_driver_api pp_##folder##_api;
#include "driver_apis.inc"
#undef PP_DRIVER_API

const pp_driver_api *const pp_driver_apis[PP_DRIVER_APIS + 1] = {
#define PP_DRIVER_API(folder) &pp_##folder##_api,
#include "driver_apis.inc"
};

const pp_driver_api *pp_driver_api_named(const char *name) {
    const pp_driver_api *const *api = pp_driver_apis;
    while (*api && (!name || strcmp(name, (*api)->name) != 0))
        api++;
    return *api;
}
