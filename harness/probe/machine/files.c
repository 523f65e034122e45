#include "probe/machine/files.h"

#include "probe/kernel.h"
#include "probe/machine/machine.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define CPUS "/sys/devices/system/cpu"
#define CGROUPS "/sys/fs/cgroup"
#define MOVED "/sys/fs/control groups"
#define BESIDE "/sys/fs/neighbour"

/* `number` is that of the file's CPU, or the depth of its group. */
typedef void writer(FILE *text, unsigned number);

/* The CPUs that are `first` plus a multiple of `step`, as hexadecimal words. */
static void write_mask(FILE *text, unsigned first, unsigned step) {
    unsigned cpus = pp_machine_cpus();
    for (unsigned word = (cpus + 31) / 32; word-- > 0;) {
        uint32_t bits = 0;
        for (unsigned cpu = first; cpu < cpus; cpu += step)
            bits |= (uint32_t)(cpu / 32 == word) << cpu % 32;
        fprintf(text, "%08" PRIx32 "%c", bits, word ? ',' : '\n');
    }
}

static unsigned cores(void) {
    return pp_machine_processors()->cores;
}

static void last_cpu(FILE *text, unsigned cpu) {
    (void)cpu;
    fprintf(text, "%u\n", pp_machine_cpus() - 1);
}

static void all_as_list(FILE *text, unsigned cpu) {
    fputs(pp_machine_cpus() > 1 ? "0-" : "", text);
    last_cpu(text, cpu);
}

static void all_as_mask(FILE *text, unsigned cpu) {
    (void)cpu;
    write_mask(text, 0, 1);
}

static void core_id(FILE *text, unsigned cpu) {
    fprintf(text, "%u\n", cpu % cores());
}

static void core_as_list(FILE *text, unsigned cpu) {
    for (unsigned sibling = cpu % cores(); sibling < pp_machine_cpus(); sibling += cores())
        fprintf(text, "%u%c", sibling, sibling + cores() < pp_machine_cpus() ? ',' : '\n');
}

static void core_as_mask(FILE *text, unsigned cpu) {
    write_mask(text, cpu % cores(), cores());
}

static void write_cpuinfo_line(FILE *text, const char *line, unsigned cpu) {
    /* Readers split an APIC id by what the real processor says: the lowest bit may be a thread's.
     */
    unsigned core = cpu % cores(), apic = 2 * core + cpu / cores();
    const struct {
        const char *key;
        unsigned value;
    } replaced[] = {
        {"processor\t", cpu},      {"physical id\t", 0},     {"siblings\t", pp_machine_cpus()},
        {"core id\t", core},       {"cpu cores\t", cores()}, {"apicid\t", apic},
        {"initial apicid\t", apic}};
    for (size_t index = 0; index < sizeof replaced / sizeof *replaced; index++) {
        if (strncmp(line, replaced[index].key, strlen(replaced[index].key)) == 0) {
            fprintf(text, "%.*s: %u\n", (int)strcspn(line, ":"), line, replaced[index].value);
            return;
        }
    }
    fprintf(text, "%.*s\n", (int)strcspn(line, "\n"), line);
}

/* Each CPU is like the first real one, whose features libraries choose their code by. */
static void cpuinfo(FILE *text, unsigned unused) {
    (void)unused;
    char real[8192] = "";
    long file = pp_kernel_call(SYS_openat, AT_FDCWD, "/proc/cpuinfo", O_RDONLY | O_CLOEXEC);
    if (pp_kernel_call(SYS_read, file, real, sizeof real - 1) <= 0)
        strcpy(real, "processor\t: 0\n");
    pp_kernel_call(SYS_close, file);
    for (unsigned cpu = 0; cpu < pp_machine_cpus(); cpu++) {
        for (const char *line = real, *end; (end = strchr(line, '\n')) && end != line;
             line = end + 1)
            write_cpuinfo_line(text, line, cpu);
        fputc('\n', text);
    }
}

/* The group that is mounted. Version 2 usually has a namespace, which hides it. */
static const char *container(void) {
    const pp_cgroup *cgroup = pp_machine_cgroup();
    if (cgroup->mount == PP_MOUNT_ESCAPED)
        return "/machine.slice/machine-web\\x2d1.scope";
    return cgroup->version == 1 || cgroup->mount == PP_MOUNT_BESIDE ? "/docker/0123456789ab" : "";
}

