#include "worker/precedence.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD"

/* The loader finds a bare name where it finds the program's own libraries, so the folder's name may
 * hold a space. */
#define PROBE_FIRST PP_PROBE_NAME " "

__attribute__((weak)) void __sanitizer_set_report_path(const char *path);

static bool restore_environment(const char *preloaded) {
    if (strncmp(preloaded, PROBE_FIRST, strlen(PROBE_FIRST)) != 0)
        return false;
    const char *given = preloaded + strlen(PROBE_FIRST);
    if (*given)
        setenv(PRELOAD, given, true);
    else
        unsetenv(PRELOAD);
    return true;
}

void pp_precedence_secure(char **argv) {
    const char *variable = getenv(PRELOAD), *preloaded = variable ? variable : "";
    /* A sanitizer's run-time refuses to come second. */
    if (restore_environment(preloaded) || (!*preloaded && access("/etc/ld.so.preload", R_OK)) ||
        __sanitizer_set_report_path)
        return;
    char *list;
    if (asprintf(&list, PROBE_FIRST "%s", preloaded) < 0)
        return;
    setenv(PRELOAD, list, true);
    execv(argv[0], argv);
    restore_environment(list);
    free(list);
}
