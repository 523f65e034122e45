#include "explore/portfolio.h"
#include "explore/schedule_token.h"
#include "unit.h"

#include <string.h>

static pp_schedule written, read_back;
static char token[PP_SCHEDULE_TOKEN_SIZE];

static void write_script(uint32_t length) {
    written.script.length = length;
    for (uint32_t index = 0; index < length; index++)
        written.script.entries[index] = (pp_deviation){index % 7, index % 5, index * 1000ULL};
}

PP_TEST(a_short_script_is_preferred_and_comes_back_whole) {
    uint32_t fingerprint = 0;
    pp_portfolio_plan(&(pp_portfolio){.seed = 1}, &written.recipe);
    write_script(20);
    CU_ASSERT(pp_token_write(token, written.checks, &written.script, 11, &written.recipe, 22));
    CU_ASSERT(pp_token_read(token, &read_back, &fingerprint));
    CU_ASSERT_EQUAL(fingerprint, 11);
    CU_ASSERT_EQUAL(read_back.recipe.strategy, PP_STRATEGY_SCRIPT);
    CU_ASSERT_EQUAL(read_back.script.length, 20);
    CU_ASSERT(memcmp(read_back.script.entries, written.script.entries, 20 * sizeof(pp_deviation)) ==
              0);
}

PP_TEST(the_largest_recipe_stands_in_for_a_script_that_is_too_long) {
    uint32_t fingerprint = 0;
    pp_portfolio_plan(&(pp_portfolio){.seed = UINT64_MAX}, &written.recipe);
    written.recipe.strategy = PP_STRATEGY_UNIFORM;
    written.checks = (pp_checks){.no_stale_reads = true, .excused_count = 2, .excused = {7, 8191}};
    memset(written.recipe.focus_steps, 0xff, sizeof written.recipe.focus_steps);
    memset(written.recipe.racy_sites, 0xff, sizeof written.recipe.racy_sites);
    write_script(PP_SCRIPT_LENGTH);
    CU_ASSERT_FALSE(pp_token_write(token, written.checks, &written.script, 11, NULL, 0));
    CU_ASSERT(pp_token_write(token, written.checks, &written.script, 11, &written.recipe, 22));
    CU_ASSERT(pp_token_read(token, &read_back, &fingerprint));
    CU_ASSERT_EQUAL(fingerprint, 22);
    CU_ASSERT(memcmp(&read_back.recipe, &written.recipe, sizeof written.recipe) == 0);
    CU_ASSERT(memcmp(&read_back.checks, &written.checks, sizeof written.checks) == 0);
}

PP_TEST(a_token_that_was_cut_short_is_refused) {
    uint32_t fingerprint = 0;
    write_script(5);
    CU_ASSERT(pp_token_write(token, written.checks, &written.script, 11, NULL, 0));
    for (size_t length = strlen(token); length-- > 0;) {
        token[length] = '\0';
        CU_ASSERT_FALSE(pp_token_read(token, &read_back, &fingerprint));
    }
}
