/* What only the whole process shows of a pool: the CPU time that it uses while idle, and its life
 * after a fork. */
#include "clock/seconds.h"
#include "lua/binding.h"
#include "probe/kernel.h"
#include "probe/schedule.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double used_by_other_threads(void) {
    return pp_clock_seconds(CLOCK_PROCESS_CPUTIME_ID) - pp_clock_seconds(CLOCK_THREAD_CPUTIME_ID);
}

static int idle_cpu(lua_State *L) {
    lua_Number seconds = luaL_checknumber(L, 2);
    luaL_argcheck(L, seconds >= 0 && seconds <= 3600, 2, "not from 0 seconds to an hour");
    if (pp_schedule_active())
        pp_raise(L, "t:idle_cpu measures real time, so its scenario cannot be explored");
    double before = used_by_other_threads();
    double end = pp_run_now() + seconds;
    while (seconds > 0) {
        struct timespec left = pp_kernel_timespec((uint64_t)(seconds * 1e9));
        nanosleep(&left, NULL);
        seconds = end - pp_run_now();
    }
    double used = used_by_other_threads() - before;
    lua_pushnumber(L, used > 0 ? used : 0);
    return 1;
}

static _Noreturn void run_child(lua_State *L) {
    pp_handle_forget_parent();
    lua_pushcfunction(L, pp_failure_handle);
    lua_pushvalue(L, 2);
    lua_pcall(L, 0, 0, -2);
#ifdef PP_SANITIZED
    /* A sanitizer's checks at exit would take the parent's threads for leaks. */
    (void)fflush(NULL);
    _exit(0);
#else
    /* With the exit handlers, where a library may try to join threads that it no longer has. */
    exit(0);
#endif
}

static int fork_and_run(lua_State *L) {
    luaL_checktype(L, 2, LUA_TFUNCTION);
    pp_schedule_point(NULL, true, "forks");
    (void)fflush(NULL);
    pid_t child = fork();
    if (child < 0)
        pp_raise(L, "cannot fork: %s", strerror(errno));
    if (child == 0)
        run_child(L);

    int status = 0;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            pp_raise(L, "cannot wait for the forked child: %s", strerror(errno));
    if (WIFSIGNALED(status))
        pp_fail(pp_context_clause(L, 1), "the forked child was killed: %s",
                strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) != 0)
        pp_fail(pp_context_clause(L, 1), "the forked child exited with %d", WEXITSTATUS(status));
    return 0;
}

#ifdef PP_SANITIZED
__attribute__((weak)) void __tsan_init(void);
#endif

static const char *lacks(const char *capability) {
    (void)capability;
#ifdef PP_SANITIZED
    if (__tsan_init)
        return "this build's sanitizer ends a forked child that starts a thread";
#endif
    return NULL;
}

static const char *const capabilities[] = {"threads_after_fork", NULL};

PP_LUA_EXTENSION(.methods = PP_METHODS({"idle_cpu", idle_cpu, 1}, {"fork", fork_and_run, 1}),
                 .capabilities = capabilities, .lacks = lacks)
