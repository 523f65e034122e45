#include "runner/discover.h"

#include "contract/contract.h"
#include "reports/memory.h"
#include "reports/printable.h"
#include "runner/layout.h"

#include <errno.h>
#include <fts.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static size_t without_extension(const char *path) {
    return strlen(path) - (*path && g_str_has_suffix(path + 1, ".lua") ? strlen(".lua") : 0);
}

char *pp_source_stem(const pp_source *source) {
    const char *stem = source->path + source->stem_start;
    return pp_printable_name(stem, without_extension(stem));
}

/* Takes `path`. */
static void add(pp_sources *sources, char *path, size_t stem_start, bool named) {
    if (strcmp(basename(path), PP_OWN_CLAUSES_FILE) == 0) {
        free(path);
        return;
    }
    const char *in_suite = pp_layout_below(path, pp_layout_suite());
    sources->items = pp_grow(sources->items, sources->count, sizeof *sources->items);
    sources->items[sources->count++] = (pp_source){
        .path = path,
        .stem_start = in_suite ? (size_t)(in_suite - path) : stem_start,
        .shipped = in_suite,
        .named = named,
    };
}

static bool holds_no_scenarios(const FTSENT *entry) {
    const char *in_suite = pp_layout_below(entry->fts_path, pp_layout_suite());
    if (entry->fts_level == FTS_ROOTLEVEL)
        return false;
    return entry->fts_name[0] == '.' || strcmp(entry->fts_name, "lib") == 0 ||
           (in_suite && strcmp(in_suite, "contract") == 0);
}

static bool add_folder(pp_sources *sources, const char *given) {
    char *root = realpath(given, NULL);
    FTS *walk = root ? fts_open((char *[]){root, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL) : NULL;
    bool readable = walk || pp_complain("cannot read %s: %s", given, strerror(errno));
    for (FTSENT *entry; walk && readable && (entry = fts_read(walk));) {
        bool is_lua = without_extension(entry->fts_name) < entry->fts_namelen;
        if (holds_no_scenarios(entry))
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
            readable =
                pp_complain("cannot read %s: %s", entry->fts_path, strerror(entry->fts_errno));
        /* One that cannot be read becomes an error in the report, where it is not overlooked. */
        else if (is_lua && (entry->fts_info == FTS_F || entry->fts_info == FTS_SLNONE ||
                            entry->fts_info == FTS_NS))
            add(sources, pp_copy(entry->fts_path), strlen(root) + (root[1] != '\0'), false);
    }
    if (walk)
        fts_close(walk);
    free(root);
    return readable;
}

static bool add_path(pp_sources *sources, const char *given) {
    struct stat status;
    if (stat(given, &status) != 0)
        return pp_complain("cannot read %s: %s", given, strerror(errno));
    if (S_ISDIR(status.st_mode))
        return add_folder(sources, given);
    if (!S_ISREG(status.st_mode))
        return pp_complain("%s is neither a file nor a folder", given);
    char *path = pp_layout_absolute(given);
    if (!path)
        return pp_complain("cannot read %s: %s", given, strerror(errno));
    add(sources, path, (size_t)(basename(path) - path), true);
    return true;
}

/* Among mentions of one file, that with the longest stem comes first. */
static int by_path(const void *left, const void *right) {
    const pp_source *one = left, *other = right;
    int order = strcmp(one->path, other->path);
    return order ? order
                 : (one->stem_start > other->stem_start) - (one->stem_start < other->stem_start);
}

static int by_stem(const void *left, const void *right) {
    const pp_source *one = left, *other = right;
    return strcmp(one->path + one->stem_start, other->path + other->stem_start);
}

static void drop_repeats(pp_sources *sources) {
    qsort(sources->items, sources->count, sizeof *sources->items, by_path);
    size_t kept = 1;
    for (size_t i = 1; i < sources->count; i++) {
        pp_source *last = &sources->items[kept - 1];
        if (strcmp(sources->items[i].path, last->path) == 0) {
            last->named |= sources->items[i].named;
            free(sources->items[i].path);
        } else {
            sources->items[kept++] = sources->items[i];
        }
    }
    sources->count = kept;
}

static bool lengthen_stem(pp_source *source) {
    if (source->shipped || source->stem_start <= 1)
        return false;
    const char *slash = memrchr(source->path, '/', source->stem_start - 1);
    source->stem_start = (size_t)(slash - source->path) + 1;
    return true;
}

/* Files with one stem each take in the folder above, until they differ. */
static void separate_stems(pp_sources *sources) {
    for (bool changed = true; changed;) {
        changed = false;
        qsort(sources->items, sources->count, sizeof *sources->items, by_stem);
        for (size_t first = 0, end; first < sources->count; first = end) {
            for (end = first + 1; end < sources->count; end++) {
                if (by_stem(&sources->items[first], &sources->items[end]) != 0)
                    break;
            }
            for (size_t i = first; i < end && end - first > 1; i++)
                changed |= lengthen_stem(&sources->items[i]);
        }
    }
}

bool pp_discover(pp_sources *sources, pp_words paths) {
    *sources = (pp_sources){0};
    if (!paths.count && !add_folder(sources, pp_layout_suite()))
        return false;
    for (size_t i = 0; i < paths.count; i++) {
        if (!add_path(sources, paths.items[i]))
            return false;
    }
    if (!sources->count)
        return pp_complain("found no scenario file (*.lua) in %s%s",
                           paths.count ? paths.items[0] : pp_layout_suite(),
                           paths.count > 1 ? " or the other paths" : "");
    drop_repeats(sources);
    separate_stems(sources);
    return true;
}

bool pp_sources_read_clauses(const pp_sources *sources) {
    for (size_t i = 0; i < sources->count; i++) {
        const char *problem = pp_contract_include(sources->items[i].path);
        if (problem)
            return pp_complain("%s", problem);
    }
    return true;
}

void pp_sources_free(pp_sources *sources) {
    for (size_t i = 0; i < sources->count; i++)
        free(sources->items[i].path);
    free(sources->items);
}

/* Whether the module name that `text` begins with is the file `path`, as `folder` sees it. */
static bool names_file(const char *text, const char *folder, int folder_length, const char *path) {
    char *name = g_strdelimit(g_strndup(text, strcspn(text, "\"']\n")), ".", '/');
    char *file = pp_format("%.*s%s.lua", folder_length, folder, name);
    char *package = pp_format("%.*s%s/init.lua", folder_length, folder, name);
    bool same = strcmp(path, file) == 0 || strcmp(path, package) == 0;
    free(package);
    free(file);
    free(name);
    return same;
}

/* The text is searched, because a `require` may stand in a function that has not yet run. */
static bool requires_file(const pp_source *source, const char *path) {
    int folder_length = (int)(basename(source->path) - source->path);
    if (strncmp(path, source->path, (size_t)folder_length) != 0)
        return false;
    char *text = NULL;
    g_file_get_contents(source->path, &text, NULL, NULL);
    bool found = false;
    for (const char *at = text; at && !found && (at = strstr(at, "require"));) {
        at += strlen("require");
        found = names_file(at + strspn(at, " \t\r\n(,\"'["), source->path, folder_length, path);
    }
    free(text);
    return found;
}

bool pp_source_is_required(const pp_sources *sources, const pp_source *module) {
    for (const pp_source *other = sources->items; other < sources->items + sources->count;
         other++) {
        if (other != module && requires_file(other, module->path))
            return true;
    }
    return false;
}
