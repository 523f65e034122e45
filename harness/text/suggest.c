#include "text/suggest.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST = 64
};

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Levenshtein's distance over the first LONGEST bytes, whatever their case. */
static size_t edit_distance(const char *from, const char *to) {
    size_t width = strnlen(to, LONGEST), row[LONGEST + 1];
    for (size_t column = 0; column <= width; column++)
        row[column] = column;
    for (size_t line = 0; line < LONGEST && from[line]; line++) {
        size_t diagonal = row[0]++;
        for (size_t column = 0; column < width; column++) {
            size_t differs =
                tolower((unsigned char)from[line]) != tolower((unsigned char)to[column]);
            size_t best = least(diagonal + differs, least(row[column], row[column + 1]) + 1);
            diagonal = row[column + 1];
            row[column + 1] = best;
        }
    }
    return row[width];
}

void pp_suggestion_offer(pp_suggestion *suggestion, const char *name) {
    size_t distance = edit_distance(suggestion->wrong, name);
    if (!suggestion->nearest || distance < suggestion->distance ||
        (distance == suggestion->distance && strcmp(name, suggestion->nearest) < 0)) {
        suggestion->nearest = name;
        suggestion->distance = distance;
    }
}

const char *pp_suggest(const char *wrong, const char *const *names) {
    pp_suggestion suggestion = {.wrong = wrong};
    for (; *names; names++)
        pp_suggestion_offer(&suggestion, *names);
    return suggestion.nearest;
}
