#include "affinity.h"

#include <stdbool.h>

size_t pp_affinity_count_groups(const char *text) {
    size_t groups = 1;
    for (; *text != '\0'; text++)
        if (*text == ';')
            groups++;
    return groups;
}

static bool skip(const char **text, char separator) {
    if (**text != separator)
        return false;
    ++*text;
    return true;
}

/* Not strtol, which also takes spaces and signs. Gives the system's number, counted from 0. */
static bool read_processor(const char **text, hwloc_const_cpuset_t machine, int *processor) {
    long long highest = (long long)hwloc_bitmap_last(machine) + 1;
    long long number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text) {
        number = number * 10 + (**text - '0');
        if (number > highest)
            return false;
    }
    *processor = (int)(number - 1);
    return number >= 1;
}

static pp_status read_members(const char **text, hwloc_const_cpuset_t machine,
                              hwloc_cpuset_t members) {
    int first;
    if (!read_processor(text, machine, &first))
        return PP_INVALID;
    if (skip(text, '-')) {
        int last;
        if (!read_processor(text, machine, &last) || last < first)
            return PP_INVALID;
        return hwloc_bitmap_set_range(members, (unsigned)first, last) == 0 ? PP_OK : PP_NO_MEMORY;
    }
    for (int processor = first;;) {
        if (hwloc_bitmap_set(members, (unsigned)processor) != 0)
            return PP_NO_MEMORY;
        if (!skip(text, ','))
            return PP_OK;
        if (!read_processor(text, machine, &processor))
            return PP_INVALID;
    }
}

pp_status pp_affinity_read_group(const char **text, hwloc_const_cpuset_t machine,
                                 hwloc_cpuset_t *group) {
    hwloc_cpuset_t members = hwloc_bitmap_alloc();
    if (!members)
        return PP_NO_MEMORY;
    const char *rest = *text;
    pp_status status = read_members(&rest, machine, members);
    bool ended = *rest == '\0' || skip(&rest, ';');
    if (status == PP_OK && (!ended || !hwloc_bitmap_isincluded(members, machine)))
        status = PP_INVALID;
    if (status != PP_OK) {
        hwloc_bitmap_free(members);
        return status;
    }
    *text = rest;
    *group = members;
    return PP_OK;
}
