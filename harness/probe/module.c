#include "probe/module.h"

#include <dlfcn.h>
#include <link.h>
#include <stddef.h>

static const struct link_map *find_map(uintptr_t address) {
#if __GLIBC_PREREQ(2, 35)
    struct dl_find_object found;
    return _dl_find_object((void *)address, &found) == 0 ? found.dlfo_link_map : NULL;
#else
    Dl_info ignored;
    void *map;
    return dladdr1((void *)address, &ignored, &map, RTLD_DL_LINKMAP) ? map : NULL;
#endif
}

bool pp_module_find(uintptr_t address, pp_module *module) {
    const struct link_map *map = find_map(address);
    if (map)
        *module = (pp_module){map->l_name, map->l_addr};
    return map != NULL;
}

/* The linker's names for the probe's first byte, and for the end of its code. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));

bool pp_module_is_probe(uintptr_t address) {
    return pp_range_holds((pp_range){(uintptr_t)__ehdr_start, (uintptr_t)__etext}, address);
}

typedef struct range_search {
    uintptr_t address;
    pp_range found;
} range_search;

static int match_range(struct dl_phdr_info *module, size_t size, void *context) {
    (void)size;
    range_search *search = context;
    pp_range range = {UINTPTR_MAX, 0};
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD)
            continue;
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (start < range.start)
            range.start = start;
        if (start + segment->p_memsz > range.end)
            range.end = start + segment->p_memsz;
    }
    if (!range.end || !pp_range_holds(range, search->address))
        return 0;
    search->found = range;
    return 1;
}

pp_range pp_module_range(uintptr_t address) {
    range_search search = {.address = address};
    dl_iterate_phdr(match_range, &search);
    return search.found;
}

pp_range pp_module_range_quickly(uintptr_t address) {
#if __GLIBC_PREREQ(2, 35)
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return (pp_range){0};
    return (pp_range){(uintptr_t)found.dlfo_map_start, (uintptr_t)found.dlfo_map_end};
#else
    return pp_module_range(address);
#endif
}

pp_range pp_module_function(const char *name) {
    void *function = dlsym(RTLD_DEFAULT, name);
    Dl_info ignored;
    void *entry = NULL;
    if (!function || !dladdr1(function, &ignored, &entry, RTLD_DL_SYMENT) || !entry)
        return (pp_range){0};
    const ElfW(Sym) *symbol = entry;
    return (pp_range){(uintptr_t)function, (uintptr_t)function + symbol->st_size};
}
