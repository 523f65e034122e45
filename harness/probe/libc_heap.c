#include "probe/libc_heap.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

#if defined(__x86_64__)
#define FIRST_VERSION "GLIBC_2.2.5"
#else
#define FIRST_VERSION "GLIBC_2.17"
#endif

/* Other allocators define these names too, but without the version. The look-up allocates nothing.
 */
#define FIND(name) (__typeof__(libc.name))dlvsym(RTLD_DEFAULT, "__libc_" #name, FIRST_VERSION)

static pp_libc_allocator libc;
static size_t (*usable_size)(void *memory);

/* The first call comes before there is a second thread, since starting one allocates. */
const pp_libc_allocator *pp_libc_heap(void) {
    if (!libc.free)
        libc = (pp_libc_allocator){FIND(malloc), FIND(calloc), FIND(realloc), FIND(memalign),
                                   FIND(free)};
    return &libc;
}

/* The C library's debugging allocator has this name with the same version. */
__attribute__((constructor(101))) static void find_usable_size(void) {
    void *library = dlopen(LIBC_SO, RTLD_NOW | RTLD_NOLOAD);
    usable_size = (__typeof__(usable_size))dlvsym(library, "malloc_usable_size", FIRST_VERSION);
}

size_t pp_libc_usable_size(void *memory) {
    if (!usable_size)
        find_usable_size();
    return usable_size(memory);
}
