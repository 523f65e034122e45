/* The dispatch tables that the loader asks for. A function that no other file defines says so. This
 * file gives them all one type, so it cannot include ze_api.h. */
#include "drivers/model/call.h"
#include "level_zero_version.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* The values of ze_result_t that are needed here. */
enum {
    SUCCESS = 0,
    UNSUPPORTED_VERSION = 0x78000002,
    UNSUPPORTED_FEATURE = 0x78000003,
    INVALID_NULL_POINTER = 0x78000007
};

typedef int (*entry)(void);

#define PP_ZE_TABLE(getter, functions) functions
#define PP_ZE_TOOL_TABLE(getter, functions)
#define PP_ZE_FUNCTION(name)                                                                       \
    __attribute__((weak)) int name(void) {                                                         \
        static _Atomic bool said;                                                                  \
        pp_sim_refuse(&said, #name,                                                                \
                      "is not simulated, and answered ZE_RESULT_ERROR_UNSUPPORTED_FEATURE");       \
        return UNSUPPORTED_FEATURE;                                                                \
    }
#include "level_zero_tables.inc"
#undef PP_ZE_TABLE
#undef PP_ZE_TOOL_TABLE
#undef PP_ZE_FUNCTION

/* A loader older than the headers has shorter tables, on its stack. These say how many entries it
 * has at least, newest first. A table that is not here has nothing simulated, and stays empty. */
static const struct {
    const char *table;
    uint32_t minor_version;
    size_t length;
} known_lengths[] = {
    {"Global", 10, 2},      {"Global", 0, 1},     {"Driver", 1, 6},         {"Device", 7, 19},
    {"Device", 0, 14},      {"Context", 1, 9},    {"CommandQueue", 0, 4},   {"CommandList", 6, 29},
    {"CommandList", 0, 26}, {"Image", 0, 3},      {"Fence", 0, 5},          {"EventPool", 0, 5},
    {"Event", 0, 7},        {"Module", 0, 8},     {"ModuleBuildLog", 0, 2}, {"Kernel", 0, 12},
    {"KernelExp", 1, 1},    {"Sampler", 0, 2},    {"PhysicalMem", 0, 2},    {"Mem", 3, 10},
    {"Mem", 0, 9},          {"VirtualMem", 0, 7},
};

static size_t length_at(const char *getter, uint32_t minor_version, size_t newest) {
    if (minor_version >= PP_ZE_MINOR_VERSION)
        return newest;
    for (size_t index = 0; index < sizeof known_lengths / sizeof *known_lengths; index++) {
        char name[64];
        snprintf(name, sizeof name, "zeGet%sProcAddrTable", known_lengths[index].table);
        if (strcmp(name, getter) == 0 && minor_version >= known_lengths[index].minor_version)
            return known_lengths[index].length < newest ? known_lengths[index].length : newest;
    }
    return 0;
}

static int fill(const char *getter, uint32_t version, entry *table, const entry *entries,
                size_t count) {
    if (!table)
        return INVALID_NULL_POINTER;
    if (version >> 16 != 1)
        return UNSUPPORTED_VERSION;
    memcpy(table, entries, length_at(getter, version & 0xffff, count) * sizeof *table);
    return SUCCESS;
}

#define PP_ZE_FUNCTION(name) name,
#define PP_ZE_TABLE(getter, functions)                                                             \
    int getter(uint32_t version, entry *table) {                                                   \
        static const entry entries[] = {functions};                                                \
        return fill(#getter, version, table, entries, sizeof entries / sizeof *entries);           \
    }
#define PP_ZE_TOOL_TABLE(getter, functions)                                                        \
    int getter(uint32_t version, entry *table) {                                                   \
        (void)version, (void)table;                                                                \
        return SUCCESS;                                                                            \
    }
#include "level_zero_tables.inc"