/* As in Docker on a host that has both versions: other controllers are listed on either side of
 * the one that matters, and version 2 has a line but none of them. */
static void membership(FILE *text, unsigned unused) {
    (void)unused;
    const pp_cgroup *cgroup = pp_machine_cgroup();
    const char *top = container();
    const char *own = (const char *[]){"", "/outer", "/outer/inner"}[cgroup->groups - 1];
    if (cgroup->version == 2)
        fprintf(text, "0::%s%s\n", top, *top || *own ? own : "/");
    else
        fprintf(text,
                "4:net_cls:%s\n3:cpu,cpuacct:%s%s\n2:pids:%s\n1:name=systemd:%s\n"
                "0::/system.slice/containerd.service\n",
                top, top, own, top, top);
}

typedef struct mount {
    const char *top, *point, *below; /* it is mounted at the last two together */
    const char *type, *options;
} mount;

static void write_escaped(FILE *text, const char *path) {
    for (; *path; path++)
        strchr(" \\", *path) ? fprintf(text, "\\%03o", (unsigned)*path) : fputc(*path, text);
}

static void write_mount(FILE *text, bool in_full, unsigned id, mount shown) {
    if (in_full) {
        fprintf(text, "%u %u 0:%u ", id, id > 23 ? 23 : 22, id);
        write_escaped(text, *shown.top ? shown.top : "/");
    } else {
        fputs(shown.type, text);
    }
    fputc(' ', text);
    write_escaped(text, shown.point);
    if (in_full)
        fprintf(text, "%s ro shared:9 - %s %s rw%s\n", shown.below, shown.type, shown.type,
                shown.options);
    else
        fprintf(text, "%s %s ro%s 0 0\n", shown.below, shown.type, shown.options);
}

static void write_cgroup_mounts(FILE *text, bool in_full) {
    const pp_cgroup *cgroup = pp_machine_cgroup();
    const char *top = container(), *point = cgroup->mount == PP_MOUNT_MOVED ? MOVED : CGROUPS;
    mount cpu = {top, point, "", "cgroup2", ""};
    if (cgroup->version == 2) {
        write_mount(text, in_full, 23, cpu);
    } else {
        cpu = (mount){top, point, "/cpu,cpuacct", "cgroup", ",cpu,cpuacct"};
        write_mount(text, in_full, 23, (mount){"", point, "", "tmpfs", ""});
        write_mount(text, in_full, 24, (mount){top, point, "/net_cls", "cgroup", ",net_cls"});
        write_mount(text, in_full, 25, cpu);
        write_mount(text, in_full, 26, (mount){top, point, "/pids", "cgroup", ",pids"});
    }
    if (cgroup->mount == PP_MOUNT_BESIDE)
        write_mount(text, in_full, 27,
                    (mount){"/docker/ba9876543210", BESIDE, "", cpu.type, cpu.options});
}

static void mountinfo(FILE *text, unsigned unused) {
    (void)unused;
    fputs("20 1 8:1 / / rw - ext4 /dev/root rw\n"
          "21 20 0:21 / /proc rw - proc proc rw\n"
          "22 20 0:22 / /sys ro - sysfs sysfs ro\n",
          text);
    write_cgroup_mounts(text, true);
}

static void mounts(FILE *text, unsigned unused) {
    (void)unused;
    fputs("/dev/root / ext4 rw 0 0\nproc /proc proc rw 0 0\nsysfs /sys sysfs ro 0 0\n", text);
    write_cgroup_mounts(text, false);
}

static bool has_cpuset(void) {
    return pp_machine_processors()->allowed < pp_machine_cpus();
}

static void controllers(FILE *text, unsigned depth) {
    (void)depth;
    fputs(has_cpuset() ? "cpuset cpu\n" : "cpu\n", text);
}

static void cpuset(FILE *text, unsigned depth) {
    (void)depth;
    fprintf(text, "0-%u\n", pp_machine_processors()->allowed - 1);
}

static void period(FILE *text, unsigned depth) {
    (void)depth;
    fprintf(text, "%" PRIu64 "\n", pp_machine_cgroup()->period);
}

