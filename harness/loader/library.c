/* Maps a plug-in and calls its entry point. */
#include "loader/loader.h"

#include "drivers/choice.h"
#include "loader/dependencies.h"
#include "loader/offer.h"
#include "loader/own_api.h"
#include "loader/twin.h"
#include "probe/heap_proof.h"
#include "probe/owner.h"
#include "text/suggest.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_OPTIONS = 64,
    KEY_BYTES = 64
};

typedef pp_backend_status entry_point(const pp_backend_host *host, const pp_backend **backend);

static entry_point *plain_entry, *twin_entry;
static const char *const *options;

/* The keys that the adapter asked for as it opened. */
static char asked[MOST_OPTIONS][KEY_BYTES];
static size_t asked_count;
static bool opening;

static _Thread_local char explanation[512];
static _Thread_local bool explained;

static bool has_key(const char *option, const char *key) {
    size_t length = strlen(key);
    return strncmp(option, key, length) == 0 && option[length] == '=';
}

static const char *find_option(const char *key) {
    if (opening && asked_count < MOST_OPTIONS)
        snprintf(asked[asked_count++], KEY_BYTES, "%s", key);
    const char *value = NULL;
    for (const char *const *option = options; option && *option; option++)
        if (has_key(*option, key))
            value = *option + strlen(key) + 1;
    return value;
}

static void explain(const char *text) {
    snprintf(explanation, sizeof explanation, "%s", text ? text : "");
    explained = true;
}

const char *pp_loader_take_explanation(void) {
    const char *text = explained ? explanation : "";
    explained = false;
    return text;
}

static const char *check_file(const char *path) {
    char magic[SELFMAG];
    FILE *file = fopen(path, "rbe");
    if (!file)
        return pp_loader_problem("cannot read the backend %s: %s", path, strerror(errno));
    bool is_elf = fread(magic, 1, SELFMAG, file) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
    fclose(file);
    return is_elf ? NULL : pp_loader_problem("the backend %s is not an ELF shared library", path);
}

static const char *map_library(const char *path, entry_point **entry) {
    const char *problem = check_file(path);
    if (problem)
        return problem;
    pp_heap_proof_begin();
    pp_owner_bequeath(PP_OWNER_OTHER);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    pp_owner_bequeath(PP_OWNER_HARNESS);
    if (!library)
        return pp_loader_problem("cannot load the backend: %s", dlerror());
    pp_heap_proof_run(); /* now, or each case would have all of it to do */
    *entry = (entry_point *)dlsym(library, "pp_backend_open");
    return *entry ? NULL
                  : pp_loader_problem("%s is not a backend: it exports no pp_backend_open", path);
}

/* Only for a plug-in that may lead to some version of it. Globally, so that it also wins over a
 * renamed copy, as in a Python wheel. */
static void map_stand_in(const char *path, void *dependencies) {
    const char *name = strrchr(path, '/') + 1;
    if (!dependencies || memmem(dependencies, strlen(dependencies), name, strcspn(name, ".")))
        dlopen(path, RTLD_LAZY | RTLD_GLOBAL);
}

const char *pp_loader_load(const char *path, const char *const *given_options) {
    options = given_options;
    /* dlopen would search the system's folders for a name with no slash. */
    char file[PATH_MAX];
    snprintf(file, PATH_MAX, "%s%s", strchr(path, '/') ? "" : "./", path);
    char *dependencies = pp_loader_list_dependencies(file);
    pp_driver_each_stand_in(map_stand_in, dependencies);
    free(dependencies);
    const char *problem = map_library(file, &plain_entry);
    const char *twin = problem ? NULL : pp_twin_find(file);
    return twin ? map_library(twin, &twin_entry) : problem;
}

static const char *check_option(const char *option) {
    char key[KEY_BYTES];
    snprintf(key, sizeof key, "%.*s", (int)strcspn(option, "="), option);
    pp_suggestion suggestion = {.wrong = key};
    for (size_t i = 0; i < asked_count; i++) {
        if (has_key(option, asked[i]))
            return NULL;
        pp_suggestion_offer(&suggestion, asked[i]);
    }
    if (!suggestion.nearest)
        return pp_loader_problem("unknown backend option '%s': this backend takes none", key);
    return pp_loader_problem("unknown backend option '%s'; did you mean '%s'?", key,
                             suggestion.nearest);
}

const char *pp_loader_open(bool instrumented) {
    static const pp_backend_host host = {sizeof host, find_option, explain, pp_own_api_option};
    const pp_backend *backend = NULL;
    opening = true;
    pp_owner owner = pp_owner_swap(PP_OWNER_OTHER);
    pp_backend_status status =
        (instrumented && twin_entry ? twin_entry : plain_entry)(&host, &backend);
    pp_owner_swap(owner);
    opening = false;
    if (status != PP_BACKEND_OK) {
        const char *reason = pp_loader_take_explanation();
        return pp_loader_problem("the backend failed to open: %s",
                                 reason[0] ? reason : "it gives no reason");
    }
    const char *problem = pp_offer_accept(backend);
    for (const char *const *option = options; !problem && option && *option; option++)
        problem = check_option(*option);
    return problem;
}
