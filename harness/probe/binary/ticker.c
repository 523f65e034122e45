#include "probe/binary/ticker.h"

#include "probe/kernel.h"
#include "probe/scheduler/kernel_view.h"

static int timer;
static bool running;

void pp_ticker_start(pid_t thread) {
    struct sigevent event = {.sigev_value.sival_ptr = &timer,
                             .sigev_signo = SIGTRAP,
                             .sigev_notify = SIGEV_THREAD_ID,
                             ._sigev_un._tid = thread};
    if (running || pp_kernel_call(SYS_timer_create, pp_clock_of(thread), &event, &timer) != 0)
        return;
    running = true;
    struct timespec period = pp_kernel_timespec(PP_MILLISECOND / 4);
    pp_kernel_call(SYS_timer_settime, timer, 0, &((struct itimerspec){period, period}));
}

void pp_ticker_stop(void) {
    if (running)
        pp_kernel_call(SYS_timer_delete, timer);
    running = false;
}

bool pp_ticker_sent(const siginfo_t *signal) {
    return signal->si_code == SI_TIMER && signal->si_value.sival_ptr == &timer;
}
