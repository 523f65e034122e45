#include "trial/kept_findings.h"

#include "trial/fault_token.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum {
    /* Of one kind and clause, so that there is room for a graver finding at a later point. */
    MOST_ALIKE = 3,
    FRAMES_COMPARED = 4
};

static uint64_t mix(uint64_t hash, uint64_t value) {
    return (hash ^ value) * UINT64_C(0x100000001b3);
}

/* Counts and sizes differ from point to point, and so do the plurals that go with them. */
static uint64_t mix_words(uint64_t hash, const char *text, size_t size) {
    for (size_t i = 0; i < size && text[i]; i++)
        if (!isdigit((unsigned char)text[i]) && text[i] != 's')
            hash = mix(hash, (unsigned char)text[i]);
    return hash;
}

static uint64_t signature_of(const pp_finding *finding) {
    uint64_t hash = mix_words(finding->kind, finding->clause, sizeof finding->clause);
    for (size_t i = 0; i < sizeof finding->location && finding->location[i]; i++)
        hash = mix(hash, (unsigned char)finding->location[i]);
    /* A deadlock's message changes with the number of threads that had started. */
    if (finding->kind != PP_FINDING_DEADLOCK)
        hash = mix_words(hash, finding->message, sizeof finding->message);
    /* A check is told apart by its location; the first stack may be the injected fault's. */
    const pp_note *note = &finding->notes[0];
    if (finding->kind != PP_FINDING_CHECK && finding->kind != PP_FINDING_ERROR &&
        finding->note_count)
        for (uint32_t i = 0; i < note->depth && i < FRAMES_COMPARED; i++)
            hash = mix(hash, note->frames[i].offset);
    return hash;
}

/* Returns the kept finding that this one should count towards, or `count` if it deserves its own.
 */
static size_t find_place(const pp_tally *tally, const pp_finding *finding, uint64_t signature,
                         bool only_repeats) {
    size_t alike = 0, latest_alike = 0, latest_of_kind = tally->count;
    for (size_t i = 0; i < tally->count; i++) {
        const pp_finding *kept = &tally->outcome->findings[i];
        if (tally->kept[i].signature == signature)
            return i;
        if (kept->kind != finding->kind)
            continue;
        latest_of_kind = i;
        if (strncmp(kept->clause, finding->clause, sizeof kept->clause) == 0) {
            alike++;
            latest_alike = i;
        }
    }
    if (alike >= MOST_ALIKE)
        return latest_alike;
    if (tally->count == PP_OUTCOME_FINDINGS)
        return latest_of_kind < tally->count ? latest_of_kind : tally->count - 1;
    return only_repeats ? latest_of_kind : tally->count;
}

pp_finding *pp_tally_add(pp_tally *tally, const pp_finding *finding, pp_fault_point fault,
                         bool only_repeats) {
    uint64_t signature = signature_of(finding);
    size_t place = find_place(tally, finding, signature, only_repeats);
    pp_finding *kept = &tally->outcome->findings[place];
    bool is_new = place == tally->count;
    /* What also happens with no fault at all is better shown without one. */
    if (is_new || (!fault.number && tally->kept[place].signature == signature)) {
        pp_finding_copy(kept, finding);
        pp_token_stamp(kept, fault);
        tally->kept[place].signature = signature;
        tally->kept[place].repeats = 0;
        tally->count += is_new;
    } else if (fault.number) {
        tally->kept[place].repeats++;
        tally->kept[place].last = fault;
    }
    return kept;
}

void pp_tally_close(pp_tally *tally) {
    for (size_t i = 0; i < tally->count; i++) {
        uint64_t repeats = tally->kept[i].repeats;
        pp_fault_point last = tally->kept[i].last;
        if (repeats)
            pp_finding_append(&tally->outcome->findings[i],
                              "%" PRIu64 " more fault point%s failed in a like way, the last at %s "
                              "point %" PRIu64 " (%s)",
                              repeats, repeats == 1 ? "" : "s", pp_fault_name(last.kind),
                              last.number, last.persistent ? "persistent" : "once");
    }
}
