#include "reports/symbols.h"

#include "reports/fields.h"
#include "reports/memory.h"
#include "reports/printable.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <glib.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define LAMBDA "operator()"

/* From the C++ runtime, which has no header for C. */
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

typedef struct module {
    char *path;
    Dwfl *session;
    Dwfl_Module *debug; /* null if the file cannot be read */
    char *adapter;      /* of a plug-in, the folder of the source file that opens it; or null */
} module;

static module *modules;
static size_t module_count;
static json_t *answers;

typedef struct place {
    const char *function, *file;
    const char *holder; /* of an inlined lambda; or null */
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
        json_object_set_new(frame, "function", function_name(where.holder ?: where.function));
    if (where.holder)
        json_object_set_new(frame, "function",
                            json_sprintf("%s::" LAMBDA, pp_field_text(frame, "function")));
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

/* Every lambda has one debug name. Returns the name of the function or class that holds this one,
 * or null. */
static const char *holder_of(Dwarf_Die *function) {
    Dwarf_Die declaration = *function, *scopes = NULL;
    Dwarf_Attribute attribute;
    while (dwarf_formref_die(dwarf_attr(&declaration, DW_AT_abstract_origin, &attribute)
                                 ?: dwarf_attr(&declaration, DW_AT_specification, &attribute),
                             &declaration))
        continue;
    const char *name = NULL;
    int count = dwarf_getscopes_die(&declaration, &scopes);
    for (int i = 1; i < count - 1 && !name; i++) {
        name = dwarf_diename(&scopes[i]);
        if (name && (*name == '<' || strcmp(name, LAMBDA) == 0))
            name = NULL;
        else if (name && dwarf_attr_integrate(&scopes[i], DW_AT_linkage_name, &attribute))
            name = dwarf_formstring(&attribute);
    }
    free(scopes);
    return name;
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
            if (g_strcmp0(where.function, LAMBDA) == 0)
                where.holder = holder_of(&scopes[i]);
            add_frame(frames, path, offset, where);
            where = call_site(unit, &scopes[i]);
        }
    }
    free(innermost);
    free(scopes);
    return where;
}

static place place_at(json_t *frames, const char *path, Dwfl_Module *debug, uint64_t offset) {
    Dwarf_Addr bias;
    Dwarf_Die *unit = find_unit(debug, offset, &bias);
    return unit ? add_inlined(frames, path, offset, unit, offset - bias) : (place){0};
}

static char *find_adapter(const char *path, Dwfl_Module *debug) {
    for (int i = dwfl_module_getsymtab_first_global(debug); i < dwfl_module_getsymtab(debug); i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(debug, i, &symbol, &address, NULL, NULL, NULL);
        if (!name || symbol.st_shndx == SHN_UNDEF || strcmp(name, "pp_backend_open") != 0)
            continue;
        json_t *inlined = json_array();
        place where = place_at(inlined, path, debug, address);
        json_decref(inlined);
        return where.file ? g_path_get_dirname(where.file) : NULL;
    }
    return NULL;
}

static const module *open_module(const char *path) {
    static const Dwfl_Callbacks callbacks = {
        .find_elf = dwfl_build_id_find_elf,
        .find_debuginfo = dwfl_standard_find_debuginfo,
        .section_address = dwfl_offline_section_address,
    };
    for (size_t i = 0; i < module_count; i++) {
        if (strcmp(modules[i].path, path) == 0)
            return &modules[i];
    }
    /* With this set, libdw would ask servers for debug information that is not installed. */
    unsetenv("DEBUGINFOD_URLS");
    Dwfl *session = pp_allocated(dwfl_begin(&callbacks));
    Dwfl_Module *debug = dwfl_report_elf(session, path, path, -1, 0, true);
    dwfl_report_end(session, NULL, NULL);
    modules = pp_grow(modules, module_count, sizeof *modules);
    modules[module_count] =
        (module){pp_copy(path), session, debug, debug ? find_adapter(path, debug) : NULL};
    return &modules[module_count++];
}

/* Even a stripped file lists where its functions start, for the unwinder. Returns 0 if the list is
 * missing, or not in the form that every linker writes. */
static uint64_t function_start(Dwfl_Module *debug, uint64_t offset) {
    static const unsigned char form[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                         DW_EH_PE_datarel | DW_EH_PE_sdata4};
    enum {
        HEAD_WORDS = 3 /* then two for each function, in order: its start, and its rules */
    };
    GElf_Addr bias;
    GElf_Phdr segment = {0};
    Elf *file = dwfl_module_getelf(debug, &bias);
    for (int i = 0; segment.p_type != PT_GNU_EH_FRAME; i++) {
        if (!file || !gelf_getphdr(file, i, &segment))
            return 0;
    }
    Elf_Data *list = elf_getdata_rawchunk(file, (int64_t)segment.p_offset,
                                          segment.p_filesz - segment.p_filesz % 4, ELF_T_SWORD);
    if (!list || list->d_size < HEAD_WORDS * sizeof(int32_t) ||
        memcmp(list->d_buf, form, sizeof form) != 0)
        return 0;
    const int32_t *words = list->d_buf;
    uint64_t start = 0;
    for (size_t i = HEAD_WORDS; i < list->d_size / sizeof *words; i += 2) {
        uint64_t next = segment.p_vaddr + (uint64_t)(int64_t)words[i];
        if (next <= offset && next > start)
            start = next;
    }
    return start;
}

static void mark_adapter(json_t *frames, const char *adapter) {
    for (size_t i = 0; i < json_array_size(frames); i++) {
        json_t *frame = json_array_get(frames, i);
        g_autofree char *folder = g_path_get_dirname(pp_field_text(frame, "file"));
        if (json_object_get(frame, "file") && strcmp(folder, adapter) == 0)
            json_object_set_new(frame, "adapter", json_true());
    }
}

static json_t *look_up(const char *path, uint64_t offset) {
    json_t *frames = json_array();
    place where = {0};
    const module *file = open_module(path);
    Dwfl_Module *debug = file->debug;
    if (debug) {
        where = place_at(frames, path, debug, offset);
        /* A C++ symbol has the class and namespace, which the debug name lacks. */
        const char *symbol = dwfl_module_addrname(debug, offset);
        if (symbol && (!where.function || strncmp(symbol, "_Z", 2) == 0))
            where.function = symbol;
    }
    add_frame(frames, path, offset, where);
    uint64_t start = debug && !where.function ? function_start(debug, offset) : 0;
    if (start)
        json_object_set_new(json_array_get(frames, json_array_size(frames) - 1), "start",
                            json_integer((json_int_t)start));
    if (file->adapter)
        mark_adapter(frames, file->adapter);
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
        g_free(modules[i].adapter);
    }
    free(modules);
    json_decref(answers);
    modules = NULL;
    module_count = 0;
    answers = NULL;
}
