#include "runner/glob.h"
#include "unit.h"

PP_TEST(an_id_matches_itself) {
    const char *id = "pool/what? a\\b *[threads=2,order=in]";
    CU_ASSERT(pp_glob_matches(id, id));
}

PP_TEST(brackets_are_not_a_class) {
    CU_ASSERT(pp_glob_matches("*[n=2]", "a/b[n=2]"));
    CU_ASSERT_FALSE(pp_glob_matches("*[n=2]", "a/b2"));
}

PP_TEST(a_pattern_matches_the_whole_id) {
    CU_ASSERT_FALSE(pp_glob_matches("a/b", "a/bc"));
    CU_ASSERT_FALSE(pp_glob_matches("a/bc", "a/b"));
    CU_ASSERT(pp_glob_matches("a*b*", "a/x/ab"));
    CU_ASSERT_FALSE(
        pp_glob_matches("*a*a*a*a*a*a*a*a*b", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"));
}

PP_TEST(a_question_mark_is_one_character) {
    CU_ASSERT(pp_glob_matches("caf?", "caf\xc3\xa9"));
    CU_ASSERT_FALSE(pp_glob_matches("caf??", "caf\xc3\xa9"));
}
