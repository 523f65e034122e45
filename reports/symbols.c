#include "reports/symbols.h"

#include "reports/memory.h"
#include "reports/printable.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* From the C++ runtime, which has no header for C. */
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

typedef struct module {
    char *path;
    Dwfl *session;
    Dwfl_Module *debug; /* null if the file cannot be read */
} module;

static module *modules;
static size_t module_count;
static json_t *answers;

static Dwfl_Module *open_module(const char *path) {
    static const Dwfl_Callbacks callbacks = {
        .find_elf = dwfl_build_id_find_elf,
        .find_debuginfo = dwfl_standard_find_debuginfo,
        .section_address = dwfl_offline_section_address,
    };
    for (size_t i = 0; i < module_count; i++) {
        if (strcmp(modules[i].path, path) == 0)
            return modules[i].debug;
    }
    /* With this set, libdw would ask servers for debug information that is not installed. */
    unsetenv("DEBUGINFOD_URLS");
    Dwfl *session = pp_allocated(dwfl_begin(&callbacks));
    Dwfl_Module *debug = dwfl_report_elf(session, path, path, -1, 0, true);
    dwfl_report_end(session, NULL, NULL);
    modules = pp_grow(modules, module_count, sizeof *modules);
    modules[module_count++] = (module){pp_copy(path), session, debug};
    return debug;
}

typedef struct place {
    const char *function, *file;
    int line;
} place;

static json_t *function_name(const char *symbol) {
    char *name = pp_allocated(strndup(symbol, strcspn(symbol, "@")));
    int status;
    char *demangled =
        strncmp(name, "_Z", 2) == 0 ? __cxa_demangle(name, NULL, NULL, &status) : NULL;
    json_t *string = pp_printable_json(demangled ? demangled : name);
    free(demangled);
    free(name);
    return string;
}

static void add_frame(json_t *frames, const char *path, uint64_t offset, place where) {
    json_t *frame = json_object();
    if (where.function)
        json_object_set_new(frame, "function", function_name(where.function));
    if (where.file && where.line > 0) {
        json_object_set_new(frame, "file", pp_printable_json(where.file));
        json_object_set_new(frame, "line", json_integer(where.line));
    }
    json_object_set_new(frame, "module", pp_printable_json(basename(path)));
    json_object_set_new(frame, "offset", json_integer((json_int_t)offset));
    json_array_append_new(frames, frame);
}

/* libdw's own look-up needs .debug_aranges, which clang does not write. */
static Dwarf_Die *find_unit(Dwfl_Module *debug, uint64_t address, Dwarf_Addr *bias) {
    Dwarf_Die *unit = dwfl_module_addrdie(debug, address, bias);
    if (unit && dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    for (unit = NULL; (unit = dwfl_module_nextcu(debug, unit, bias));) {
        if (dwarf_haspc(unit, address - *bias) > 0)
            break;
    }
    return unit;
}

static place call_site(Dwarf_Die *unit, Dwarf_Die *inlined) {
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) != 0 ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return (place){0};
    return (place){.file = dwarf_filesrc(files, file, NULL, NULL), .line = (int)line};
}

/* Adds a frame for each call inlined at the address, and returns the place in the real function. */
static place add_inlined(json_t *frames, const char *path, uint64_t offset, Dwarf_Die *unit,
                         Dwarf_Addr address) {
    place where = {0};
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    if (line && dwarf_lineno(line, &where.line) == 0)
        where.file = dwarf_linesrc(line, NULL, NULL);

    /* The first list follows an inlined function to its definition; the second, to its callers. */
    Dwarf_Die *innermost = NULL, *scopes = NULL;
    int count = 0;
    if (dwarf_getscopes(unit, address, &innermost) > 0)
        count = dwarf_getscopes_die(innermost, &scopes);
    for (int i = 0; i < count && !where.function; i++) {
        if (dwarf_tag(&scopes[i]) == DW_TAG_subprogram) {
            where.function = dwarf_diename(&scopes[i]);
        } else if (dwarf_tag(&scopes[i]) == DW_TAG_inlined_subroutine) {
            where.function = dwarf_diename(&scopes[i]);
            add_frame(frames, path, offset, where);
            where = call_site(unit, &scopes[i]);
        }
    }
    free(innermost);
    free(scopes);
    return where;
}

static json_t *look_up(const char *path, uint64_t offset) {
    json_t *frames = json_array();
    place where = {0};
    Dwfl_Module *debug = open_module(path);
    if (debug) {
        Dwarf_Addr bias;
        Dwarf_Die *unit = find_unit(debug, offset, &bias);
        if (unit)
            where = add_inlined(frames, path, offset, unit, offset - bias);
        /* A C++ symbol has the class and namespace, which the debug name lacks. */
        const char *symbol = dwfl_module_addrname(debug, offset);
        if (symbol && (!where.function || strncmp(symbol, "_Z", 2) == 0))
            where.function = symbol;
    }
    add_frame(frames, path, offset, where);
    return frames;
}

const json_t *pp_symbols_find(const char *path, uint64_t offset) {
    if (!answers)
        answers = json_object();
    char *key = pp_format("%" PRIx64 " %s", offset, path);
    json_t *frames = json_object_get(answers, key);
    if (!frames) {
        frames = look_up(path, offset);
        json_object_set_new_nocheck(answers, key, frames);
    }
    free(key);
    return frames;
}

void pp_symbols_release(void) {
    for (size_t i = 0; i < module_count; i++) {
        dwfl_end(modules[i].session);
        free(modules[i].path);
    }
    free(modules);
    json_decref(answers);
    modules = NULL;
    module_count = 0;
    answers = NULL;
}