static void quota_and_period(FILE *text, unsigned depth) {
    uint64_t quota = pp_machine_cgroup()->quotas[depth];
    quota ? fprintf(text, "%" PRIu64 " ", quota) : fputs("max ", text);
    period(text, depth);
}

/* Version 1 refuses a group more than one above it has, so such a group has no limit of its own. */
static void quota_alone(FILE *text, unsigned depth) {
    const uint64_t *quotas = pp_machine_cgroup()->quotas;
    bool limited = quotas[depth] > 0;
    for (unsigned above = 0; above < depth; above++)
        limited &= quotas[above] == 0 || quotas[above] >= quotas[depth];
    limited ? fprintf(text, "%" PRIu64 "\n", quotas[depth]) : fputs("-1\n", text);
}

/* Those in one folder are together. A `#` in a path stands for the number of each CPU. */
typedef struct file {
    const char *path;
    writer *write;        /* or null, and */
    const char *constant; /* this is all that it holds */
    unsigned version;     /* unless 0, it exists only in this version of cgroups, */
    unsigned depth;       /* and only if the process's group is at least this deep */
} file;

#define TOPOLOGY(name, ...)                                                                        \
    { CPUS "/cpu#/topology/" name, __VA_ARGS__ }
#define GROUP_2(folder, level)                                                                     \
    {CGROUPS folder "/cgroup.controllers", .write = controllers, .version = 2, .depth = (level)},  \
        {CGROUPS folder "/cpuset.cpus.effective", .write = cpuset, .version = 2,                   \
         .depth = (level)},                                                                        \
    {                                                                                              \
        CGROUPS folder "/cpu.max", .write = quota_and_period, .version = 2, .depth = (level)       \
    }
#define GROUP_1(folder, level)                                                                     \
    {CGROUPS folder "/cpu.cfs_period_us", .write = period, .version = 1, .depth = (level)}, {      \
        CGROUPS folder "/cpu.cfs_quota_us", .write = quota_alone, .version = 1, .depth = (level)   \
    }
#define GROUPS(group, top) group(top, 0), group(top "/outer", 1), group(top "/outer/inner", 2)

static const file files[] = {
    {"/proc/cpuinfo", .write = cpuinfo},
    {"/proc/mounts", .write = mounts},
    {"/proc/self/cgroup", .write = membership},
    {"/proc/self/mountinfo", .write = mountinfo},
    {"/proc/self/mounts", .write = mounts},
    {CPUS "/kernel_max", .write = last_cpu},
    {CPUS "/offline", .constant = "\n"},
    {CPUS "/online", .write = all_as_list},
    {CPUS "/possible", .write = all_as_list},
    {CPUS "/present", .write = all_as_list},
    {CPUS "/cpu#/online", .constant = "1\n"},
    TOPOLOGY("core_id", .write = core_id),
    TOPOLOGY("core_cpus", .write = core_as_mask),
    TOPOLOGY("core_cpus_list", .write = core_as_list),
    TOPOLOGY("thread_siblings", .write = core_as_mask),
    TOPOLOGY("thread_siblings_list", .write = core_as_list),
    TOPOLOGY("physical_package_id", .constant = "0\n"),
    TOPOLOGY("package_cpus", .write = all_as_mask),
    TOPOLOGY("package_cpus_list", .write = all_as_list),
    TOPOLOGY("core_siblings", .write = all_as_mask),
    TOPOLOGY("core_siblings_list", .write = all_as_list),
    GROUPS(GROUP_2, ""),
    GROUPS(GROUP_1, "/cpu,cpuacct"),
    GROUPS(GROUP_1, "/cpu"),
    {CGROUPS "/net_cls/net_cls.classid", .constant = "0\n", .version = 1},
    {CGROUPS "/pids/pids.max", .constant = "max\n", .version = 1},
    {BESIDE "/cpu.max", .constant = "100000 100000\n", .version = 2},
    {BESIDE "/cpu.cfs_period_us", .constant = "100000\n", .version = 1},
    {BESIDE "/cpu.cfs_quota_us", .constant = "100000\n", .version = 1},
    {.path = NULL},
};

