#include "probe/program/still.h"

#include "probe/finding.h"
#include "probe/interpose/real.h"
#include "probe/kernel.h"
#include "probe/mapping.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#if defined(__x86_64__)
#define STACK_POINTER(machine) ((uintptr_t)(machine).gregs[REG_RSP] - 128) /* and the red zone */
#else
#define STACK_POINTER(machine) ((uintptr_t)(machine).sp)
#endif

/* For a thread that blocks every signal, as the C library's own helpers do. */
#define PATIENCE PP_SECOND

enum {
    MOST_THREADS = 16384,
    MOST_REGIONS = 131072,
    PAGES_AT_ONCE = 512,
};

static pp_still *current;

void *pp_still_allocate(size_t count, size_t size) {
    void *memory = mmap(NULL, MAX(count * size, 1), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static pp_still_thread *find_thread(long id) {
    for (size_t index = 0; index < current->thread_count; index++)
        if (current->threads[index].id == id)
            return &current->threads[index];
    return NULL;
}

static void stop_here(int number, siginfo_t *signal, void *context) {
    (void)number;
    (void)signal;
    pp_still_thread *self = find_thread(pp_kernel_call(SYS_gettid));
    if (!self)
        return;
    self->registers = ((const ucontext_t *)context)->uc_mcontext;
    self->stack_pointer = STACK_POINTER(self->registers);
    self->stopped = true;
    for (;;)
        pp_kernel_sleep(PP_SECOND);
}

static long signal_thread(long id, int number) {
    return pp_kernel_call(SYS_tgkill, pp_kernel_call(SYS_getpid), id, number);
}

static void call_thread(long id) {
    if (!current->threads) {
        struct sigaction action = {.sa_sigaction = stop_here, .sa_flags = SA_SIGINFO | SA_ONSTACK};
        sigfillset(&action.sa_mask);
        PP_ORIGINAL(sigaction)(PP_SIGNAL_TIMEOUT, &action, NULL);
        current->threads = pp_still_allocate(MOST_THREADS, sizeof *current->threads);
    }
    if (!current->threads || current->thread_count == MOST_THREADS)
        return;
    current->threads[current->thread_count++].id = id;
    signal_thread(id, PP_SIGNAL_TIMEOUT);
}

static void call_new_threads(void) {
    long self = pp_kernel_call(SYS_gettid);
    long folder = pp_kernel_call(SYS_openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_DIRECTORY);
    _Alignas(struct dirent64) char entries[1024] = "";
    for (long size; (size = pp_kernel_call(SYS_getdents64, folder, entries, sizeof entries)) > 0;)
        for (long offset = 0; offset < size;) {
            const struct dirent64 *entry = (const void *)(entries + offset);
            offset += entry->d_reclen;
            long id = strtol(entry->d_name, NULL, 10);
            if (id > 0 && id != self && !find_thread(id))
                call_thread(id);
        }
    pp_kernel_call(SYS_close, folder);
}

/* A main thread that has ended still takes signals, but has no program. */
static bool is_running(long id) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%ld/exe", id);
    return pp_kernel_call(SYS_readlinkat, AT_FDCWD, path, path, sizeof path) != -ENOENT;
}

/* A thread may start another before it stops. */
static void stop_threads(void) {
    uint64_t deadline = pp_kernel_now() + PATIENCE;
    for (size_t index = 0; call_new_threads(), index < current->thread_count;)
        for (; index < current->thread_count; index++)
            while (!current->threads[index].stopped && is_running(current->threads[index].id) &&
                   pp_kernel_now() < deadline)
                pp_kernel_call(SYS_sched_yield);
}

static bool begins(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The kernel merges neighbours, so the probe's own memory may be any part of a mapping. */
static void add_region(pp_still *still, pp_region region) {
    for (pp_range rest = region.range; rest.start < rest.end;) {
        pp_range own = pp_mapping_next_own(rest);
        region.range = (pp_range){rest.start, own.start};
        if (own.start > rest.start && still->region_count < MOST_REGIONS)
            still->regions[still->region_count++] = region;
        rest.start = own.end;
    }
}

/* The line is "START-END MODES OFFSET DEVICE INODE PATH". Memory that follows a module without a
 * name is its zeroed data. */
static void take_line(pp_still *still, char *line, bool *in_c_library) {
    pp_range range = {strtoul(line, &line, 16), 0};
    range.end = strtoul(line + 1, &line, 16);
    const char *modes = line + 1, *path = modes + strcspn(modes, "/[");
    bool follows = !*path && *in_c_library && still->region_count &&
                   still->regions[still->region_count - 1].range.end == range.start;
    *in_c_library = strstr(path, "/libc.so") || strstr(path, "/ld-linux");
    bool is_main_stack = begins(path, "[stack");
    bool anonymous = !*path || begins(path, "[heap") || begins(path, "[anon") || is_main_stack;
    bool is_device = begins(path, "/dev/") && !begins(path, "/dev/zero");
    pp_module module;
    if (modes[0] == 'r' && modes[3] == 'p' && (anonymous || (modes[1] == 'w' && !is_device)))
        add_region(still,
                   (pp_region){range,
                               *in_c_library || (follows && pp_module_find(range.start, &module)),
                               is_main_stack});
}

static bool find_regions(pp_still *still) {
    static char text[2 * PATH_MAX];
    still->regions = pp_still_allocate(MOST_REGIONS, sizeof *still->regions);
    long file = pp_kernel_call(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY);
    bool in_c_library = false;
    size_t held = 0;
    for (long got; still->regions &&
                   (got = pp_kernel_call(SYS_read, file, text + held, sizeof text - held)) > 0;) {
        held += (size_t)got;
        char *line = text;
        for (char *end; (end = memchr(line, '\n', held - (size_t)(line - text))); line = end + 1) {
            *end = '\0';
            take_line(still, line, &in_c_library);
        }
        held -= (size_t)(line - text);
        memmove(text, line, held);
    }
    pp_kernel_call(SYS_close, file);
    return still->region_count && still->region_count < MOST_REGIONS;
}

bool pp_still_take(pp_still *still) {
    *still = (pp_still){0};
    current = still;
    stop_threads();
    still->page_map = pp_kernel_call(SYS_openat, AT_FDCWD, "/proc/thread-self/pagemap", O_RDONLY);
    return find_regions(still);
}

static size_t first_region_past(const pp_still *still, uintptr_t address) {
    size_t low = 0, high = still->region_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (still->regions[middle].range.end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const pp_region *pp_still_region(const pp_still *still, uintptr_t address) {
    const pp_region *region = still->regions + first_region_past(still, address);
    return region < still->regions + still->region_count && region->range.start <= address ? region
                                                                                           : NULL;
}

/* Only the page map knows of pages that have been swapped out. */
static void find_touched(const pp_still *still, uintptr_t start, size_t count,
                         unsigned char touched[PAGES_AT_ONCE]) {
    size_t page = (size_t)getpagesize();
    uint64_t entries[PAGES_AT_ONCE];
    long size = (long)(count * sizeof *entries);
    memset(entries, 0, (size_t)size);
    if (pp_kernel_call(SYS_pread64, still->page_map, entries, size,
                       start / page * sizeof *entries) == size)
        for (size_t index = 0; index < count; index++)
            touched[index] = entries[index] >> 62 != 0;
    else if (pp_kernel_call(SYS_mincore, start, count * page, touched) != 0)
        memset(touched, 1, count);
}

static void read_touched(const pp_still *still, const pp_region *region, pp_range range,
                         pp_still_reader *read, void *context) {
    size_t page = (size_t)getpagesize();
    unsigned char touched[PAGES_AT_ONCE] = {0};
    uintptr_t from = range.start;
    for (uintptr_t start = range.start / page * page; start < range.end;) {
        size_t count = MIN(howmany(range.end - start, page), PAGES_AT_ONCE);
        find_touched(still, start, count, touched);
        for (size_t index = 0; index < count; index++, start += page) {
            if (touched[index] & 1)
                continue;
            if (from < start)
                read(context, region, (pp_range){from, start});
            from = start + page;
        }
    }
    if (from < range.end)
        read(context, region, (pp_range){from, range.end});
}

void pp_still_read(const pp_still *still, pp_range range, pp_still_reader *read, void *context) {
    const size_t cheap = 16 << 10;
    for (const pp_region *region = still->regions + first_region_past(still, range.start);
         region < still->regions + still->region_count && region->range.start < range.end;
         region++) {
        pp_range part = {MAX(range.start, region->range.start), MIN(range.end, region->range.end)};
        bool is_whole = part.start == region->range.start && part.end == region->range.end;
        if (part.end - part.start <= cheap && !is_whole)
            read(context, region, part);
        else
            read_touched(still, region, part, read, context);
    }
}
