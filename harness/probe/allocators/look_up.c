/* A library that opens an allocator for itself, as oneTBB does, asks it for its functions by name.
 * It gets the probe's, as it would have by linking. */
#include "probe/module.h"

#include <dlfcn.h>
#include <string.h>

typedef void *look_up(void *library, const char *name);

static look_up *original(void) {
    static look_up *_Atomic found;
    if (!found)
        found = (look_up *)dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.34");
    return found;
}

static bool may_be_allocators(const char *name) {
    static const char *const prefixes[] = {"mi_", "tc_", "scalable_", "_Zn", "_Zd"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return strstr(name, "alloc") || strstr(name, "free") || strstr(name, "memalign");
}

__attribute__((noinline)) static void *look_up_allocator(void *library, const char *name) {
    void *ours = original()(RTLD_DEFAULT, name), *theirs = original()(library, name);
    return theirs && pp_module_is_probe((uintptr_t)ours) ? ours : theirs;
}

void *dlsym(void *library, const char *name) {
    if (library != RTLD_DEFAULT && library != RTLD_NEXT &&
        !pp_module_is_probe((uintptr_t)__builtin_return_address(0)) && may_be_allocators(name))
        return look_up_allocator(library, name);
    /* This must be a tail call: the answer depends on who the caller is. */
    return original()(library, name);
}
