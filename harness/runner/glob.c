#include "runner/glob.h"

#include <stddef.h>

static const char *after_character(const char *text) {
    do
        text++;
    while ((*text & 0xc0) == 0x80);
    return text;
}

bool pp_glob_matches(const char *pattern, const char *id) {
    /* Only the latest star ever needs to take more, so the time is at worst quadratic. */
    const char *after_star = NULL, *star_end = NULL;
    while (*id) {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = id;
        } else if (*pattern == '?') {
            pattern++;
            id = after_character(id);
        } else if (*pattern == *id) {
            pattern++;
            id++;
        } else if (after_star) {
            pattern = after_star;
            id = star_end = after_character(star_end);
        } else {
            return false;
        }
    }
    while (*pattern == '*')
        pattern++;
    return !*pattern;
}
