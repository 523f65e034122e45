#include "trial/stall.h"

#include "probe/finding.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct text {
    char bytes[8192];
} text;

/* `threads` is the process's folder of them. What cannot be read is empty. */
static text read_file(int threads, const char *thread, const char *name) {
    text contents = {""};
    char path[NAME_MAX + 16];
    snprintf(path, sizeof path, "%s/%s", thread, name);
    int file = openat(threads, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return contents;
    if (read(file, contents.bytes, sizeof contents.bytes - 1) < 0)
        contents.bytes[0] = '\0';
    close(file);
    return contents;
}

static uint64_t field(const char *status, const char *label, int base) {
    const char *found = strstr(status, label);
    return found ? strtoull(found + strlen(label), NULL, base) : 0;
}

/* The line is the call's number and its arguments. A join is the one wait here that is not marked
 * as private, and its value is the id of the thread that it awaits. */
static bool waits_for_good(int threads, const char *thread) {
    text line = read_file(threads, thread, "syscall");
    uint64_t words[5];
    char *rest = line.bytes, awaited[16];
    for (size_t index = 0; index < sizeof words / sizeof *words; index++)
        words[index] = strtoull(rest, &rest, 0);
    uint32_t operation = (uint32_t)words[2], command = operation & (uint32_t)FUTEX_CMD_MASK;
    snprintf(awaited, sizeof awaited, "%u", (uint32_t)words[3]);
    return words[0] == SYS_futex && (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) &&
           !words[4] &&
           (operation & FUTEX_PRIVATE_FLAG || faccessat(threads, awaited, F_OK, 0) == 0);
}

static bool may_be_woken_by_signal(const char *status) {
    uint64_t caught = field(status, "\nSigCgt:\t", 16);
    for (int number = 1; number <= 64; number++)
        if (caught >> (number - 1) & 1 && pp_signal_may_wake(number))
            return true;
    return false;
}

static uint64_t count_switches(DIR *folder) {
    uint64_t switches = 0;
    for (const struct dirent *thread; (thread = readdir(folder));) {
        if (thread->d_name[0] == '.')
            continue;
        text status = read_file(dirfd(folder), thread->d_name, "status");
        if (!strstr(status.bytes, "\nState:\tS") ||
            !waits_for_good(dirfd(folder), thread->d_name) || may_be_woken_by_signal(status.bytes))
            return 0;
        switches += 1 + field(status.bytes, "\nvoluntary_ctxt_switches:\t", 10);
    }
    return switches;
}

uint64_t pp_stall_look(pid_t process) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", process);
    DIR *folder = opendir(path);
    if (!folder)
        return 0;
    uint64_t switches = count_switches(folder);
    closedir(folder);
    return switches;
}
