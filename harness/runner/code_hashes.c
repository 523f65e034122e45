#include "runner/code_hashes.h"

#include "runner/layout.h"

#include <gelf.h>
#include <glib.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

/* Leaves out the debug information, the build id and the search path, which differ with the folder
 * that the same source was built in. Returns 0 for a file that has no sections. */
static uint64_t hash_sections(char *bytes, size_t size) {
    elf_version(EV_CURRENT);
    Elf *file = elf_memory(bytes, size);
    uint64_t hash = 0;
    GElf_Shdr head;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file, section));) {
        const Elf_Data *data = elf_rawdata(section, NULL);
        if (data && gelf_getshdr(section, &head) && head.sh_flags & SHF_ALLOC &&
            (head.sh_type == SHT_PROGBITS || head.sh_type == SHT_RELA))
            hash = XXH3_64bits_withSeed(data->d_buf, data->d_size, hash);
    }
    elf_end(file);
    return hash;
}

json_t *pp_code_hash(const char *path) {
    g_autofree char *bytes = NULL;
    size_t size;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        !g_file_get_contents(path, &bytes, &size, NULL))
        return NULL;
    uint64_t hash = hash_sections(bytes, size);
    return json_sprintf("%016" PRIx64, hash ? hash : XXH3_64bits(bytes, size));
}

/* A path below the working folder stays relative, so that a checkout can be moved. */
void pp_code_add(json_t *code, const char *path) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    /* JSON cannot hold every path, but can hold its URI. */
    g_autofree char *key = g_utf8_validate(absolute, -1, NULL)
                               ? g_strdup(pp_layout_shorten(absolute))
                               : g_filename_to_uri(absolute, NULL, NULL);
    if (!json_object_get(code, key))
        json_object_set_new(code, key, pp_code_hash(path));
}

void pp_code_add_loaded(json_t *code, const pp_outcome *outcome) {
    size_t used = MIN(outcome->loaded_length, sizeof outcome->loaded);
    for (size_t at = 0; at < used; at++) {
        g_autofree char *path =
            g_strndup(outcome->loaded + at, strnlen(outcome->loaded + at, used - at));
        if (*path)
            pp_code_add(code, path);
        at += strlen(path);
    }
    /* A trial that fails ends before it can list its libraries, but its stacks name them. */
    for (const pp_finding *finding = outcome->findings;
         finding < outcome->findings + PP_OUTCOME_FINDINGS && finding->kind; finding++) {
        for (size_t i = 0; i < MIN(finding->module_count, PP_FINDING_MODULES); i++) {
            g_autofree char *path = g_strndup(finding->modules[i], sizeof finding->modules[i]);
            pp_code_add(code, path);
        }
    }
}

bool pp_code_has_changed(const char *path, const json_t *hash) {
    g_autofree char *decoded = g_filename_from_uri(path, NULL, NULL);
    json_t *now = pp_code_hash(decoded ? decoded : path);
    bool same = json_equal(now, hash);
    json_decref(now);
    return !same;
}
