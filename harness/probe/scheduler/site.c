#include "probe/scheduler/site.h"

#include "probe/module.h"
#include "probe/scheduler/shared_schedule.h"

enum {
    CACHED_MODULES = 4
};

uint32_t pp_site_of(uintptr_t caller) {
    static pp_range modules[CACHED_MODULES];
    static unsigned replaced;
    const pp_range *module = modules;
    while (module < modules + CACHED_MODULES && !pp_range_holds(*module, caller))
        module++;
    if (module == modules + CACHED_MODULES) {
        pp_range range = pp_module_range_quickly(caller);
        if (!pp_range_holds(range, caller))
            return 0;
        modules[++replaced % CACHED_MODULES] = range;
        module = &modules[replaced % CACHED_MODULES];
    }
    return (uint32_t)((caller - module->start) * UINT64_C(0x9e3779b97f4a7c15) >> 40) % PP_SITES;
}
