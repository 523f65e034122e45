/* Tells the explorer which of the program's children died, and which signals the program sent. */
#include "probe/interpose/real.h"
#include "probe/scheduler/run_state.h"

#include <sys/wait.h>

PP_INTERPOSER pid_t waitpid(pid_t child, int *status, int options) {
    pid_t found = PP_ORIGINAL(waitpid)(child, status, options);
    if (found <= 0 || !*pp_controlled || !status || *status == 0 || WIFSTOPPED(*status) ||
        WIFCONTINUED(*status))
        return found;
    pp_schedule_result *result = &pp_the_run.schedule->result;
    result->dead_children += found == result->threaded_child;
    return found;
}

PP_INTERPOSER int killpg(pid_t group, int number) {
    pp_schedule_note_signal(number);
    return PP_ORIGINAL(killpg)(group, number);
}

PP_INTERPOSER int pthread_kill(pthread_t thread, int number) {
    pp_schedule_note_signal(number);
    return PP_ORIGINAL(pthread_kill)(thread, number);
}
