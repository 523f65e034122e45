#!/usr/bin/env bats
# t:machine, as backends read it.
load one_step

# passes FIELDS [ARGUMENT...]: standard input passes as the body of a scenario with those fields.
passes() {
    { echo "pp.scenario('case', { $1 run = function(t, p)" && cat && echo 'end })'; } |
        scenario case.lua
    run -0 poolproof run case.lua --out out --strict "${@:2}"
    [ "$(status_of case | sort -u)" = pass ]
}

@test "the reference sizes its pool by the cores, the mask and the tightest quota" {
    passes "matrix = { cgroup = { 'v1', 'v2' }, case = { 1, 2, 3, 4, 5, 6 } }," <<'LUA'
local case = ({
  { 48, { cpus = 96, cores = 48 } },
  { 2, { cpus = 96, quota = 1.5 } },
  { 3, { cpus = 8, quota = { math.huge, 2.5, 6 }, period = 20000 } },
  { 5, { cpus = 8, quota = { 7, math.huge, 5 } } },
  { 1, { quota = 0.25 } },
  { 2, { cpus = 1100, cores = 1000 }, { 7, 1007, 1099 } },
})[p.case]
case[2].cgroup = p.cgroup
t:equal(t:machine(case[2]).cpus, case[2].cpus)
if case[3] then
  t:set_cpus(case[3])
end
local pool <close> = t:thread_pool()
t:equal(t:live("threads") + 1, case[1])
LUA
}

