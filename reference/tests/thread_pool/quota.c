/* Control-group quotas, read from made-up /proc and /sys trees. */
#include "thread_pool/machine.h"
#include "unit.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    UNLIMITED = 64
};

typedef struct file {
    const char *path;
    const char *text;
} file;

static void write_file(const char *root, const file *wanted) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, wanted->path);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *stream = fopen(path, "w");
    CU_ASSERT_PTR_NOT_NULL_FATAL(stream);
    fputs(wanted->text, stream);
    fclose(stream);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static unsigned limit_with(const file *files) {
    char root[] = "/tmp/poolproof-quota-XXXXXX";
    CU_ASSERT_PTR_NOT_NULL_FATAL(mkdtemp(root));
    for (; files->path; files++)
        write_file(root, files);
    unsigned processors = UNLIMITED;
    CU_ASSERT_EQUAL(pp_quota_apply(root, &processors), PP_OK);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return processors;
}

static unsigned v2_limit(const char *own, const char *parent) {
    return limit_with((const file[]){
        {"proc/self/cgroup", "0::/jobs/ours\n"},
        {"proc/self/mountinfo", "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                                "30 22 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n"},
        {"sys/fs/cgroup/jobs/ours/cpu.max", own},
        {"sys/fs/cgroup/jobs/theirs/cpu.max", "100000 100000\n"},
        {"sys/fs/cgroup/jobs/cpu.max", parent},
        {0},
    });
}

PP_TEST(version_2_rounds_the_tightest_ancestor_up) {
    CU_ASSERT_EQUAL(v2_limit("max 100000\n", "max 100000\n"), UNLIMITED);
    CU_ASSERT_EQUAL(v2_limit("400000 100000\n", "max 100000\n"), 4);
    CU_ASSERT_EQUAL(v2_limit("250000 100000\n", "800000 100000\n"), 3);
    CU_ASSERT_EQUAL(v2_limit("800000 100000\n", "100000 50000\n"), 2);
    CU_ASSERT_EQUAL(v2_limit("1000 100000\n", "max 100000\n"), 1);
    CU_ASSERT_EQUAL(v2_limit("9000000 100000\n", "max 100000\n"), UNLIMITED);
}

PP_TEST(nonsense_sets_no_limit) {
    CU_ASSERT_EQUAL(v2_limit("", "100000 0\n"), UNLIMITED);
    CU_ASSERT_EQUAL(v2_limit("99999999999999999999999 1\n", "-5 -5\n"), UNLIMITED);
    CU_ASSERT_EQUAL(limit_with((const file[]){{0}}), UNLIMITED);
    CU_ASSERT_EQUAL(limit_with((const file[]){
                        {"proc/self/cgroup", "\n:\nwords\n4:cpu:/"},
                        {"proc/self/mountinfo", "\n - \n - cgroup\n1 2 - cgroup cgroup cpu\n"},
                        {0},
                    }),
                    UNLIMITED);
}

static unsigned v1_limit(const char *membership, const char *quota) {
    return limit_with((const file[]){
        {"proc/self/cgroup", membership},
        {"proc/self/mountinfo",
         "40 30 0:35 /pod /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
         "41 30 0:36 /pod /sys/fs/cgroup/cpu\\040time rw - cgroup cgroup rw,cpuacct,cpu\n"
         "42 30 0:37 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"},
        {"sys/fs/cgroup/cpuset/cpu.cfs_quota_us", "100000\n"},
        {"sys/fs/cgroup/cpuset/cpu.cfs_period_us", "100000\n"},
        {"sys/fs/cgroup/cpu time/cpu.cfs_quota_us", quota},
        {"sys/fs/cgroup/cpu time/cpu.cfs_period_us", "100000\n"},
        {"sys/fs/cgroup/cpu time/app/cpu.cfs_quota_us", "300000\n"},
        {"sys/fs/cgroup/cpu time/app/cpu.cfs_period_us", "100000\n"},
        {0},
    });
}

PP_TEST(version_1_is_found_among_other_hierarchies_and_inside_a_container) {
    CU_ASSERT_EQUAL(v1_limit("5:cpuset:/pod\n4:cpuacct,cpu:/pod\n0::/\n", "-1\n"), UNLIMITED);
    CU_ASSERT_EQUAL(v1_limit("5:cpuset:/pod\n4:cpuacct,cpu:/pod\n0::/\n", "550000\n"), 6);
    CU_ASSERT_EQUAL(v1_limit("0::/\n4:cpuacct,cpu:/pod/app\n", "550000\n"), 3);
    CU_ASSERT_EQUAL(v1_limit("4:cpuacct,cpu:/pod/app\n", "200000\n"), 2);
    CU_ASSERT_EQUAL(v1_limit("4:cpuacct,cpu:/podium\n", "200000\n"), UNLIMITED);
}
