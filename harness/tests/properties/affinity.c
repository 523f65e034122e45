/* The affinity parser agrees with its grammar, written as a regular expression. */
#include "property.h"
#include "thread_pool/machine.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

enum {
    PROCESSORS = 40
};

static regex_t grammar;
static hwloc_cpuset_t machine;
static unsigned accepted, refused;

/* Returns a bit for each of the group's processors, or 0 if it is wrong. */
static uint64_t expected_members(char *group) {
    if (regexec(&grammar, group, 0, NULL, 0) != 0)
        return 0;
    uint64_t members = 0;
    while (*group) {
        unsigned long long first = strtoull(group + (*group == ','), &group, 10);
        unsigned long long last = *group == '-' ? strtoull(group + 1, &group, 10) : first;
        if (first < 1 || last < first || last > PROCESSORS)
            return 0;
        for (; first <= last; first++)
            members |= UINT64_C(1) << (first - 1);
    }
    return members;
}

static uint64_t parsed_members(const char **text) {
    hwloc_cpuset_t group;
    pp_status status = pp_affinity_read_group(text, machine, &group);
    uint64_t members = hwloc_bitmap_last(group) < PROCESSORS ? hwloc_bitmap_to_ulong(group) : 0;
    hwloc_bitmap_free(group);
    if (status != PP_OK)
        return 0;
    return members ? members : UINT64_MAX;
}

static bool agrees_with_the_grammar(void) {
    static const char *const pieces[] = {"0",  "1",  "2", "3", "9", "40", "41", "4294967297", "1-",
                                         "2,", "3;", ",", "-", ";", " ",  "+",  "x",          NULL};
    char text[128], copy[sizeof text];
    pp_random_text(text, sizeof text, 6, pieces);
    char *groups = memcpy(copy, text, strlen(text) + 1);
    const char *rest = text;
    size_t count = 0;
    while (groups) {
        uint64_t members = expected_members(strsep(&groups, ";"));
        if (parsed_members(&rest) != members)
            return false;
        if (!members)
            return ++refused;
        count++;
    }
    accepted++;
    return count == pp_affinity_count_groups(text) && !*rest;
}

PP_TEST(an_affinity_is_read_as_its_grammar_says) {
    CU_ASSERT_FATAL(regcomp(&grammar, "^[0-9]+(-[0-9]+|(,[0-9]+)*)$", REG_EXTENDED) == 0);
    machine = hwloc_bitmap_alloc();
    hwloc_bitmap_set_range(machine, 0, PROCESSORS - 1);
    pp_check_property(30000, agrees_with_the_grammar);
    CU_ASSERT(accepted > 1000 && refused > 1000);
    hwloc_bitmap_free(machine);
    regfree(&grammar);
}
