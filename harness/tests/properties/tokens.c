/* Replay tokens, and the schedules inside them, give back what went in. */
#include "explore/schedule_token.h"
#include "property.h"
#include "runner/replay_token.h"
#include "worker/protocol.h"

#include <stdlib.h>
#include <string.h>

static bool is_one_shell_word(const char *text) {
    return !text[strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_.")];
}

static bool same_setup(const pp_setup *one, const pp_setup *other) {
    bool same = strcmp(one->backend, other->backend) == 0 && one->flags == other->flags &&
                one->seed == other->seed && one->timeout == other->timeout &&
                one->options.count == other->options.count;
    for (size_t i = 0; same && i < one->options.count; i++)
        same = strcmp(one->options.items[i], other->options.items[i]) == 0;
    return same;
}

static bool setup_survives(void) {
    static const char *const trial_pieces[] = {"m", "12", "o", "-", "S", "_", NULL};
    char backend[64] = "b", path[64] = "/suite/", texts[3][64], trial[32];
    const char *options[] = {texts[0], texts[1], texts[2]};
    pp_random_hostile_text(backend + 1, sizeof backend - 1);
    backend[strcspn(backend, "/")] = '\0'; /* a name, not a file */
    pp_random_hostile_text(path + strlen("/suite/"), sizeof path - strlen("/suite/"));
    for (size_t i = 0; i < 3; i++)
        pp_random_hostile_text(texts[i], sizeof texts[i]);
    pp_random_text(trial, sizeof trial, 8, trial_pieces);
    pp_setup setup = {.backend = backend, .options = {options, pp_random_below(4)}};
    setup.flags = pp_random_below(64) & (PP_FLAG_NIGHTLY | PP_FLAG_SYSTEM_DRIVER);
    setup.seed = pp_random_bits(63);
    setup.timeout = (double)pp_random_bits(30) / 1000;
    pp_source source = {.path = path, .stem_start = strlen("/suite/"), .shipped = true};
    pp_planned planned = {.source = &source, .name_hash = pp_random_bits(64)};
    uint64_t round = pp_random_bits(64);

    char *text = pp_token_encode(&setup, &planned, round, trial);
    pp_token token;
    bool survives =
        pp_token_decode(&token, text) && is_one_shell_word(text) &&
        same_setup(&token.setup, &setup) && token.round == round &&
        token.name_hash == planned.name_hash && strcmp(token.trial, trial) == 0 &&
        strcmp(token.source.path + token.source.stem_start, path + source.stem_start) == 0;
    pp_token_free(&token);
    free(text);
    return survives;
}

PP_TEST(a_token_gives_back_any_setup) {
    pp_check_property(5000, setup_survives);
}

static pp_schedule written, read_back;

/* Returns whether the token reads back, and would not if it were cut short. */
static bool passes_through_a_token(const pp_script *script, const pp_recipe *recipe) {
    char token[PP_SCHEDULE_TOKEN_SIZE], cut[PP_SCHEDULE_TOKEN_SIZE] = "";
    uint32_t fingerprint = (uint32_t)pp_random_bits(32), found;
    if (!pp_token_write(token, (pp_checks){0}, script, fingerprint, recipe, fingerprint))
        return false;
    size_t kept = pp_random_below(strlen(token));
    memcpy(cut, token, kept);
    cut[kept] = '\0';
    return is_one_shell_word(token) && !pp_token_read(cut, &read_back, &found) &&
           pp_token_read(token, &read_back, &found) && found == fingerprint;
}

static bool script_survives(void) {
    pp_script *script = &written.script;
    script->length = (uint32_t)pp_random_below(20);
    for (uint32_t i = 0; i < script->length; i++) {
        script->entries[i].thread = (uint32_t)pp_random_bits(32);
        script->entries[i].value = (uint32_t)pp_random_bits(32);
        script->entries[i].decision = pp_random_bits(64);
    }
    return passes_through_a_token(script, NULL) && read_back.script.length == script->length &&
           !memcmp(read_back.script.entries, script->entries,
                   script->length * sizeof(pp_deviation));
}

static bool recipe_survives(void) {
    pp_recipe *recipe = &written.recipe;
    *recipe = (pp_recipe){.seed = pp_random_bits(64)};
    recipe->strategy = (uint32_t)pp_random_below(PP_STRATEGY_COUNT);
    recipe->depth = (uint32_t)pp_random_below(PP_CHANGE_POINTS + 1);
    uint32_t *words[] = {&recipe->flags,    &recipe->choices, &recipe->sites,
                         &recipe->patience, &recipe->focus,   &recipe->dilution};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        *words[i] = 1 + (uint32_t)pp_random_bits(31);
    for (uint64_t left = pp_random_below(20); left > 0; left--) {
        size_t site = pp_random_below(sizeof recipe->racy_sites);
        size_t thread = pp_random_below(PP_FOCUS_THREADS);
        recipe->racy_sites[site] = (uint8_t)pp_random_bits(8);
        if (recipe->strategy == PP_STRATEGY_UNIFORM)
            recipe->focus_steps[thread] = (uint16_t)pp_random_bits(16);
    }
    return passes_through_a_token(NULL, recipe) &&
           memcmp(&read_back.recipe, recipe, sizeof *recipe) == 0;
}

PP_TEST(a_token_gives_back_any_schedule) {
    pp_check_property(3000, script_survives);
    pp_check_property(3000, recipe_survives);
}
