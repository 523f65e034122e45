#include "probe/roll_call.h"

#include "probe/finding.h"
#include "probe/kernel.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_THREADS = 128
};

typedef struct member {
    long thread;
    _Atomic bool answered;
    pp_stack stack;
    char location[sizeof((pp_finding *)NULL)->location];
} member;

static member members[MOST_THREADS];
static _Atomic size_t member_count;

static long signal_thread(long thread, int number) {
    return pp_kernel_call(SYS_tgkill, pp_kernel_call(SYS_getpid), thread, number);
}

void pp_roll_call_answer(void) {
    long self = pp_kernel_call(SYS_gettid);
    for (member *each = members; each < members + member_count; each++)
        if (each->thread == self) {
            pp_stack_capture_interrupted(&each->stack);
            pp_finding_locate(each->location, sizeof each->location);
            each->answered = true;
            for (;;)
                pp_kernel_sleep(PP_SECOND);
        }
}

/* Returns how many threads there was no room for. */
static size_t call_threads(void) {
    long self = pp_kernel_call(SYS_gettid);
    long folder = pp_kernel_call(SYS_openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_DIRECTORY);
    _Alignas(struct dirent64) char entries[1024] = "";
    size_t left_out = 0;
    for (long size; (size = pp_kernel_call(SYS_getdents64, folder, entries, sizeof entries)) > 0;)
        for (long offset = 0; offset < size;) {
            const struct dirent64 *entry = (const void *)(entries + offset);
            offset += entry->d_reclen;
            long thread = strtol(entry->d_name, NULL, 10);
            if (thread <= 0 || thread == self)
                continue;
            if (member_count == MOST_THREADS) {
                left_out++;
                continue;
            }
            members[member_count].thread = thread;
            member_count++;
            signal_thread(thread, PP_SIGNAL_TIMEOUT);
        }
    pp_kernel_call(SYS_close, folder);
    return left_out;
}

/* Returns false if the thread has ended. */
static bool read_name(long thread, char *name, size_t size) {
    char path[64], status[128] = "";
    snprintf(path, sizeof path, "/proc/self/task/%ld/stat", thread);
    long file = pp_kernel_call(SYS_openat, AT_FDCWD, path, O_RDONLY);
    pp_kernel_call(SYS_read, file, status, sizeof status - 1);
    pp_kernel_call(SYS_close, file);
    const char *start = strchr(status, '('), *end = strrchr(status, ')');
    if (!start || !end || strncmp(end, ") Z", 3) == 0)
        return false;
    snprintf(name, size, "%.*s", (int)(end - start - 1), start + 1);
    return true;
}

/* The first thread that stands in the scenario also gives the finding its location. */
static void note_thread(const char *process, size_t number, const char *name, const member *thread,
                        const char *role) {
    bool located = thread->location[0];
    pp_finding_note(&thread->stack, "%sthread %zu (%s)%s%s%s", process, number, name,
                    located ? " in " : "", thread->location, role);
    pp_finding *finding = pp_finding_current();
    if (!finding->location[0])
        memcpy(finding->location, thread->location, sizeof finding->location);
}

void pp_roll_call(const char *process, const pp_stack *own, const char *role) {
    size_t left_out = call_threads();
    char name[32] = "";
    member self = {.stack = *own};
    read_name(pp_kernel_call(SYS_gettid), name, sizeof name);
    pp_finding_locate(self.location, sizeof self.location);
    note_thread(process, 1, name, &self, role);
    uint64_t deadline = pp_kernel_now() + PP_SECOND;
    size_t number = 1;
    for (member *each = members; each < members + member_count; each++) {
        bool alive;
        while ((alive = read_name(each->thread, name, sizeof name)) && !each->answered &&
               pp_kernel_now() < deadline)
            pp_kernel_sleep(PP_MILLISECOND / 10);
        if (each->answered)
            note_thread(process, ++number, name, each, "");
        else if (alive)
            pp_finding_note(NULL, "%sthread %zu (%s) did not answer the signal for its stack",
                            process, ++number, name);
    }
    if (left_out)
        pp_finding_note(NULL, "%s%zu more threads are not shown", process, left_out);
}