@test "masks are kept for each thread and inherited, under the scheduler too" {
    passes "explore = 5," <<'LUA'
t:equal(t:machine({ cpus = 200 }), { cpus = 200, cores = 200, quota = math.huge })
t:equal(#t:this_thread().cpus, 200)
local pool <close> = t:thread_pool({ affinity = "130-131" })
local seen = t:recorder(t:barrier(2))
t:set_cpus({ 70, 199, 500 })
pool:parallel_for(2, seen)
for _, thread in ipairs(seen:threads()) do
  t:equal(thread.cpus, thread.id == t:this_thread().id and { 70, 199 } or { 129, 130 })
end
t:spawn(function()
  t:equal(t:this_thread().cpus, { 70, 199 })
  t:set_cpus({ 3 })
  t:fork(function() t:equal(t:this_thread().cpus, { 3 }) end)
end):join()
t:equal(t:this_thread().cpus, { 70, 199 })
t:equal((pcall(t.set_cpus, t, { 200 })), false)
LUA
}

@test "every way of asking gives the same machine" {
    HEADERS="dirent errno mntent sched sys/stat sys/syscall sys/sysinfo" ABOVE='
#include <fstream>
#include <thread>
static void *mask_of_new_thread(void *set) {
  sched_getaffinity(0, sizeof(cpu_set_t), (cpu_set_t *)set);
  return (void *)(long)sched_getcpu();
}' backend c++ <<'C'
CHECK(sysconf(_SC_NPROCESSORS_CONF) == 96 && get_nprocs() == 96);
CHECK(std::thread::hardware_concurrency() == 96);
cpu_set_t set;
CHECK(sched_getaffinity(getpid(), 8, &set) == -1 && errno == EINVAL);
CHECK(syscall(SYS_sched_getaffinity, 0, sizeof set, &set) == 16 && CPU_COUNT(&set) == 96);

std::string line;
int processors = 0, folders = 0;
for (std::ifstream info("/proc/cpuinfo"); std::getline(info, line);)
  processors += line.rfind("processor\t", 0) == 0;
DIR *cpus = opendir("/sys/devices/system/cpu/");
while (struct dirent *entry = readdir(cpus))
  folders += entry->d_type == DT_DIR && faccessat(dirfd(cpus), entry->d_name, R_OK, 0) == 0;
closedir(cpus);
CHECK(processors == 96 && folders == 96);
struct stat status;
CHECK(stat("/sys/devices/system/cpu/cpu95", &status) == 0 && S_ISDIR(status.st_mode));
CHECK(stat("/sys/devices/system/cpu/cpu96", &status) == -1 && errno == ENOENT);
std::ifstream("/sys/devices/system/cpu/cpu50/topology/thread_siblings_list") >> line;
CHECK(line == "2,50");
std::getline(std::ifstream("/sys/fs/cgroup//cpu.max"), line);
CHECK(line == "150000 100000");
FILE *mounts = setmntent("/proc/mounts", "r");
for (line = ""; struct mntent *mount = getmntent(mounts);)
  line += mount->mnt_type;
endmntent(mounts);
CHECK(line == "ext4procsysfscgroup2");

pthread_attr_t attributes;
pthread_attr_init(&attributes);
CPU_ZERO(&set);
CPU_SET(90, &set);
pthread_attr_setaffinity_np(&attributes, sizeof set, &set);
pthread_t thread;
void *cpu;
CHECK(pthread_create(&thread, &attributes, mask_of_new_thread, &set) == 0);
CHECK(pthread_join(thread, &cpu) == 0 && cpu == (void *)90 && CPU_COUNT(&set) == 1);
pthread_attr_destroy(&attributes);
C
    passes "" --backend ./step.so <<'LUA'
t:machine({ cpus = 96, cores = 48, quota = 1.5 })
t:thread_pool()
LUA
}

@test "a cgroup is mounted as the kernel would write it" {
    ABOVE='
#include <fstream>
static bool holds(const char *path, const char *part) {
  std::string text;
  std::getline(std::ifstream(path), text, char(0));
  return text.find(part) != text.npos;
}' backend c++ <<'C'
const char *mounts = "/proc/self/mountinfo";
bool escaped = holds(mounts, " /machine.slice/machine-web\\134x2d1.scope /sys/fs/cgroup ");
bool moved = holds(mounts, " / /sys/fs/control\\040groups ");
bool beside = holds(mounts, " /sys/fs/neighbour ");
CHECK(escaped + moved + beside == 1);
CHECK(escaped == holds("/proc/self/cgroup", "0::/machine.slice/machine-web\\x2d1.scope\n"));
CHECK(moved == holds("/sys/fs/control groups/cpu.max", "300000 "));
CHECK(moved != holds("/sys/fs/cgroup/cpu.max", "300000 "));
CHECK(beside == holds("/sys/fs/neighbour/cpu.max", "100000 "));
C
    passes "matrix = { mount = { 'escaped', 'moved', 'beside another' } }," --backend ./step.so <<'LUA'
t:machine({ quota = 3, mount = p.mount })
t:thread_pool()
LUA
}

@test "a mask is kept within the cpuset" {
    passes "" <<'LUA'
t:equal(t:machine({ cpus = 6, cpuset = 3 }).cpuset, 3)
t:equal(t:this_thread().cpus, { 0, 1, 2 })
t:equal(io.open("/sys/fs/cgroup/cpuset.cpus.effective"):read(), "0-2")
t:set_cpus({ 2, 3 })
t:equal(t:this_thread().cpus, { 2 })
t:equal((pcall(t.set_cpus, t, { 3 })), false)
LUA
}

@test "what a backend has seen, even as it loaded, does not change under it" {
    ABOVE='__attribute__((constructor)) static void look(void) { sysconf(_SC_NPROCESSORS_ONLN); }' \
        backend c <<<'fclose(fopen("/proc/self/cgroup", "r"));'
    passes "" --backend ./step.so <<'LUA'
t:equal(t:machine({ cpus = 96, quota = 2 }), { quota = 2 })
t:thread_pool()
t:equal(t:machine({}), { quota = 2 })
LUA
}

@test "what it has not seen is put back for the next run of the body" {
    backend c <<<'static int runs; if (!runs++) kept = malloc(100);'
    passes "" --backend ./step.so <<'LUA'
t:check(#t:this_thread().cpus < 2000)
print(t:made("blocks") > 0 and "the body was repeated" or "")
t:machine({ cpus = 2000 })
t:thread_pool()
LUA
    grep -q "the body was repeated" out/results.jsonl
}

@test "a machine that cannot be is an error" {
    body_gives error "'cores'" <<<'t:machine({ cpus = 8, cores = 3 })'
    body_gives error "'cpuset'" <<<'t:machine({ cpus = 8, cpuset = 9 })'
    body_gives error "from 0.01 to" <<<'t:machine({ quota = 0 })'
    body_gives error "from 1 to 3" <<<'t:machine({ quota = { 1, 2, 3, 4 } })'
    body_gives error "before t:set_cpus" <<<'t:set_cpus(t:this_thread().cpus) t:machine({})'
}
