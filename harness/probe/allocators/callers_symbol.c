#include "probe/allocators/callers_symbol.h"

#include "probe/module.h"
#include "probe/owner.h"
#include "probe/stack.h"

#include <dlfcn.h>
#include <stddef.h>

static void *look_from(uintptr_t frame, const char *name) {
    pp_module module;
    if (!pp_module_find(frame, &module) || !*module.path)
        return NULL;
    void *library = dlopen(module.path, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return NULL;
    void *found = dlsym(library, name);
    dlclose(library);
    return pp_module_is_probe((uintptr_t)found) ? NULL : found;
}

void *pp_callers_symbol(const char *name) {
    pp_owner owner = pp_owner_swap(PP_OWNER_HARNESS);
    const pp_stack *stack = pp_stack_here();
    void *found = NULL;
    for (uint32_t i = 0; !found && i < stack->depth; i++)
        found = look_from(stack->frames[i], name);
    if (!found)
        found = dlsym(RTLD_NEXT, name);
    pp_owner_swap(owner);
    return found;
}
