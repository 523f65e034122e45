#include "loader/dependencies.h"

#include <dlfcn.h>
#include <errno.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns whether it ran and succeeded. */
static bool run_dynamic_loader(const char *file, int output) {
    Dl_info loader;
    posix_spawn_file_actions_t actions;
    if (!dladdr((void *)getauxval(AT_BASE), &loader) || posix_spawn_file_actions_init(&actions))
        return false;
    char *arguments[] = {(char *)loader.dli_fname, "--list", (char *)file, NULL};
    pid_t child;
    int status;
    bool ran = !posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) &&
               !posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO) &&
               !posix_spawn(&child, arguments[0], &actions, NULL, arguments, environ) &&
               TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child;
    posix_spawn_file_actions_destroy(&actions);
    return ran && status == 0;
}

char *pp_loader_list_dependencies(const char *file) {
    int output = memfd_create("dependencies", MFD_CLOEXEC);
    if (output < 0)
        return NULL;
    off_t size = run_dynamic_loader(file, output) ? lseek(output, 0, SEEK_END) : 0;
    char *list = size > 0 ? calloc((size_t)size + 1, 1) : NULL;
    if (list && pread(output, list, (size_t)size, 0) != size) {
        free(list);
        list = NULL;
    }
    close(output);
    return list;
}
