/* /proc/self/cgroup names the process's group in each hierarchy, and /proc/self/mountinfo says
 * where which part of that hierarchy can be seen: a container is often shown only its own. */
#include "quota.h"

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
    size_t capacity = 0;
    while (getline(&line, &capacity, file) > 0) {
        line[strcspn(line, "\n")] = '\0';
        read(state, line);
    }
    state->out_of_memory |= !feof(file) && errno == ENOMEM;
    free(line);
    fclose(file);
}

/* Reads the file's first `count` numbers. From a word such as "max" onwards they are 0. */
static void read_numbers(search *state, const char *folder, const char *name, long long *numbers,
                         int count) {
    char text[64] = "";
    FILE *file = open_file(state, folder, name);
    if (file) {
        text[fread(text, 1, sizeof text - 1, file)] = '\0';
        fclose(file);
    }
    char *rest = text;
    for (int index = 0; index < count; index++)
        numbers[index] = strtoll(rest, &rest, 10);
}

static void apply_folder(search *state, const char *folder) {
    long long numbers[2];
    if (state->is_v2) {
        read_numbers(state, folder, "cpu.max", numbers, 2);
    } else {
        read_numbers(state, folder, "cpu.cfs_quota_us", &numbers[0], 1);
        read_numbers(state, folder, "cpu.cfs_period_us", &numbers[1], 1);
    }
    long long quota = numbers[0];
    long long period = numbers[1];
    if (quota <= 0 || period <= 0)
        return;
    long long processors = (quota - 1) / period + 1;
    if (processors < state->processors)
        state->processors = (unsigned)processors;
}

/* Applies `mount_point``below`, and each folder from there up to the mount point. */
static void apply_ancestors(search *state, const char *mount_point, const char *below) {
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%s%s", mount_point, below) >= (int)sizeof folder)
        return;
    char *relative = folder + strlen(mount_point);
    apply_folder(state, folder);
    for (char *slash; (slash = strrchr(relative, '/'));) {
        *slash = '\0';
        apply_folder(state, folder);
    }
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

/* Takes the next field, in which the kernel has written spaces and backslashes as "\040". */
static char *take_field(char **line) {
    char *field = strsep(line, " ");
    if (!field)
        return NULL;
    char *to = field;
    for (const char *from = field; *from != '\0'; from++) {
        if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
            *to++ = (char)((from[1] - '0') * 64 + (from[2] - '0') * 8 + (from[3] - '0'));
            from += 3;
        } else {
            *to++ = *from;
        }
    }
    *to = '\0';
    return field;
}

/* Returns the part of `path` below `ancestor`, or null if it lies elsewhere. */
static const char *path_below(const char *path, const char *ancestor) {
    size_t length = strcmp(ancestor, "/") == 0 ? 0 : strlen(ancestor);
    if (strncmp(path, ancestor, length) != 0 || (path[length] != '/' && path[length] != '\0'))
        return NULL;
    return path + length;
}

/* A line is "id parent device top mount-point ... - type source options". */
static void read_mount(search *state, char *line) {
    char *tail = strstr(line, " - ");
    if (!tail)
        return;
    *tail = '\0';
    tail += strlen(" - ");
    const char *type = take_field(&tail);
    take_field(&tail);
    if (strcmp(type, state->is_v2 ? "cgroup2" : "cgroup") != 0 ||
        (!state->is_v2 && !lists_cpu(tail)))
        return;

    for (int skipped = 0; skipped < 3; skipped++)
        take_field(&line);
    const char *top = take_field(&line);
    const char *mount_point = take_field(&line);
    const char *below = mount_point ? path_below(state->group, top) : NULL;
    if (below)
        apply_ancestors(state, mount_point, below);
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
