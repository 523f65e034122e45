/* Filters agree with the C library's patterns, once those have lost their brackets and escapes. */
#include "property.h"

#include <fnmatch.h>
#include <glib.h>

static const char *const pieces[] = {"a", "a", "b", "/", "[", "]", "\\", "é", "*", "*", "?", NULL};
static unsigned matches;

/* Spells each character as one byte that means nothing to fnmatch, but for the two wildcards. */
static void flatten(const char *text, char *flat) {
    for (; *text; text++) {
        if ((*text & 0xc0) != 0x80)
            *flat++ = (char)(*text == '[' ? '(' : *text & 0x80 ? 'e' : *text);
    }
    *flat = '\0';
}

static bool agrees_with_fnmatch(void) {
    char pattern[32], id[32], flat_pattern[32], flat_id[32];
    pp_random_text(pattern, sizeof pattern, 6, pieces);
    pp_random_text(id, sizeof id, 9, pieces);
    flatten(pattern, flat_pattern);
    flatten(id, flat_id);
    bool expected = fnmatch(flat_pattern, flat_id, FNM_NOESCAPE) == 0;
    matches += expected;
    return g_pattern_match_simple(pattern, id) == expected && g_pattern_match_simple(id, id);
}

PP_TEST(a_filter_matches_as_a_plain_pattern_does) {
    pp_check_property(100000, agrees_with_fnmatch);
    CU_ASSERT(matches > 1000);
}
