#include "worker/describe.h"

#include "drivers/choice.h"
#include "loader/loader.h"
#include "loader/twin.h"
#include "text/name_hash.h"
#include "worker/protocol.h"

#include <dirent.h>
#include <string.h>

static void put(FILE *payload, const char *text) {
    fwrite(text, 1, strlen(text) + 1, payload);
}

static void put_pair(FILE *payload, const char *key, const char *value) {
    put(payload, key);
    put(payload, value ? value : "");
}

static size_t count_threads(void) {
    size_t count = 0;
    DIR *threads = opendir("/proc/self/task");
    if (!threads)
        return 0;
    while (readdir(threads))
        count++;
    closedir(threads);
    return count;
}

const char *pp_describe_backend(FILE *payload, const char *path, const char *const *options) {
    size_t threads = count_threads();
    const char *problem = pp_loader_load(path, options);
    if (problem)
        return problem;
    if (count_threads() > threads)
        put_pair(payload, "threaded", "");
    problem = pp_loader_open(false);
    if (problem)
        return problem;
    if (pp_twin_used())
        put_pair(payload, "twin", pp_twin_used());
    if (pp_twin_ignored())
        put_pair(payload, "twin_ignored", pp_twin_ignored());
    put_pair(payload, "library", pp_loader_backend()->name);
    put_pair(payload, "version", pp_loader_backend()->library_version);
    for (const char *const *name = pp_loader_capabilities(); *name; name++) {
        const pp_design *design = pp_loader_design(*name);
        if (!design) {
            put_pair(payload, pp_loader_has(*name) ? "capabilities" : "lacks", *name);
        } else if (pp_loader_has(*name)) {
            put_pair(payload, "designs", *name);
            put_pair(payload, "design_words", design->words);
        }
    }
    return NULL;
}

void pp_describe_drivers(FILE *payload) {
    pp_driver_description drivers[PP_DRIVER_APIS] = {0};
    pp_driver_describe(drivers);
    fwrite(drivers, sizeof drivers, 1, payload);
}

static uint32_t count(const char *const *list) {
    uint32_t length = 0;
    while (list[length])
        length++;
    return length;
}

void pp_describe_cases(FILE *payload, pp_script *script) {
    for (size_t index = 0; index < pp_script_case_count(script); index++) {
        pp_script_case each = pp_script_describe(script, index);
        pp_listed_case listed = {
            .name_length = each.name_length,
            .name_hash = pp_name_hash(each.name, each.name_length),
            .cover_count = count(each.covers),
            .tag_count = count(each.tags),
            .generated = each.generated,
            .timeout = each.timeout,
        };
        fwrite(&listed, sizeof listed, 1, payload);
        fwrite(each.name, 1, each.name_length, payload);
        for (const char *const *clause = each.covers; *clause; clause++)
            put(payload, *clause);
        for (const char *const *tag = each.tags; *tag; tag++)
            put(payload, *tag);
    }
}
