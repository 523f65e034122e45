#include "runner/layout.h"

#include "reports/fields.h"
#include "reports/memory.h"
#include "reports/printable.h"
#include "text/suggest.h"

#include <dirent.h>
#include <errno.h>
#include <glib.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* Returns the folder that holds bin/. */
static const char *prefix(void) {
    static char path[PATH_MAX];
    if (!*path && realpath("/proc/self/exe", path)) {
        for (int level = 0; level < 2 && strrchr(path, '/'); level++)
            *strrchr(path, '/') = '\0';
    }
    return path;
}

static const char *remember(char **path, const char *relative) {
    if (!*path) {
        char *joined = pp_format("%s/%s", prefix(), relative);
        *path = realpath(joined, NULL);
        if (*path)
            free(joined);
        else
            *path = joined;
    }
    return *path;
}

const char *pp_layout_library(void) {
    static char *path;
    return remember(&path, "lib/poolproof");
}

const char *pp_layout_worker(void) {
    static char *path;
    return remember(&path, "lib/poolproof/poolproof-worker");
}

const char *pp_layout_checker(void) {
    static char *path;
    return remember(&path, "lib/poolproof/poolproof-checker");
}

const char *pp_layout_suite(void) {
    static char *path;
    return remember(&path, "share/poolproof/scenarios");
}

static int is_backend(const struct dirent *entry) {
    return g_str_has_suffix(entry->d_name, ".so") &&
           !g_str_has_suffix(entry->d_name, ".instrumented.so");
}

json_t *pp_layout_backend_names(void) {
    json_t *names = json_array();
    char *folder = pp_format("%s/backends", pp_layout_library());
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_backend, alphasort);
    for (int i = 0; i < count; i++) {
        const char *file = entries[i]->d_name;
        json_array_append_new(names, json_stringn(file, strlen(file) - strlen(".so")));
        free(entries[i]);
    }
    free(entries);
    free(folder);
    return names;
}

bool pp_layout_is_backend_file(const char *name) {
    return strchr(name, '/') || g_str_has_suffix(name, ".so");
}

static void complain_of_name(const char *name) {
    json_t *names = pp_layout_backend_names();
    pp_suggestion suggestion = {.wrong = name};
    for (size_t i = 0; i < json_array_size(names); i++)
        pp_suggestion_offer(&suggestion, pp_json_text(json_array_get(names, i)));
    if (suggestion.nearest)
        pp_complain("no backend is named '%s'; the nearest is '%s'. `poolproof list --backends` "
                    "names them all, and a plug-in of your own is given as FILE.so",
                    name, suggestion.nearest);
    else
        pp_complain("no backend is named '%s': %s/backends holds none", name, pp_layout_library());
    json_decref(names);
}

char *pp_layout_find_backend(const char *name) {
    bool is_file = pp_layout_is_backend_file(name);
    char *path = is_file ? pp_layout_absolute(name)
                         : pp_format("%s/backends/%s.so", pp_layout_library(), name);
    if (path && access(path, R_OK) == 0 && (is_file || !g_str_has_suffix(name, ".instrumented")))
        return path;
    if (is_file)
        pp_complain("cannot read the backend %s: %s", name, strerror(errno));
    else
        complain_of_name(name);
    free(path);
    return NULL;
}

char *pp_layout_absolute(const char *path) {
    const char *name = basename(path);
    char *given = pp_format("%.*s.", (int)(name - path), path);
    char *folder = realpath(given, NULL);
    free(given);
    if (!folder)
        return NULL;
    char *absolute = pp_format("%s/%s", strcmp(folder, "/") == 0 ? "" : folder, name);
    free(folder);
    return absolute;
}

const char *pp_layout_below(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

const char *pp_layout_shorten(const char *path) {
    static char working[PATH_MAX];
    if (!*working && !getcwd(working, sizeof working))
        return path;
    const char *rest = pp_layout_below(path, working);
    return rest ? rest : path;
}
