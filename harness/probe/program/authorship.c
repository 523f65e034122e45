#include "probe/program/authorship.h"

#include "probe/exemptions.h"
#include "probe/kernel.h"
#include "probe/mix.h"
#include "probe/module.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

enum {
    USERS = 2 /* the bit of a program's hash that says so */
};

static const pp_link *shared;
static char executable[PATH_MAX];
static uint64_t program;
static pp_range owners_last_place; /* as it was before the latest dlclose */

static bool begins(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool begins_with_any(const char *text, const char *const *prefixes) {
    while (*prefixes && !begins(text, *prefixes))
        prefixes++;
    return *prefixes;
}

static bool is_interpreter(const char *path) {
    static const char *const names[] = {"python3", "python2", "libpython", "perl",
                                        "ruby",    "lua5",    "tclsh",     NULL};
    return begins_with_any(basename(path), names) || strcmp(basename(path), "python") == 0 ||
           strstr(path, "/lib-dynload/");
}

static bool is_systems(const char *path) {
    static const char *const folders[] = {"/usr/bin/", "/usr/sbin/", "/usr/lib", "/bin/",
                                          "/sbin/",    "/lib/",      "/lib64/",  NULL};
    static const char *const tools[] = {"sh",    "bash",  "dash", "zsh",
                                        "cmake", "ctest", "make", NULL};
    for (const char *const *tool = tools; *tool; tool++)
        if (strcmp(basename(path), *tool) == 0)
            return true;
    return begins_with_any(path, folders) || is_interpreter(path) ||
           strstr(path, "/site-packages/") || strstr(path, "/dist-packages/");
}

static bool is_run_time(const char *path) {
    static const char *const names[] = {"libc.so",  "libstdc++.",    "libc++", "libgcc_s.",
                                        "ld-linux", "libpoolproof-", NULL};
    return begins_with_any(basename(path), names);
}

/* Null if the address lies in no module. */
static const char *path_of(uintptr_t frame) {
    pp_module module;
    return !pp_module_find(frame, &module) ? NULL : *module.path ? module.path : executable;
}

/* "libpool.so.1" goes by that name, "libpool.so", "libpool" and "pool". */
static bool is_owner(const char *path) {
    const char *owner = shared->errand.owner, *name = basename(path);
    if (!begins(name, owner) && begins(name, "lib"))
        name += strlen("lib");
    return begins(name, owner) && (!name[strlen(owner)] || name[strlen(owner)] == '.');
}

static bool is_owners_frame(uintptr_t frame) {
    const char *path = path_of(frame);
    return path ? is_owner(path) : pp_range_holds(owners_last_place, frame);
}

uint64_t pp_authorship_prepare(const pp_link *link) {
    shared = link;
    pp_kernel_call(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", executable, sizeof executable - 1);
    for (const char *letter = executable; *letter; letter++)
        program = pp_mix(program, (unsigned char)*letter);
    program = program << 2 | (is_systems(executable) ? 0 : USERS);
    return program;
}

bool pp_authorship_is_users(uint64_t hash) {
    return hash & USERS;
}

bool pp_authorship_program_is_users(void) {
    return pp_authorship_is_users(program);
}

bool pp_authorship_parent_is_same(void) {
    char link[32], parent[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/%ld/exe", pp_kernel_call(SYS_getppid));
    pp_kernel_call(SYS_readlinkat, AT_FDCWD, link, parent, sizeof parent - 1);
    return strcmp(parent, executable) == 0;
}

bool pp_authorship_has_owner(void) {
    return *shared->errand.owner;
}

bool pp_authorship_program_may_run_users_code(void) {
    return pp_authorship_program_is_users() || is_interpreter(executable) ||
           pp_authorship_owner_is_loaded();
}

bool pp_authorship_owner_is_loaded(void) {
    if (!pp_authorship_has_owner())
        return false;
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
        if (is_owner(*map->l_name ? map->l_name : executable))
            return true;
    return false;
}

static int note_if_owner(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size;
    (void)unused;
    if (!*module->dlpi_name || !is_owner(module->dlpi_name))
        return 0;
    owners_last_place = pp_module_range((uintptr_t)module->dlpi_phdr);
    return 1;
}

bool pp_authorship_remember_owner(void) {
    return pp_authorship_has_owner() && dl_iterate_phdr(note_if_owner, NULL);
}

bool pp_authorship_answers_for(pp_resource resource, const pp_stack *stack) {
    bool of_driver = resource >= PP_RESOURCE_CONTEXT;
    if (!pp_authorship_has_owner() && (of_driver || !stack))
        return of_driver || pp_authorship_program_is_users();
    for (uint32_t index = 0; stack && index < stack->depth; index++) {
        const char *path = path_of(stack->frames[index]);
        if (!of_driver && pp_exempt_driver(stack->frames[index]))
            return false;
        /* A module that has been unloaded no longer tells whose it was. */
        if (pp_authorship_has_owner() ? is_owners_frame(stack->frames[index])
            : path                    ? !is_systems(path) && !is_run_time(path)
                                      : pp_authorship_program_is_users())
            return true;
    }
    return false;
}

static uint32_t frames_up_to_entry(const pp_stack *stack) {
    uint32_t count = stack->depth;
    while (count && !is_owners_frame(stack->frames[count - 1]))
        count--;
    return count;
}

bool pp_authorship_same_entry(const pp_stack *one, const pp_stack *other) {
    uint32_t here = frames_up_to_entry(one), there = frames_up_to_entry(other);
    if (!here || !there || here == one->depth || there == other->depth)
        return false;
    for (; here < one->depth && there < other->depth; here++, there++)
        if (one->frames[here] != other->frames[there])
            return false;
    return true;
}

static const pp_span *span_at(uint64_t address) {
    uint32_t low = 0, high = shared->span_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (address < shared->spans[middle].start)
            high = middle;
        else if (address < shared->spans[middle].end)
            return &shared->spans[middle];
        else
            low = middle + 1;
    }
    return NULL;
}

static _Thread_local bool met_test, met_framework;

/* Goes outwards, and stops where the answer is known. */
static bool is_runner_of_test(uintptr_t frame) {
    pp_module module;
    if (!pp_module_find(frame, &module) || is_run_time(module.path))
        return false;
    const pp_span *span = *module.path ? NULL : span_at(frame - module.bias);
    if (span && span->kind == PP_SPAN_STANDARD)
        return false;
    if (!span) {
        met_test = true;
        return false;
    }
    met_framework = true;
    return !met_test || span->kind == PP_SPAN_RUNNER;
}

/* A test framework cannot bear faults, and catches an exception only while a test runs. */
static bool is_in_test(void) {
    met_test = met_framework = false;
    if (pp_stack_any(is_runner_of_test))
        return met_test;
    return !met_framework && pp_kernel_call(SYS_gettid) != pp_kernel_call(SYS_getpid);
}

bool pp_authorship_bears_faults(void) {
    return (!pp_authorship_has_owner() || pp_stack_any(is_owners_frame)) &&
           (!shared->span_count || is_in_test());
}
