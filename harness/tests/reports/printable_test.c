#include "reports/printable.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

static void check(char *(*convert)(const char *, size_t), const char *bytes, const char *expected) {
    char *text = convert(bytes, strlen(bytes));
    CU_ASSERT_STRING_EQUAL(text, expected);
    free(text);
}

PP_TEST(good_text_is_unchanged) {
    const char *text = "a <&\"\t\n\xc3\xa9 \xe2\x82\xac \xf0\x9f\x98\x80 \\x41";
    check(pp_printable_text, text, text);
}

PP_TEST(what_xml_or_a_terminal_would_mind_is_escaped) {
    static const char *const pairs[][2] = {
        {"\x1b[0m\r\x7f", "\\x1b[0m\\x0d\\x7f"},
        {"\xc2\x9b", "\\xc2\\x9b"},                   /* a C1 control */
        {"\xc0\xaf", "\\xc0\\xaf"},                   /* overlong */
        {"\xed\xa0\x80", "\\xed\\xa0\\x80"},          /* a surrogate */
        {"\xef\xbf\xbe", "\\xef\\xbf\\xbe"},          /* U+FFFE */
        {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"}, /* past U+10FFFF */
        {"\xe2\x82", "\\xe2\\x82"},                   /* cut short */
        {"\xe2z", "\\xe2z"},
    };
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        check(pp_printable_text, pairs[i][0], pairs[i][1]);
}

PP_TEST(different_bytes_give_different_names) {
    check(pp_printable_name, "a\nb", "a\\x0ab");
    check(pp_printable_name, "a\\x0ab", "a\\x5cx0ab");
    check(pp_printable_name, "a\\b", "a\\b");
}

PP_TEST(a_prefix_ends_between_characters) {
    CU_ASSERT(pp_printable_prefix("a\xe2\x82\xac", 4, 3) == 1);
    CU_ASSERT(pp_printable_prefix("a\xe2\x82\xac", 4, 4) == 4);
}
