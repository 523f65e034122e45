/* The affinity string and the count of cores, on hwloc's synthetic machines. */
#include "thread_pool/machine.h"
#include "unit.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static hwloc_topology_t imagine(const char *description) {
    hwloc_topology_t topology;
    CU_ASSERT_EQUAL_FATAL(hwloc_topology_init(&topology), 0);
    CU_ASSERT_EQUAL_FATAL(hwloc_topology_set_synthetic(topology, description), 0);
    CU_ASSERT_EQUAL_FATAL(hwloc_topology_load(topology), 0);
    return topology;
}

/* Returns the groups as the system numbers them, each followed by a space; or "refused". */
static const char *read_all(const char *text, hwloc_const_cpuset_t machine) {
    static char result[512];
    size_t length = 0;
    for (size_t groups = pp_affinity_count_groups(text); groups > 0; groups--) {
        hwloc_cpuset_t group;
        pp_status status = pp_affinity_read_group(&text, machine, &group);
        length += hwloc_bitmap_list_snprintf(result + length, sizeof result - length, group);
        length += snprintf(result + length, sizeof result - length, " ");
        hwloc_bitmap_free(group);
        if (status != PP_OK)
            return "refused";
    }
    return result;
}

PP_TEST(groups_are_lists_or_ranges_counted_from_one) {
    hwloc_topology_t topology = imagine("package:4 core:96 pu:4");
    hwloc_const_cpuset_t machine = hwloc_topology_get_complete_cpuset(topology);
    CU_ASSERT_STRING_EQUAL(read_all("1", machine), "0 ");
    CU_ASSERT_STRING_EQUAL(read_all("1,2;3-4", machine), "0-1 2-3 ");
    CU_ASSERT_STRING_EQUAL(read_all("9,1,5,1;7-7;007", machine), "0,4,8 6 6 ");
    CU_ASSERT_STRING_EQUAL(read_all("1-1536;1025,1536", machine), "0-1535 1024,1535 ");
    CU_ASSERT_STRING_EQUAL(read_all("1537", machine), "refused");
    hwloc_topology_destroy(topology);
}

PP_TEST(anything_else_is_refused) {
    static const char *const wrong[] = {
        "0",    "0-1", "2-1",  "1-",         "-1",         "1-2-3", "1-2,3", "1,2-3", "1,",
        ",1",   "1;",  ";1",   "1;;2",       "1,,2",       " 1",    "1 ",    "+1",    "a",
        "0x01", "1.0", "1\n2", "4294967297", "1-50000000", "9",     "1-9",   "1;9",
    };
    hwloc_topology_t topology = imagine("core:4 pu:2");
    for (size_t index = 0; index < sizeof wrong / sizeof *wrong; index++)
        CU_ASSERT_STRING_EQUAL(read_all(wrong[index], hwloc_topology_get_complete_cpuset(topology)),
                               "refused");
    hwloc_topology_destroy(topology);
}

PP_TEST(a_processor_in_a_gap_of_the_numbering_is_refused) {
    hwloc_topology_t topology = imagine("core:2 pu:2(indexes=0,1,8,9)");
    hwloc_const_cpuset_t machine = hwloc_topology_get_complete_cpuset(topology);
    CU_ASSERT_STRING_EQUAL(read_all("2,9", machine), "1,8 ");
    CU_ASSERT_STRING_EQUAL(read_all("3", machine), "refused");
    CU_ASSERT_STRING_EQUAL(read_all("2-9", machine), "refused");
    hwloc_topology_destroy(topology);
}

static unsigned cores_in(const char *description, const char *list) {
    hwloc_topology_t topology = imagine(description);
    hwloc_cpuset_t mask = hwloc_bitmap_alloc();
    hwloc_bitmap_list_sscanf(mask, list);
    unsigned cores = pp_machine_count_cores(topology, mask);
    hwloc_bitmap_free(mask);
    hwloc_topology_destroy(topology);
    return cores;
}

PP_TEST(a_core_counts_once_if_the_mask_has_any_of_its_processors) {
    CU_ASSERT_EQUAL(cores_in("package:2 core:64 pu:2", "0-255"), 128);
    CU_ASSERT_EQUAL(cores_in("package:2 core:64 pu:2", "0-3"), 2);
    CU_ASSERT_EQUAL(cores_in("package:2 core:64 pu:2", "1,2,255"), 3);
    CU_ASSERT_EQUAL(cores_in("core:4 pu:2(indexes=0,4,1,5,2,6,3,7)", "0-3"), 4);
    CU_ASSERT_EQUAL(cores_in("core:4 pu:2(indexes=0,4,1,5,2,6,3,7)", "1,5"), 1);
    CU_ASSERT_EQUAL(cores_in("package:2 pu:3", "0-4"), 5);
    CU_ASSERT_EQUAL(cores_in("core:2 pu:1", "7"), 1);
}
