#include "check/stall.h"

#include "probe/finding.h"

#include <glib.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>

static char *read_file(const char *threads, const char *thread, const char *name) {
    g_autofree char *path = g_build_filename(threads, thread, name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

static uint64_t field(const char *status, const char *label, unsigned base) {
    const char *found = strstr(status, label);
    return found ? g_ascii_strtoull(found + strlen(label), NULL, base) : 0;
}

/* The line is the call's number and its arguments. A join is the one wait here that is not marked
 * as private, and its value is the id of the thread that it awaits. */
static bool waits_for_good(const char *threads, const char *thread) {
    g_autofree char *line = read_file(threads, thread, "syscall");
    uint64_t words[5];
    char *rest = line;
    for (size_t index = 0; index < G_N_ELEMENTS(words); index++)
        words[index] = g_ascii_strtoull(rest, &rest, 0);
    uint32_t operation = (uint32_t)words[2], command = operation & (uint32_t)FUTEX_CMD_MASK;
    g_autofree char *awaited = g_strdup_printf("%s/%u", threads, (uint32_t)words[3]);
    return words[0] == SYS_futex && (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) &&
           !words[4] &&
           (operation & FUTEX_PRIVATE_FLAG || g_file_test(awaited, G_FILE_TEST_EXISTS));
}

static bool may_be_woken_by_signal(const char *status) {
    uint64_t caught = field(status, "\nSigCgt:\t", 16);
    for (int number = 1; number <= 64; number++)
        if (caught >> (number - 1) & 1 && pp_signal_may_wake(number))
            return true;
    return false;
}

uint64_t pp_stall_look(pid_t process) {
    g_autofree char *threads = g_strdup_printf("/proc/%d/task", process);
    g_autoptr(GDir) folder = g_dir_open(threads, 0, NULL);
    uint64_t switches = 0;
    for (const char *thread; folder && (thread = g_dir_read_name(folder));) {
        g_autofree char *status = read_file(threads, thread, "status");
        if (!strstr(status, "\nState:\tS") || !waits_for_good(threads, thread) ||
            may_be_woken_by_signal(status))
            return 0;
        switches += 1 + field(status, "\nvoluntary_ctxt_switches:\t", 10);
    }
    return switches;
}
