#include "loader/likeness.h"

#include "text/name_hash.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* One build makes both, though a busy one may do much else in between. */
#define MOST_MINUTES_APART 10

/* libdw is open only while it is needed: the worker forks for every trial, and pays for each
 * library that it has mapped. */
static void *libdw;
#define DW(function, ...) ((__typeof__(function) *)dlsym(libdw, #function))(__VA_ARGS__)

/* Sets of hashes, as tsearch trees. */
typedef struct survey {
    void *calls;      /* the functions of other libraries that the source names */
    void *lines;      /* those with any code, in the files that were compiled but not in headers */
    void *statements; /* those of them on which a statement begins */
    size_t units;
} survey;

static double earlier, later; /* when the two were written */
static char edited[PATH_MAX]; /* a source that was written between those times */

static double written(const char *path) {
    struct stat status;
    return stat(path, &status)
               ? 0
               : (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9;
}

static int compare(const void *one, const void *other) {
    return ((uintptr_t)one > (uintptr_t)other) - ((uintptr_t)one < (uintptr_t)other);
}

static void add(void **set, const char *name, int number) {
    tsearch((void *)(uintptr_t)(pp_name_hash(name, strlen(name)) + (unsigned)number), set, compare);
}

/* Instrumentation adds calls to the compiler's own functions, and changes which are inlined. */
static bool is_up_to_the_compiler(const char *name) {
    return name[0] == '_' || strncmp(name, "mem", 3) == 0 || strncmp(name, "str", 3) == 0 ||
           strcmp(name, "bcmp") == 0;
}

static void survey_calls(Elf *elf, survey *self) {
    GElf_Shdr header;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; (section = DW(elf_nextscn, elf, section));) {
        if (!DW(gelf_getshdr, section, &header) || header.sh_type != SHT_DYNSYM)
            continue;
        Elf_Data *symbols = DW(elf_getdata, section, NULL);
        for (int index = 1; DW(gelf_getsym, symbols, index, &symbol); index++) {
            const char *name = DW(elf_strptr, elf, header.sh_link, symbol.st_name);
            if (name && symbol.st_shndx == SHN_UNDEF && !is_up_to_the_compiler(name))
                add(&self->calls, name, 0);
        }
    }
}

static void look_for_edits(Dwarf_Die *unit) {
    Dwarf_Attribute attribute;
    const char *folder = DW(dwarf_formstring, DW(dwarf_attr, unit, DW_AT_comp_dir, &attribute));
    Dwarf_Files *files;
    size_t count;
    if (DW(dwarf_getsrcfiles, unit, &files, &count) != 0)
        return;
    for (size_t index = 0; index < count; index++) {
        const char *name = DW(dwarf_filesrc, files, index, NULL, NULL);
        char path[sizeof edited];
        if (name[0] == '/' || !folder)
            snprintf(path, sizeof path, "%s", name);
        else
            snprintf(path, sizeof path, "%s/%s", folder, name);
        double time = written(path);
        if (time > earlier && time <= later)
            memcpy(edited, path, sizeof edited);
    }
}

static void survey_unit(Dwarf_Die *unit, survey *self) {
    const char *compiled = DW(dwarf_diename, unit);
    Dwarf_Lines *lines;
    size_t count;
    if (!compiled || DW(dwarf_getsrclines, unit, &lines, &count) != 0)
        return;
    self->units++;
    look_for_edits(unit);
    for (size_t index = 0; index < count; index++) {
        Dwarf_Line *line = DW(dwarf_onesrcline, lines, index);
        const char *file = DW(dwarf_linesrc, line, NULL, NULL);
        int number = 0;
        bool begins_statement = false;
        DW(dwarf_lineno, line, &number);
        DW(dwarf_linebeginstatement, line, &begins_statement);
        if (!file || strcmp(basename(file), basename(compiled)) != 0)
            continue;
        add(&self->lines, basename(file), number);
        if (begins_statement)
            add(&self->statements, basename(file), number);
    }
}

static bool take_survey(const char *path, survey *self) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    Elf *elf = DW(elf_begin, file, ELF_C_READ_MMAP, NULL);
    bool is_elf = DW(elf_kind, elf) == ELF_K_ELF;
    survey_calls(elf, self);
    Dwarf *dwarf = is_elf ? DW(dwarf_begin_elf, elf, DWARF_C_READ, NULL) : NULL;
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL; DW(dwarf_get_units, dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;)
        survey_unit(&unit, self);
    DW(dwarf_end, dwarf);
    DW(elf_end, elf);
    close(file);
    return is_elf;
}

typedef struct search {
    void *among;
    size_t sought, missing;
} search;

static void seek(const void *node, VISIT visit, void *context) {
    search *self = context;
    if (visit == postorder || visit == leaf) {
        self->sought++;
        self->missing += !tfind(*(void *const *)node, &self->among, compare);
    }
}

/* Whether `among` lacks more of `set` than `spare` and `percent` of it allow. */
static bool lacks(void *among, void *set, size_t spare, size_t percent) {
    search result = {.among = among};
    twalk_r(set, seek, &result);
    return result.missing > spare + result.sought * percent / 100;
}

static const char *difference(const survey *plugin, const survey *twin) {
    static char text[sizeof edited + 64];
    if (edited[0]) {
        snprintf(text, sizeof text, "%s was edited between its build and the plug-in's", edited);
        return text;
    }
    if (lacks(twin->calls, plugin->calls, 0, 0) || lacks(plugin->calls, twin->calls, 0, 0))
        return "it does not call the same functions as the plug-in";
    /* The optimiser drops a few lines from one and not the other, and each instrumented file ends
     * with a constructor. */
    if (plugin->units && twin->units &&
        (lacks(twin->lines, plugin->statements, 0, 1) ||
         lacks(plugin->lines, twin->statements, twin->units, 1)))
        return "it was not compiled from the same lines, or with the same options, as the plug-in";
    return NULL;
}

static void keep(void *hash) {
    (void)hash;
}

const char *pp_likeness_doubt(const char *plugin, const char *twin) {
    double one = written(plugin), other = written(twin);
    earlier = one < other ? one : other;
    later = one < other ? other : one;
    edited[0] = '\0';
    if (later - earlier > MOST_MINUTES_APART * 60)
        return one < other ? "it was written long after the plug-in"
                           : "it was written long before the plug-in";
    if (!(libdw = dlopen("libdw.so.1", RTLD_NOW | RTLD_LOCAL)))
        return "libdw.so.1, which would compare it with the plug-in, does not load";
    DW(elf_version, EV_CURRENT);
    survey both[2] = {0};
    const char *doubt = take_survey(plugin, &both[0]) && take_survey(twin, &both[1])
                            ? difference(&both[0], &both[1])
                            : "it cannot be read as a shared library";
    for (survey *each = both; each < both + 2; each++) {
        tdestroy(each->calls, keep);
        tdestroy(each->lines, keep);
        tdestroy(each->statements, keep);
    }
    dlclose(libdw);
    return doubt;
}
