/* The run-times look for these hooks in the program, ahead of their own, so the probe cannot hold
 * them. */
#include "trial/sanitizer.h"

#include "probe/finding.h"
#include "probe/kernel.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

const char *__asan_default_options(void);
const char *__tsan_default_options(void);
const char *__ubsan_default_options(void);
void __sanitizer_report_error_summary(const char *summary);
__attribute__((weak)) int __lsan_do_recoverable_leak_check(void);
__attribute__((weak)) void __tsan_init(void);

/* The run-time guesses the extent of a plug-in's thread-local block from its address, and when the
 * guess is wrong LeakSanitizer crashes as it scans. It finds those blocks without the guess, as the
 * dynamic loader's allocations. */
const char *__asan_default_options(void) {
    return "intercept_tls_get_addr=0";
}

/* After the same wrong guess, ThreadSanitizer tries to map a shadow of any size. */
const char *__tsan_default_options(void) {
    return __asan_default_options();
}

const char *__ubsan_default_options(void) {
    return "print_summary=1:print_stacktrace=1";
}

/* Called at the end of each report. */
void __sanitizer_report_error_summary(const char *summary) {
    static const char label[] = "SUMMARY: ";
    pp_kernel_call(SYS_write, STDERR_FILENO, summary, strlen(summary));
    pp_kernel_call(SYS_write, STDERR_FILENO, "\n", 1);
    if (strncmp(summary, label, strlen(label)) == 0)
        summary += strlen(label);
    pp_finding_begin(strstr(summary, " leaked in ") ? PP_FINDING_LEAK : PP_FINDING_CRASH, NULL,
                     NULL, "%s", summary);
    pp_finding_note(NULL, "the sanitizer's whole report is in the case's output");
    pp_finding_end();
}

static void *do_nothing(void *unused) {
    return unused;
}

void pp_sanitizer_prepare(void) {
    pthread_t thread;
    if (__tsan_init && pthread_create(&thread, NULL, do_nothing, NULL) == 0)
        pthread_join(thread, NULL);
}

void pp_sanitizer_check_leaks(void) {
    if (__lsan_do_recoverable_leak_check && __lsan_do_recoverable_leak_check()) {
        pp_finding_begin(PP_FINDING_LEAK, NULL, NULL, "LeakSanitizer found leaks");
        pp_finding_end();
    }
}
