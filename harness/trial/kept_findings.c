#include "trial/kept_findings.h"

#include "probe/mix.h"
#include "trial/fault_token.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum {
    FRAMES_COMPARED = 4
};

static uint64_t mix_text(uint64_t hash, const char *text, size_t size) {
    for (size_t i = 0; i < size && text[i]; i++)
        hash = pp_mix(hash, (unsigned char)text[i]);
    return hash;
}

/* Numbers differ from point to point, and so do the plurals that go with them. */
static uint64_t mix_words(uint64_t hash, const char *text, size_t size) {
    bool in_number = false;
    for (size_t i = 0; i < size && text[i]; i++) {
        unsigned char letter = (unsigned char)text[i];
        in_number = isdigit(letter) || (in_number && (isxdigit(letter) || letter == 'x'));
        if (!in_number && letter != 's')
            hash = pp_mix(hash, letter);
    }
    return hash;
}

/* Every abort, failed assertion and uncaught exception passes through the same frames of these. */
static bool is_run_time(const char *path) {
    static const char *const names[] = {"/libc.so", "/libstdc++.so", "/libc++", "/libgcc_s.so",
                                        "/libpoolproof-"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (memmem(path, strnlen(path, sizeof((pp_finding *)0)->modules[0]), names[i],
                   strlen(names[i])))
            return true;
    return false;
}

static uint64_t mix_stack(uint64_t hash, const pp_finding *finding, uint32_t frames) {
    const pp_note *note = finding->notes;
    for (uint32_t i = 0, told = 0;
         finding->note_count && i < MIN(note->depth, PP_STACK_DEPTH) && told < frames; i++) {
        pp_frame frame = note->frames[i];
        if (frame.module >= PP_FINDING_MODULES || is_run_time(finding->modules[frame.module]))
            continue;
        hash = mix_text(hash, finding->modules[frame.module], sizeof finding->modules[0]);
        hash = pp_mix(hash, frame.offset);
        told++;
    }
    return hash;
}

static uint64_t place_of(const pp_finding *finding) {
    pp_finding_kind kind = finding->kind;
    uint64_t hash = mix_text(kind, finding->clause, sizeof finding->clause);
    hash = mix_text(hash, finding->location, sizeof finding->location);
    /* A deadlock's message changes with the number of threads that had started. */
    if (kind != PP_FINDING_DEADLOCK)
        hash = mix_words(hash, finding->message, sizeof finding->message);
    /* A check's first stack may be the injected fault's, and a thread that spins stands somewhere
     * else each time. Those are told apart by their line in the scenario. */
    bool has_stack = kind == PP_FINDING_LEAK || kind == PP_FINDING_DEADLOCK ||
                     kind == PP_FINDING_VIOLATION || kind == PP_FINDING_RACE ||
                     kind == PP_FINDING_CRASH;
    return has_stack ? mix_stack(hash, finding, FRAMES_COMPARED) : hash;
}

uint64_t pp_finding_innermost_frame(const pp_finding *finding) {
    return mix_stack(0, finding, 1);
}

/* These two return the count if there is none. */
static size_t find_kept(const pp_kept_findings *findings, uint64_t place) {
    size_t index = 0;
    while (index < findings->count && findings->kept[index].place != place)
        index++;
    return index;
}

static size_t find_kind_and_clause(const pp_kept_findings *findings, const pp_finding *finding) {
    const pp_finding *kept = findings->outcome->findings;
    size_t index = 0;
    while (index < findings->count &&
           (kept[index].kind != finding->kind ||
            strncmp(kept[index].clause, finding->clause, sizeof kept->clause) != 0 ||
            strncmp(kept[index].circumstances.refusal_clause, finding->circumstances.refusal_clause,
                    sizeof kept->circumstances.refusal_clause) != 0))
        index++;
    return index;
}

static bool is_left_out(const pp_kept_findings *findings, uint64_t place) {
    for (size_t i = 0; i < MIN(findings->outcome->findings_left_out, PP_KEPT_PLACES); i++)
        if (findings->left_out[i] == place)
            return true;
    return false;
}

static void leave_out(pp_kept_findings *findings, uint64_t place) {
    if (!is_left_out(findings, place))
        findings->left_out[findings->outcome->findings_left_out++ % PP_KEPT_PLACES] = place;
}

/* The status and the baseline go by kind and clause, so the first of each pair is always kept, in
 * place of a later one of another. Returns the count if the finding is left out. */
static size_t make_room(pp_kept_findings *findings, const pp_finding *finding, uint64_t place) {
    if (findings->count < PP_OUTCOME_FINDINGS)
        return findings->count++;
    bool is_first = find_kind_and_clause(findings, finding) == findings->count;
    for (size_t index = findings->count; is_first && index-- > 0;) {
        if (find_kind_and_clause(findings, &findings->outcome->findings[index]) < index) {
            leave_out(findings, findings->kept[index].place);
            return index;
        }
    }
    leave_out(findings, place);
    return findings->count;
}

static void keep(pp_kept_findings *findings, const pp_finding *finding, pp_fault_point fault) {
    uint64_t place = place_of(finding);
    size_t index = find_kept(findings, place);
    /* What also happens with no fault at all is better shown without one. */
    if (index < findings->count && fault.number) {
        findings->kept[index].repeats++;
        findings->kept[index].last = fault;
        return;
    }
    if (index == findings->count)
        index = make_room(findings, finding, place);
    if (index == findings->count)
        return;
    pp_finding_copy(&findings->outcome->findings[index], finding);
    pp_token_stamp(&findings->outcome->findings[index], fault);
    findings->kept[index] = (struct pp_kept_finding){.place = place};
}

bool pp_kept_add(pp_kept_findings *findings, const pp_finding *finding, pp_fault_point fault) {
    keep(findings, finding, fault);
    return pp_checks_go_past(&findings->outcome->checks, finding);
}

bool pp_kept_has_like(const pp_kept_findings *findings, const pp_finding *finding) {
    uint64_t place = place_of(finding);
    return find_kept(findings, place) < findings->count || is_left_out(findings, place);
}

void pp_kept_close(pp_kept_findings *findings) {
    for (size_t i = 0; i < findings->count; i++) {
        uint64_t repeats = findings->kept[i].repeats;
        pp_fault_point last = findings->kept[i].last;
        if (repeats)
            pp_finding_append(&findings->outcome->findings[i],
                              "%" PRIu64 " more fault point%s failed the same way, the last at %s "
                              "point %" PRIu64 " (%s)",
                              repeats, repeats == 1 ? "" : "s", pp_fault_name(last.kind),
                              last.number, last.persistent ? "persistent" : "once");
    }
}
