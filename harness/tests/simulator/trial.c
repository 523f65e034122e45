#include "trial.h"

#include "probe/kernel.h"
#include "trial/child.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    PATIENCE = 60 /* seconds */
};

void expectation_failed(const char *file, int line, const char *text) {
    pp_finding_begin(PP_FINDING_CHECK, NULL, NULL, "%s:%d: expected %s", file, line, text);
    pp_finding_end();
}

static void run(void *use) {
    pp_owner_swap(PP_OWNER_EVENT_POOL);
    set_up();
    ((void (*)(void))use)();
    pp_owner_swap(PP_OWNER_HARNESS);
    pp_simulator_restore();
}

bool ends_as_expected(void (*use)(void), const char *text) {
    pp_child *child = pp_child_share(sizeof *child);
    pp_time_limit_renew(&child->limit, PATIENCE);
    fflush(NULL);
    pp_finding_kind kind = pp_child_run(child, run, (void *)use);
    const pp_finding *finding = &child->finding;
    bool as_expected = text ? kind == PP_FINDING_VIOLATION && strstr(finding->message, text) &&
                                  finding->note_count > 0 && finding->notes[0].depth > 0
                            : kind == PP_FINDING_NONE;
    if (!as_expected)
        fprintf(stderr, "\nended with: %s\n", kind ? finding->message : "no finding");
    return as_expected;
}

pthread_t start_thread(void *(*function)(void *argument)) {
    pthread_t thread;
    OK(pthread_create(&thread, NULL, function, NULL));
    return thread;
}

int times_remarked(void (*use)(void), const char *text) {
    FILE *log = tmpfile();
    int original = dup(STDERR_FILENO), count = 0;
    EXPECT(log && original >= 0 && dup2(fileno(log), STDERR_FILENO) >= 0);
    use();
    dup2(original, STDERR_FILENO);
    close(original);
    rewind(log);
    for (char line[256]; fgets(line, sizeof line, log);)
        count += strstr(line, text) != NULL;
    fclose(log);
    return count;
}
