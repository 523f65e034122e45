#include "unit.h"

#include <glib.h>

PP_TEST(an_id_matches_itself) {
    const char *id = "pool/what? a\\b *[threads=2,order=in]";
    CU_ASSERT(g_pattern_match_simple(id, id));
}

PP_TEST(brackets_are_not_a_class) {
    CU_ASSERT(g_pattern_match_simple("*[n=2]", "a/b[n=2]"));
    CU_ASSERT_FALSE(g_pattern_match_simple("*[n=2]", "a/b2"));
}

PP_TEST(a_pattern_matches_the_whole_id) {
    CU_ASSERT_FALSE(g_pattern_match_simple("a/b", "a/bc"));
    CU_ASSERT_FALSE(g_pattern_match_simple("a/bc", "a/b"));
    CU_ASSERT(g_pattern_match_simple("a*b*", "a/x/ab"));
    CU_ASSERT_FALSE(
        g_pattern_match_simple("*a*a*a*a*a*a*a*a*b", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"));
}

PP_TEST(a_question_mark_is_one_character) {
    CU_ASSERT(g_pattern_match_simple("caf?", "caf\xc3\xa9"));
    CU_ASSERT_FALSE(g_pattern_match_simple("caf??", "caf\xc3\xa9"));
}
