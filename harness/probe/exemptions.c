#include "probe/exemptions.h"

#include "probe/module.h"

#include <string.h>
#include <sys/auxv.h>

/* It also allocates for thread start and thread-local storage, and exits if it cannot. */
static pp_range dynamic_loader;

/* The C library aborts if the first cannot allocate, and keeps the second's buffers for itself. */
static pp_range thread_atexit, stream_buffer;

static _Atomic bool every_mapping;
static bool (*bears_faults)(void);

__attribute__((constructor(101))) static void prepare(void) {
    dynamic_loader = pp_module_range(getauxval(AT_BASE));
    thread_atexit = pp_module_function("__cxa_thread_atexit_impl");
    stream_buffer = pp_module_function("_IO_file_doallocate");
}

bool pp_exempt_caller(uintptr_t caller) {
    return pp_range_holds(dynamic_loader, caller) || pp_range_holds(thread_atexit, caller) ||
           pp_range_holds(stream_buffer, caller);
}

static const char *file_name(uintptr_t frame) {
    pp_module module;
    const char *slash = pp_module_find(frame, &module) ? strrchr(module.path, '/') : NULL;
    return slash ? slash + 1 : "";
}

static bool begins(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool begins_with_any(const char *text, const char *const *prefixes) {
    while (*prefixes && !begins(text, *prefixes))
        prefixes++;
    return *prefixes;
}

bool pp_exempt_allocator(uintptr_t address) {
    static const char *const prefixes[] = {"libjemalloc",        "libtcmalloc", "libmimalloc",
                                           "libtbbmalloc",       "libsnmalloc", "librpmalloc",
                                           "libhardened_malloc", NULL};
    return begins_with_any(file_name(address), prefixes);
}

bool pp_exempt_driver(uintptr_t address) {
    static const char *const prefixes[] = {"libze_",          "libigc.",  "libigd",     "libiga",
                                           "libopencl-clang", "libcuda.", "libnvidia-", NULL};
    return begins_with_any(file_name(address), prefixes);
}

bool pp_exempt_mapper(uintptr_t caller) {
    return every_mapping || pp_exempt_allocator(caller);
}

void pp_exempt_every_mapping(void) {
    every_mapping = true;
}

/* These belong to the driver, and let std::bad_alloc out through a C interface. */
static bool is_level_zero_loader(const char *name) {
    return begins(name, "libze_loader.") || (begins(name, "libze_") && strstr(name, "_layer."));
}

bool pp_exempt_from_ledger(const pp_stack *stack) {
    for (uint32_t i = 0; stack && i < stack->depth; i++)
        if (is_level_zero_loader(file_name(stack->frames[i])))
            return true;
    return false;
}

/* hwloc crashes on about a quarter of its failed allocations, and a constructor that the dynamic
 * loader runs has no way to report one. */
static bool cannot_bear_failure(uintptr_t frame) {
    const char *name = file_name(frame);
    return pp_range_holds(dynamic_loader, frame) || begins(name, "libhwloc") ||
           is_level_zero_loader(name);
}

bool pp_exempt_from_faults(bool thorough) {
    if (thorough)
        return pp_stack_any(cannot_bear_failure);
    const pp_stack *stack = pp_stack_here();
    for (uint32_t i = 0; i < stack->depth; i++)
        if (cannot_bear_failure(stack->frames[i]))
            return true;
    return false;
}

void pp_exempt_faults_unless(bool (*bears)(void)) {
    bears_faults = bears;
}

bool pp_exempt_from_every_fault(void) {
    return bears_faults && !bears_faults();
}
