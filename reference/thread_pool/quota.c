/* /proc/self/cgroup names the process's group in each hierarchy, and /proc/self/mountinfo says
 * where which part of that hierarchy can be seen: a container is often shown only its own. */
#include "machine.h"

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct search {
    const char *root;
    unsigned processors;
    bool out_of_memory;
    bool is_v2;           /* the hierarchy that holds the cpu controller */
    char group[PATH_MAX]; /* the process's place in it; empty if unknown */
} search;

static FILE *open_file(search *state, const char *folder, const char *name) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s%s/%s", state->root, folder, name) >= (int)sizeof path)
        return NULL;
    FILE *file = fopen(path, "re");
    state->out_of_memory |= !file && errno == ENOMEM;
    return file;
}

static void for_each_line(search *state, const char *name, void (*read)(search *, char *line)) {
    FILE *file = open_file(state, "/proc/self", name);
    if (!file)
        return;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        read(state, line);
    }
    state->out_of_memory |= !feof(file) && errno == ENOMEM;
    free(line);
    fclose(file);
}

/* Returns the number at `position` in a file. From a word such as "max" onwards it is 0. */
static long long read_number(search *state, const char *folder, const char *name, int position) {
    char text[64] = "", *rest = text;
    FILE *file = open_file(state, folder, name);
    if (file) {
        text[fread(text, 1, sizeof text - 1, file)] = '\0';
        fclose(file);
    }
    while (position-- > 0)
        (void)strtoll(rest, &rest, 10);
    return strtoll(rest, NULL, 10);
}

static void apply_folder(search *state, const char *folder) {
    long long quota = read_number(state, folder, state->is_v2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    long long period =
        read_number(state, folder, state->is_v2 ? "cpu.max" : "cpu.cfs_period_us", state->is_v2);
    if (quota > 0 && period > 0 && (quota - 1) / period < state->processors)
        state->processors = (unsigned)((quota - 1) / period + 1);
}

static bool lists_cpu(char *names) {
    for (const char *name; (name = strsep(&names, ","));)
        if (strcmp(name, "cpu") == 0)
            return true;
    return false;
}

/* A line is "id:controllers:path". Version 2 lists no controllers, and has those that no version 1
 * hierarchy has taken. */
static void read_membership(search *state, char *line) {
    strsep(&line, ":");
    char *controllers = strsep(&line, ":");
    if (!line || strlen(line) >= sizeof state->group)
        return;
    bool is_v2 = controllers[0] == '\0';
    if (is_v2 ? state->group[0] == '\0' : lists_cpu(controllers)) {
        state->is_v2 = is_v2;
        memcpy(state->group, line, strlen(line) + 1);
    }
}

/* The kernel writes a space or a backslash in a path as "\040" does. */
static void unescape(char *path) {
    for (; (path = strchr(path, '\\')) && strspn(path + 1, "01234567") >= 3; path++) {
        *path = (char)((path[1] - '0') * 64 + (path[2] - '0') * 8 + (path[3] - '0'));
        memmove(path + 1, path + 4, strlen(path + 4) + 1);
    }
}

/* A line is "id parent device top mount-point ... - type source options". Applies the group's
 * folder, if the mount shows it, and each from there up to the mount point. */
static void read_mount(search *state, char *line) {
    char top[PATH_MAX], folder[2 * PATH_MAX];
    if (!strstr(line, state->is_v2 ? " - cgroup2 " : " - cgroup ") ||
        sscanf(line, "%*s %*s %*s %4095s %4095s", top, folder) != 2 ||
        (!state->is_v2 && !lists_cpu(strrchr(line, ' ') + 1)))
        return;
    unescape(top);
    unescape(folder);
    size_t hidden = strcmp(top, "/") == 0 ? 0 : strlen(top);
    const char *below = state->group + hidden;
    if (strncmp(state->group, top, hidden) != 0 || (*below != '/' && *below != '\0'))
        return;
    char *relative = folder + strlen(folder);
    for (char *end = stpcpy(relative, below); end; end = strrchr(relative, '/')) {
        *end = '\0';
        apply_folder(state, folder);
    }
}

pp_status pp_quota_apply(const char *root, unsigned *processors) {
    search state = {.root = root, .processors = *processors};
    for_each_line(&state, "cgroup", read_membership);
    if (state.group[0] != '\0')
        for_each_line(&state, "mountinfo", read_mount);
    if (state.out_of_memory)
        return PP_NO_MEMORY;
    *processors = state.processors;
    return PP_OK;
}
