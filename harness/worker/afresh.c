#include "worker/afresh.h"

#include "worker/protocol.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

static char **arguments;
static struct {
    pid_t process;
    const char *file;
    size_t index;
    uint64_t seed;
    double timeout;
    int outcome;
} allowed;

void pp_afresh_prepare(char **argv) {
    arguments = argv;
}

void pp_afresh_allow(const char *file, size_t index, const pp_case_plan *plan, int outcome) {
    allowed = (__typeof__(allowed)){getpid(), file, index, plan->seed, plan->timeout, outcome};
}

void pp_afresh_start(void) {
    static char numbers[96];
    if (allowed.process != getpid() ||
        (allowed.outcome >= 0 && fcntl(allowed.outcome, F_SETFD, 0) != 0))
        return;
    /* In whole seconds, which no locale spells in another way. */
    snprintf(numbers, sizeof numbers, "%zu %" PRIu64 " %.0f %d", allowed.index, allowed.seed,
             allowed.timeout + 0.5, allowed.outcome);
    arguments[PP_WORKER_DEBUG] = numbers;
    arguments[PP_WORKER_DEBUG_FILE] = (char *)allowed.file;
    execv("/proc/self/exe", arguments);
}
