#include "probe/interpose/real.h"

#include "probe/owner.h"

#include <dlfcn.h>
#include <string.h>

#define NAME(name) #name,
static const char *const names[] = {PP_REAL_FUNCTIONS(NAME)};
static _Atomic(void *) functions[PP_REAL_COUNT];

void *pp_real_look_up(const char *name) {
    static const char condition[] = "pthread_cond_";
    pp_owner owner = pp_owner_swap(PP_OWNER_HARNESS);
    void *found = NULL;
#ifdef __x86_64__
    /* Without a version, older loaders give the condition variables of before glibc 2.3.2. */
    if (strncmp(name, condition, sizeof condition - 1) == 0 && !strstr(name, "clock"))
        found = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
#else
    (void)condition;
#endif
    if (!found)
        found = dlsym(RTLD_NEXT, name);
    /* A program that needs the probe only through another library has it after the C library. */
    if (!found)
        found = dlsym(RTLD_DEFAULT, name);
    pp_owner_swap(owner);
    return found;
}

/* Other libraries' constructors, and a sanitizer's start-up, call before ours has run. */
void *pp_real_find(pp_real_function function) {
    void *found = atomic_load_explicit(&functions[function], memory_order_relaxed);
    if (!found) {
        found = pp_real_look_up(names[function]);
        atomic_store_explicit(&functions[function], found, memory_order_relaxed);
    }
    return found;
}

/* Once for all forks, and so that no later call needs the loader's lock. */
__attribute__((constructor)) static void find_all(void) {
    for (int function = 0; function < PP_REAL_COUNT; function++)
        pp_real_find(function);
}
