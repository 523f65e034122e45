#include "probe/thread_stacks.h"

#include "probe/finding.h"
#include "probe/kernel.h"
#include "probe/schedule.h"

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

#ifdef PP_SANITIZED
__attribute__((weak)) void AnnotateIgnoreReadsBegin(const char *file, int line);
#endif

/* ThreadSanitizer sees no ordering in a handler that interrupts one of its own waits, and would
 * report this file in place of the finding. The process is ending either way. */
static void stop_race_checks(void) {
#ifdef PP_SANITIZED
    if (AnnotateIgnoreReadsBegin)
        AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
#endif
}

void pp_thread_stacks_answer(void) {
    stop_race_checks();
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

typedef struct thread_status {
    char name[32];
    bool alive;
    bool deaf; /* it blocks the signal */
} thread_status;

static const char *field(const char *text, const char *label) {
    const char *found = strstr(text, label);
    return found ? found + strlen(label) : "";
}

static thread_status read_status(long thread) {
    char path[64], text[4096] = "";
    snprintf(path, sizeof path, "/proc/self/task/%ld/status", thread);
    long file = pp_kernel_call(SYS_openat, AT_FDCWD, path, O_RDONLY);
    pp_kernel_call(SYS_read, file, text, sizeof text - 1);
    pp_kernel_call(SYS_close, file);
    const char *name = field(text, "Name:\t"), *state = field(text, "\nState:\t");
    thread_status status = {
        .alive = *state && *state != 'Z',
        .deaf = strtoull(field(text, "\nSigBlk:\t"), NULL, 16) >> (PP_SIGNAL_TIMEOUT - 1) & 1,
    };
    snprintf(status.name, sizeof status.name, "%.*s", (int)strcspn(name, "\n"), name);
    return status;
}

/* One that blocks the signal gets less time: it may only be starting, but more often, as with a
 * sanitizer's own threads, it will never answer. */
static thread_status await_answer(const member *thread, uint64_t called) {
    for (;;) {
        thread_status status = read_status(thread->thread);
        uint64_t patience = status.deaf ? PP_SECOND / 20 : PP_SECOND;
        if (thread->answered || !status.alive || pp_kernel_now() - called > patience)
            return status;
        pp_kernel_sleep(PP_MILLISECOND / 10);
    }
}

/* Under a schedule a thread has the number that the trace gives it. */
static size_t number_of(long thread, size_t position) {
    int scheduled = pp_schedule_thread_number(thread);
    return scheduled >= 0 ? (size_t)scheduled : position;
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

void pp_thread_stacks_note(const char *process, const pp_stack *own, const char *role) {
    stop_race_checks();
    size_t left_out = call_threads(), number = 1;
    uint64_t called = pp_kernel_now();
    member self = {.thread = pp_kernel_call(SYS_gettid), .stack = *own};
    pp_finding_locate(self.location, sizeof self.location);
    thread_status status = read_status(self.thread);
    note_thread(process, number_of(self.thread, number), status.name, &self, role);
    for (member *each = members; each < members + member_count; each++) {
        status = await_answer(each, called);
        if (each->answered)
            note_thread(process, number_of(each->thread, ++number), status.name, each, "");
        else if (status.alive)
            pp_finding_note(NULL, "%sthread %zu (%s) %s the signal that asks for its stack",
                            process, number_of(each->thread, ++number), status.name,
                            status.deaf ? "blocks" : "did not answer");
    }
    if (left_out)
        pp_finding_note(NULL, "%s%zu more threads are not shown", process, left_out);
}
