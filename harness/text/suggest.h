/* "Did you mean": finds the known name that a misspelt one is nearest to. */
#ifndef POOLPROOF_TEXT_SUGGEST_H
#define POOLPROOF_TEXT_SUGGEST_H

#include <stddef.h>

/* Start from {.wrong = name}, offer each known name, and read `nearest`. */
typedef struct pp_suggestion {
    const char *wrong;
    const char *nearest; /* null until a name has been offered */
    size_t distance;
} pp_suggestion;

void pp_suggestion_offer(pp_suggestion *suggestion, const char *name);

/* Returns the nearest of `names`, which ends with null; null if there are none. */
const char *pp_suggest(const char *wrong, const char *const *names);

#endif
