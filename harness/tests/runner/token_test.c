#include "runner/replay_token.h"
#include "text/name_hash.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

static char *sample(void) {
    static const char *options[] = {"adapter=v2", "text=a b;$(c)"};
    pp_setup setup = {.backend = "tbb",
                      .options = {options, 2},
                      .flags = PP_FLAG_NIGHTLY | PP_FLAG_LOAD_IN_CASE,
                      .seed = INT64_MAX,
                      .timeout = 2.5};
    pp_source source = {.path = "/suite/cache/keys.lua", .stem_start = 7, .shipped = true};
    return pp_token_encode(&setup, &(pp_planned){.source = &source, .name_hash = 123456789}, 300,
                           "m3.x");
}

PP_TEST(a_token_holds_the_whole_setup) {
    char *text = sample();
    pp_token token;
    CU_ASSERT_FATAL(pp_token_decode(&token, text));
    CU_ASSERT_STRING_EQUAL(token.setup.backend, "tbb");
    CU_ASSERT_FATAL(token.setup.options.count == 2);
    CU_ASSERT_STRING_EQUAL(token.setup.options.items[1], "text=a b;$(c)");
    CU_ASSERT(token.setup.flags == PP_FLAG_NIGHTLY && token.setup.seed == INT64_MAX);
    CU_ASSERT(token.setup.timeout == 2.5 && token.round == 300 && token.name_hash == 123456789);
    CU_ASSERT_STRING_EQUAL(token.source.path + token.source.stem_start, "cache/keys.lua");
    CU_ASSERT_STRING_EQUAL(token.trial, "m3.x");
    pp_token_free(&token);
    free(text);
}

/* Tokens are kept in bug reports, so their spelling may not drift. */
PP_TEST(version_1_is_spelt_as_it_always_was) {
    char *text = sample();
    CU_ASSERT_STRING_EQUAL(
        text, "1-Cf__________"
              "f6wCxBOVmu86dGJiAGNhY2hlL2tleXMubHVhAGFkYXB0ZXI9djIAdGV4dD1hIGI7JChjKQCfd4k.m3.x");
    CU_ASSERT(pp_name_hash("a[n=1]", 6) == 496587316192984);
    free(text);
}

PP_TEST(any_cut_or_changed_character_is_noticed) {
    char *text = sample();
    for (size_t i = 0; text[i]; i++) {
        const char original = text[i], replacements[] = {'\0', original == 'A' ? 'B' : 'A', '!'};
        for (size_t j = 0; j < sizeof replacements; j++) {
            pp_token token;
            text[i] = replacements[j];
            CU_ASSERT_FALSE(pp_token_decode(&token, text));
            pp_token_free(&token);
        }
        text[i] = original;
    }
    free(text);
}
