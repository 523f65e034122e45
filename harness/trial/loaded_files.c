#include "trial/loaded_files.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/param.h>

static pp_outcome *current;
static _Atomic unsigned long long libraries_noted; /* the loader's count of those it has added */
static int (*real_dlclose)(void *library);

void pp_loaded_attach(pp_outcome *outcome) {
    current = outcome;
}

/* Each path stands between two NULs, so that a search finds no tail of another. */
void pp_loaded_note(const char *path) {
    if (!current)
        return;
    size_t size = strlen(path) + 1, used = MIN(current->loaded_length, sizeof current->loaded);
    for (const char *at = current->loaded;
         (at = memmem(at, used - (size_t)(at - current->loaded), path, size)); at++)
        if (at > current->loaded && !at[-1])
            return;
    size_t start = atomic_fetch_add(&current->loaded_length, size + 1) + 1;
    if (start + size < sizeof current->loaded)
        memcpy(current->loaded + start, path, size);
}

static int note_library(struct dl_phdr_info *library, size_t size, void *added) {
    (void)size;
    *(unsigned long long *)added = library->dlpi_adds;
    if (library->dlpi_adds == libraries_noted)
        return 1;
    /* The program and the kernel's own library have no path. */
    if (strchr(library->dlpi_name, '/'))
        pp_loaded_note(library->dlpi_name);
    return 0;
}

void pp_loaded_note_libraries(void) {
    unsigned long long added = 0;
    dl_iterate_phdr(note_library, &added);
    if (added != libraries_noted)
        libraries_noted = added;
}

__attribute__((constructor)) static void find_dlclose(void) {
    real_dlclose = (int (*)(void *))dlsym(RTLD_NEXT, "dlclose");
}

/* A library that is unloaded again would be gone by the end of the trial. */
__attribute__((visibility("default"))) int dlclose(void *library) {
    if (!real_dlclose)
        find_dlclose();
    if (current)
        pp_loaded_note_libraries();
    return real_dlclose(library);
}
