#include "check/executable.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char pp_executable_sanitized[] =
    "is linked with a sanitizer's run-time, such as libtsan, which takes over the same calls as "
    "the scheduler; compile with -fsanitize=thread, but link with -lpoolproof-probe instead";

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

/* The first is in a static copy of GoogleTest, and the second names a shared one. */
static bool holds_gtest(Elf *elf) {
    static const char *const marks[] = {"Repeating all tests (iteration", "libgtest.so"};
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_flags & (SHF_WRITE | SHF_EXECINSTR) ||
            !(header.sh_flags & SHF_ALLOC))
            continue;
        const Elf_Data *data = elf_rawdata(section, NULL);
        for (size_t index = 0; data && data->d_buf && index < 2; index++)
            if (memmem(data->d_buf, data->d_size, marks[index], strlen(marks[index])))
                return true;
    }
    return false;
}

static Elf *open_elf(const char *path, int *file) {
    *file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    elf_version(EV_CURRENT);
    return elf_begin(*file, ELF_C_READ_MMAP, NULL);
}

pp_executable pp_executable_inspect(const char *path) {
    int file;
    Elf *elf = open_elf(path, &file);
    pp_executable found = {object_to(elf), holds_gtest(elf)};
    elf_end(elf);
    close(file);
    return found;
}

static bool classify(const char *name, pp_span *span) {
    static const char *const runners[] = {"_ZN7testing4Test3RunEv", "_ZN7testing8TestInfo3RunEv",
                                          NULL};
    static const char *const framework[] = {"_ZN7testing", "_ZNK7testing", "_ZZN7testing", NULL};
    static const char *const standard[] = {"_ZNS", "_ZNKS", "_ZSt", "_ZN9__gnu_cxx", NULL};
    span->kind = begins_with_any(name, runners)     ? PP_SPAN_RUNNER
                 : begins_with_any(name, framework) ? PP_SPAN_FRAMEWORK
                                                    : PP_SPAN_STANDARD;
    return span->kind != PP_SPAN_STANDARD || begins_with_any(name, standard);
}

static int by_start(const void *left, const void *right) {
    const pp_span *one = left, *other = right;
    return (one->start > other->start) - (one->start < other->start);
}

/* Returns whether it met the code that runs a test. */
static bool add_spans(Elf *elf, Elf_Scn *section, pp_link *link) {
    GElf_Shdr header;
    GElf_Sym symbol;
    bool has_runner = false;
    if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB)
        return false;
    Elf_Data *data = elf_getdata(section, NULL);
    for (int index = 0; gelf_getsym(data, index, &symbol); index++) {
        pp_span span = {symbol.st_value, symbol.st_value + symbol.st_size, PP_SPAN_STANDARD};
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !symbol.st_size ||
            !classify(elf_strptr(elf, header.sh_link, symbol.st_name), &span))
            continue;
        if (link->span_count == PP_LINK_SPANS)
            return false;
        link->spans[link->span_count++] = span;
        has_runner |= span.kind == PP_SPAN_RUNNER;
    }
    return has_runner;
}

void pp_executable_find_gtest(const char *path, pp_link *link) {
    int file;
    Elf *elf = open_elf(path, &file);
    bool complete = false;
    link->span_count = 0;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        complete |= add_spans(elf, section, link);
    link->span_count = complete ? link->span_count : 0;
    qsort(link->spans, link->span_count, sizeof *link->spans, by_start);
    elf_end(elf);
    close(file);
}
