/* What a failure says of its cause. That depends on the one finding alone, so it is the same in any
 * run or shard, and a baseline can be asked about it as soon as the case has ended. */
#ifndef POOLPROOF_REPORTS_CAUSE_H
#define POOLPROOF_REPORTS_CAUSE_H

#include <jansson.h>
#include <stdbool.h>

/* The words that a name can begin with, ending with null. */
extern const char *const pp_cause_symptoms[];

/* As the second part of a name, says that the failure came after a failed allocation. */
#define PP_CAUSE_NO_MEMORY "no-memory"

typedef struct pp_cause {
    /* SYMPTOM[/TRIGGER][/PLACE], with no blanks or wildcards. Findings that share it are taken for
     * one fault. The caller frees it. */
    char *name;
    const json_t *frame; /* in the finding: where to look in the library; may be null */
} pp_cause;

/* `finding` must blame the backend. `id` is its case's, and `mild` says that its clause is a
 * SHOULD.
 */
pp_cause pp_cause_find(const json_t *finding, const char *id, bool mild);

#endif
