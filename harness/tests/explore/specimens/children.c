/* Child processes that end badly, as their parent means them to. */
#include "specimen.h"

#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void nothing(void) {}

static int end_of(pid_t child) {
    int status = 0;
    waitpid(child, &status, 0);
    return status;
}

static void expect_signal(pid_t child, int number) {
    int status = end_of(child);
    assert(WIFSIGNALED(status) && WTERMSIG(status) == number);
    race(nothing, nothing);
}

static void dump_no_core(void) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
}

SPECIMEN(deaths, forked_child_gets_signal) {
    static const int numbers[] = {SIGABRT, SIGSEGV, SIGTRAP, SIGTERM, SIGKILL};
    dump_no_core();
    for (size_t index = 0; index < sizeof numbers / sizeof *numbers; index++) {
        pid_t child = fork();
        if (child == 0)
            _exit(raise(numbers[index]));
        expect_signal(child, numbers[index]);
    }
}

SPECIMEN(deaths, forked_child_frees_twice) {
    dump_no_core();
    void *volatile block = malloc(16);
    pid_t child = fork();
    for (int round = 0; child == 0 && round < 2; round++)
        free(block); /* NOLINT(clang-analyzer-unix.Malloc) */
    expect_signal(child, SIGABRT);
    free(block);
}

SPECIMEN(deaths, vforked_child_aborts) {
    dump_no_core();
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0)
        _exit(kill(getpid(), SIGABRT)); /* NOLINT(clang-analyzer-unix.Vfork) */
    expect_signal(child, SIGABRT);
}

static int die(void *unused) {
    (void)unused;
    abort();
}

SPECIMEN(deaths, cloned_child_aborts) {
    static _Alignas(16) char stack[1 << 18];
    dump_no_core();
    expect_signal(clone(die, stack + sizeof stack, SIGCHLD, NULL), SIGABRT);
}

SPECIMEN(other, dies_with_threads) {
    race(nothing, nothing);
    abort();
}

/* As GoogleTest does in its thread-safe style. */
SPECIMEN(deaths, runs_itself_to_die) {
    char *arguments[] = {(char[]){"/proc/self/exe"}, (char[]){"dies_with_threads"},
                         (char[]){"twin"}, NULL};
    pid_t child = 0;
    dump_no_core();
    posix_spawn(&child, arguments[0], NULL, NULL, arguments, environ);
    expect_signal(child, SIGABRT);
}

SPECIMEN(deaths, command_fails) {
    int status = system("exit 3"); /* NOLINT(cert-env33-c) */
    assert(WEXITSTATUS(status) == 3);
}

SPECIMEN(other, child_death_is_checked) {
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    expect_signal(child, SIGABRT);
}

SPECIMEN(other, child_works_with_threads) {
    race(nothing, nothing);
    pid_t child = fork();
    if (child == 0) {
        race(nothing, nothing);
        _exit(0);
    }
    end_of(child);
}