/* If `path` is `pattern` or a folder above it, returns the rest of the pattern; otherwise null. */
static const char *match(const char *pattern, const char *path, unsigned *cpu) {
    for (; *path; pattern++) {
        if (*pattern == '#' && isdigit((unsigned char)*path)) {
            char *end;
            unsigned long number = strtoul(path, &end, 10);
            if (number >= pp_machine_cpus())
                return NULL;
            *cpu = (unsigned)number;
            path = end;
        } else if (*pattern == '#' || *pattern != *path++) {
            return NULL;
        }
    }
    return *pattern == '\0' || *pattern == '/' ? pattern : NULL;
}

static bool lies_in(const char *path, const char *top) {
    size_t length = strlen(top);
    return strncmp(path, top, length) == 0 && (path[length] == '\0' || path[length] == '/');
}

static const char *match_existing(const file *candidate, const char *path, unsigned *number) {
    *number = candidate->depth;
    const char *pattern = candidate->path;
    bool is_moved = lies_in(path, MOVED) && lies_in(pattern, CGROUPS);
    const char *rest = is_moved ? match(pattern + strlen(CGROUPS), path + strlen(MOVED), number)
                                : match(pattern, path, number);
    if (!rest || !candidate->version)
        return rest;
    const pp_cgroup *cgroup = pp_machine_cgroup();
    if (lies_in(pattern, BESIDE) ? cgroup->mount != PP_MOUNT_BESIDE
                                 : is_moved != (cgroup->mount == PP_MOUNT_MOVED))
        return NULL;
    /* An outermost group with no limit is the host's root, which in version 2 lacks that file. */
    bool is_root = candidate->depth == 0 && cgroup->groups > 1 && !cgroup->quotas[0];
    if ((is_root && candidate->write == quota_and_period) ||
        (candidate->write == cpuset && !has_cpuset()))
        return NULL;
    return candidate->version == cgroup->version && candidate->depth < cgroup->groups ? rest : NULL;
}

static bool lies_in_any(const char *path, const char *const *tops) {
    while (*tops && !lies_in(path, *tops))
        tops++;
    return *tops != NULL;
}

/* What is in these and not in `files` is absent, as on a kernel without NUMA. */
static bool is_made_up(const char *path) {
    static const char *const of_processors[] = {
        "/proc/cpuinfo", CPUS, "/sys/devices/system/node", "/sys/bus/cpu", "/sys/bus/node", NULL};
    static const char *const of_cgroup[] = {CGROUPS,
                                            MOVED,
                                            BESIDE,
                                            "/proc/self/cgroup",
                                            "/proc/self/cpuset",
                                            "/proc/self/mountinfo",
                                            "/proc/self/mounts",
                                            "/proc/mounts",
                                            NULL};
    if (lies_in_any(path, of_processors))
        return pp_machine_cpus() > 0;
    return lies_in_any(path, of_cgroup) && pp_machine_cgroup()->version > 0;
}

pp_path_kind pp_machine_file(const char *path, FILE *text) {
    if (!is_made_up(path))
        return PP_PATH_REAL;
    for (const file *candidate = files; candidate->path; candidate++) {
        unsigned number;
        const char *rest = match_existing(candidate, path, &number);
        if (!rest)
            continue;
        if (*rest)
            return PP_PATH_FOLDER;
        if (text && candidate->write)
            candidate->write(text, number);
        else if (text)
            fputs(candidate->constant, text);
        return PP_PATH_FILE;
    }
    return PP_PATH_ABSENT;
}

pp_path_kind pp_machine_folder_entry(const char *path, unsigned position, char *name, size_t size) {
    const char *previous = "";
    for (const file *candidate = files; candidate->path; candidate++) {
        unsigned number;
        const char *entry = match_existing(candidate, path, &number);
        if (!entry || !*entry++)
            continue;
        size_t length = strcspn(entry, "/");
        if (strncmp(entry, previous, length + 1) == 0)
            continue;
        previous = entry;
        bool for_each_cpu = entry[length - 1] == '#';
        unsigned count = for_each_cpu ? pp_machine_cpus() : 1;
        if (position >= count) {
            position -= count;
            continue;
        }
        if (for_each_cpu)
            snprintf(name, size, "%.*s%u", (int)length - 1, entry, position);
        else
            snprintf(name, size, "%.*s", (int)length, entry);
        return entry[length] ? PP_PATH_FOLDER : PP_PATH_FILE;
    }
    return PP_PATH_ABSENT;
}
