#include "loader/twin.h"

#include "loader/likeness.h"

#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The types of the notes that PoolproofMark.cmake writes. */
enum {
    NAMES_ITS_TWIN = 1,
    IS_A_TWIN = 2
};

typedef struct note {
    size_t size;
    unsigned char bytes[64];
} note;

static char used[PATH_MAX + sizeof ".instrumented"], ignored[4 * PATH_MAX];

static bool read_at(FILE *file, size_t offset, void *into, size_t size) {
    return pread(fileno(file), into, size, (off_t)offset) == (ssize_t)size;
}

static bool search_segment(FILE *file, const ElfW(Phdr) * segment, const char *owner, unsigned type,
                           note *found) {
    size_t mask = segment->p_align == 8 ? 7 : 3, end = segment->p_offset + segment->p_filesz;
    ElfW(Nhdr) header;
    char name[16];
    for (size_t at = segment->p_offset; at < end && read_at(file, at, &header, sizeof header);) {
        size_t content = (at + sizeof header + header.n_namesz + mask) & ~mask;
        if (header.n_type == type && header.n_namesz == strlen(owner) + 1 &&
            read_at(file, at + sizeof header, name, header.n_namesz) &&
            memcmp(name, owner, header.n_namesz) == 0 && header.n_descsz <= sizeof found->bytes) {
            found->size = header.n_descsz;
            return read_at(file, content, found->bytes, found->size);
        }
        at = (content + header.n_descsz + mask) & ~mask;
    }
    return false;
}

/* By hand, since a library for it would make each of the worker's forks dearer. */
static bool read_note(const char *path, const char *owner, unsigned type, note *found) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;
    bool is_found = false;
    if (read_at(file, 0, &header, sizeof header) && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0)
        for (size_t index = 0; index < header.e_phnum && !is_found; index++)
            is_found =
                read_at(file, header.e_phoff + index * sizeof segment, &segment, sizeof segment) &&
                segment.p_type == PT_NOTE && search_segment(file, &segment, owner, type, found);
    fclose(file);
    return is_found;
}

/* Returns null, or why the twin is not taken for the plug-in's. */
static const char *doubt(const char *plugin, const char *twin) {
    static const char another_build[] = "it is not from the same build as the plug-in";
    note wanted, actual;
    if (!read_note(plugin, "Poolproof", NAMES_ITS_TWIN, &wanted))
        return read_note(twin, "Poolproof", IS_A_TWIN, &actual) ? another_build
                                                                : pp_likeness_doubt(plugin, twin);
    bool matches = read_note(twin, "GNU", NT_GNU_BUILD_ID, &actual) && actual.size == wanted.size &&
                   memcmp(actual.bytes, wanted.bytes, wanted.size) == 0;
    return matches ? NULL : another_build;
}

const char *pp_twin_find(const char *path) {
    used[0] = ignored[0] = '\0';
    const char *ending = strrchr(path, '.');
    if (!ending || strcmp(ending, ".so") != 0)
        return NULL;
    char twin[sizeof used];
    snprintf(twin, sizeof twin, "%.*s.instrumented.so", (int)(ending - path), path);
    if (access(twin, F_OK) != 0)
        return NULL;
    const char *reason = doubt(path, twin);
    if (reason)
        snprintf(ignored, sizeof ignored,
                 "The twin %s was not used, because %s. Build both again, best with "
                 "poolproof_add_backend(), or delete the twin.",
                 twin, reason);
    else
        memcpy(used, twin, sizeof used);
    return pp_twin_used();
}

const char *pp_twin_used(void) {
    return used[0] ? used : NULL;
}

const char *pp_twin_ignored(void) {
    return ignored[0] ? ignored : NULL;
}
