#include "explore/executable.h"

#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char pp_executable_sanitized[] =
    "is linked with a sanitizer's run-time, such as libtsan, which takes over the same calls as "
    "the scheduler; compile with -fsanitize=thread, but link with -lpoolproof-probe instead";

static int open_on_path(const char *name) {
    if (strchr(name, '/'))
        return open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    for (const char *folder = getenv("PATH"); folder && *folder;) {
        int length = (int)strcspn(folder, ":");
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s%s%s", length, folder, length ? "/" : "", name);
        if (access(path, X_OK) == 0)
            return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        folder += length + (folder[length] == ':');
    }
    return -1;
}

static bool has_interpreter(Elf *elf) {
    GElf_Phdr header;
    for (int index = 0; gelf_getphdr(elf, index, &header); index++)
        if (header.p_type == PT_INTERP)
            return true;
    return false;
}

static bool begins_with_any(const char *name, const char *const *prefixes) {
    for (; name && *prefixes; prefixes++)
        if (strncmp(name, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

/* gcc's run-times are libraries that a program needs, and clang's are linked into it. */
static bool names_sanitizer(Elf *elf, Elf_Scn *section) {
    static const char *const libraries[] = {"libtsan.", "libasan.", "libclang_rt.tsan",
                                            "libclang_rt.asan", NULL};
    static const char *const symbols[] = {"__tsan_init", "__asan_init", "__msan_init", NULL};
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header))
        return false;
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Dyn entry;
    for (int index = 0; header.sh_type == SHT_DYNAMIC && gelf_getdyn(data, index, &entry); index++)
        if (entry.d_tag == DT_NEEDED &&
            begins_with_any(elf_strptr(elf, header.sh_link, entry.d_un.d_val), libraries))
            return true;
    GElf_Sym symbol;
    bool lists_symbols = header.sh_type == SHT_DYNSYM || header.sh_type == SHT_SYMTAB;
    for (int index = 0; lists_symbols && gelf_getsym(data, index, &symbol); index++)
        if (symbol.st_shndx != SHN_UNDEF &&
            begins_with_any(elf_strptr(elf, header.sh_link, symbol.st_name), symbols))
            return true;
    return false;
}

static const char *object_to(Elf *elf) {
    if (elf_kind(elf) != ELF_K_ELF)
        return NULL; /* a script, or something that exec will refuse in its own words */
    if (!has_interpreter(elf))
        return "is statically linked, so its pthread calls cannot be intercepted; link it "
               "dynamically";
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (names_sanitizer(elf, section))
            return pp_executable_sanitized;
    return NULL;
}

const char *pp_executable_objection(const char *name) {
    int file = open_on_path(name);
    if (file < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    const char *objection = object_to(elf);
    elf_end(elf);
    close(file);
    return objection;
}
