#include "explore/search.h"

#include "clock/seconds.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

void pp_search_clear_finding(pp_finding *finding) {
    memset(finding, 0, offsetof(pp_finding, clause));
    finding->clause[0] = finding->location[0] = finding->message[0] = finding->replay[0] = '\0';
}

bool pp_search_open(pp_search *search, const pp_exploration *exploration) {
    *search = (pp_search){exploration, exploration->memory, exploration->finding,
                          .shortest_pass = INFINITY};
    if (!search->schedule)
        search->schedule = mmap(NULL, sizeof(pp_schedule), PROT_READ | PROT_WRITE,
                                MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (search->schedule != MAP_FAILED) {
        search->schedule->checks = exploration->checks ? *exploration->checks : (pp_checks){0};
        return true;
    }
    pp_search_conclude(search, PP_FINDING_INCONCLUSIVE, "no memory for a schedule");
    return false;
}

void pp_search_close(pp_search *search) {
    if (!search->exploration->memory)
        munmap(search->schedule, sizeof(pp_schedule));
}

pp_finding_kind pp_search_run(pp_search *search) {
    pp_schedule *schedule = search->schedule;
    pp_finding *finding = search->finding;
    pp_search_clear_finding(finding);
    pp_schedule_clear_results(schedule);
    double start = pp_clock_seconds(CLOCK_MONOTONIC);
    if (search->abandoned || !search->exploration->trial(search->exploration->context, schedule)) {
        search->abandoned = true;
        pp_search_clear_finding(finding);
    }
    /* The trial may have scribbled on anything. */
    char *unseen = schedule->result.unseen;
    unseen[sizeof schedule->result.unseen - 1] = '\0';
    /* A child that died before the eyes of a program with threads of its own was a death test.
     * Any other had work for its threads, and that went unexplored. */
    const pp_schedule_result *result = &schedule->result;
    if (!unseen[0] && result->threaded_children > (result->threads > 1 ? result->dead_children : 0))
        snprintf(unseen, sizeof result->unseen, "a child process started threads, which ran free");
    double end = pp_clock_seconds(CLOCK_MONOTONIC);
    uint64_t alarm = schedule->result.time.alarm;
    search->seconds = end - start;
    search->alarmed = alarm && (double)alarm / 1e9 <= end;
    if (finding->kind == PP_FINDING_NONE && !search->abandoned && !schedule->unscheduled &&
        !unseen[0]) {
        search->shortest_pass = MIN(search->shortest_pass, search->seconds);
        if (search->alarmed && !schedule->result.time.coasted)
            search->longest_alarmed_pass = MAX(search->longest_alarmed_pass, search->seconds);
    }
    return finding->kind;
}

void pp_search_conclude(pp_search *search, pp_finding_kind kind, const char *format, ...) {
    pp_finding *finding = search->finding;
    pp_search_clear_finding(finding);
    finding->kind = kind;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding->message, sizeof finding->message, format, arguments);
    va_end(arguments);
}

void pp_search_remark(pp_search *search, const char *format, ...) {
    pp_finding *finding = search->finding;
    if (finding->note_count >= PP_FINDING_NOTES)
        finding->note_count = PP_FINDING_NOTES - 1;
    pp_note *note = &finding->notes[finding->note_count++];
    *note = (pp_note){.lane = -1};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note->text, sizeof note->text, format, arguments);
    va_end(arguments);
}

void pp_search_remark_not_again(pp_search *search) {
    pp_search_remark(search,
                     "the same schedule did not fail a second time: the run also depends on "
                     "something that the scheduler does not control");
}
