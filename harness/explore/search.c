#include "explore/search.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

static void clear(pp_finding *finding) {
    memset(finding, 0, offsetof(pp_finding, clause));
    finding->clause[0] = finding->location[0] = finding->message[0] = finding->replay[0] = '\0';
}

bool pp_search_open(pp_search *search, const pp_exploration *exploration) {
    *search = (pp_search){exploration, exploration->memory, exploration->finding, false};
    if (!search->schedule)
        search->schedule = mmap(NULL, sizeof(pp_schedule), PROT_READ | PROT_WRITE,
                                MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (search->schedule != MAP_FAILED)
        return true;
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
    clear(finding);
    pp_schedule_clear_results(schedule);
    if (search->abandoned || !search->exploration->trial(search->exploration->context, schedule)) {
        search->abandoned = true;
        clear(finding);
    }
    /* The trial may have scribbled on anything. */
    char *unseen = schedule->result.unseen;
    unseen[sizeof schedule->result.unseen - 1] = '\0';
    /* Threads that ran free were not scheduled fairly, so their hang proves nothing. */
    if (finding->kind == PP_FINDING_TIMEOUT && unseen[0]) {
        finding->kind = PP_FINDING_INCONCLUSIVE;
        snprintf(finding->message, sizeof finding->message,
                 "timed out after synchronisation that the scheduler cannot see: %s", unseen);
    }
    return finding->kind;
}

void pp_search_conclude(pp_search *search, pp_finding_kind kind, const char *format, ...) {
    pp_finding *finding = search->finding;
    clear(finding);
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
