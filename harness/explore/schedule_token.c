/* A token is a list of numbers, five bits to a character with the sixth saying that more follow:
 * any checks that were dropped, its form, the run's fingerprint, the script or recipe, and a
 * checksum. */
#include "explore/schedule_token.h"

#include <string.h>

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

enum {
    FORM_SCRIPT = 'S' - 'A',
    FORM_PATIENT_SCRIPT = 'P' - 'A',
    FORM_RECIPE = 'R' - 'A',
    FEWER_CHECKS = 'X' - 'A',
    MORE = 32,
    CHECKSUM_RANGE = 1024,
    /* A script has been shrunk and a recipe has not, so a script is worth some more characters. */
    READABLE_SCRIPT = 400,
};

/* One description of the layout serves both directions. */
typedef struct coder {
    char *output; /* null when reading */
    const char *input;
    size_t length;
    uint64_t checksum;
    bool failed;
} coder;

static void put(coder *state, uint64_t value) {
    do {
        state->failed |= state->length + 1 >= PP_SCHEDULE_TOKEN_SIZE;
        if (state->failed)
            return;
        state->output[state->length++] = alphabet[value % MORE + (value >= MORE ? MORE : 0)];
        state->output[state->length] = '\0';
        value /= MORE;
    } while (value);
}

static uint64_t get(coder *state) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && state->input[state->length]; shift += 5) {
        const char *digit = strchr(alphabet, state->input[state->length++]);
        if (!digit)
            break;
        value |= (uint64_t)((digit - alphabet) % MORE) << shift;
        if (digit - alphabet < MORE)
            return value;
    }
    state->failed = true;
    return 0;
}

/* Writes `value` and returns it, or returns what it reads. A number above `most` is a failure. */
static uint64_t code(coder *state, uint64_t value, uint64_t most) {
    if (state->output)
        put(state, value);
    else
        value = get(state);
    state->checksum = pp_mix(state->checksum, value);
    state->failed |= value > most;
    return state->failed ? 0 : value;
}

static uint32_t code_word(coder *state, uint32_t value) {
    return (uint32_t)code(state, value, UINT32_MAX);
}

/* Writes `script`, or reads into `read`. */
static void code_script(coder *state, const pp_script *script, pp_script *read) {
    uint32_t length = (uint32_t)code(state, script->length, PP_SCRIPT_LENGTH);
    for (uint32_t index = 0; index < length && !state->failed; index++) {
        pp_deviation entry = script->entries[index];
        entry.thread = code_word(state, entry.thread);
        entry.decision = code(state, entry.decision, UINT64_MAX);
        entry.value = code_word(state, entry.value);
        if (read)
            read->entries[index] = entry;
    }
    if (read)
        read->length = length;
}

/* Most of the bytes are zero, so each is preceded by the length of the gap before it. */
static void code_sparse(coder *state, uint8_t *bytes, size_t size) {
    for (size_t index = 0; index < size && !state->failed; index++) {
        size_t gap = 0;
        while (index + gap < size && !bytes[index + gap])
            gap++;
        index += code(state, gap, size - index);
        if (index < size)
            bytes[index] = (uint8_t)code(state, bytes[index], UINT8_MAX);
    }
}

static void code_recipe(coder *state, pp_recipe *recipe) {
    recipe->seed = code(state, recipe->seed, UINT64_MAX);
    recipe->strategy = (uint32_t)code(state, recipe->strategy, PP_STRATEGY_COUNT - 1);
    recipe->depth = (uint32_t)code(state, recipe->depth, PP_CHANGE_POINTS);
    uint32_t *words[] = {&recipe->flags,    &recipe->choices, &recipe->sites,
                         &recipe->patience, &recipe->focus,   &recipe->dilution};
    for (size_t index = 0; index < sizeof words / sizeof words[0]; index++)
        *words[index] = code_word(state, *words[index]);
    state->failed |= !recipe->choices || !recipe->sites || !recipe->dilution;
    if (recipe->flags & PP_RECIPE_LAG)
        recipe->lagging = code_word(state, recipe->lagging);
    if (recipe->strategy == PP_STRATEGY_READS)
        code_sparse(state, (uint8_t *)recipe->wishes, sizeof recipe->wishes);
    if (recipe->strategy == PP_STRATEGY_UNIFORM)
        code_sparse(state, (uint8_t *)recipe->focus_steps, sizeof recipe->focus_steps);
    code_sparse(state, recipe->racy_sites, sizeof recipe->racy_sites);
}

static void code_checks(coder *state, pp_checks *checks) {
    checks->no_races = code(state, checks->no_races, true);
    checks->no_stale_reads = code(state, checks->no_stale_reads, true);
    checks->excused_count = (uint16_t)code(state, checks->excused_count, PP_EXCUSED_SITES);
    for (uint16_t index = 0; index < checks->excused_count; index++)
        checks->excused[index] = (uint16_t)code(state, checks->excused[index], PP_SITES - 1);
}

static bool code_checksum(coder *state) {
    uint64_t expected = state->checksum % CHECKSUM_RANGE;
    return code(state, expected, CHECKSUM_RANGE) == expected && !state->failed;
}

/* Returns the token's length, or SIZE_MAX if it does not fit. */
static size_t write_form(char *token, pp_checks checks, const pp_script *script,
                         const pp_recipe *recipe, uint64_t fingerprint) {
    coder state = {0};
    state.output = token;
    if (!pp_checks_find_every_race(&checks) || checks.no_stale_reads) {
        code_word(&state, FEWER_CHECKS);
        code_checks(&state, &checks);
    }
    code_word(&state, !script                                       ? FORM_RECIPE
                      : recipe && recipe->flags & PP_RECIPE_PATIENT ? FORM_PATIENT_SCRIPT
                                                                    : FORM_SCRIPT);
    code_word(&state, (uint32_t)fingerprint);
    if (script) {
        code_script(&state, script, NULL);
    } else {
        pp_recipe copy = *recipe;
        code_recipe(&state, &copy);
    }
    return code_checksum(&state) ? state.length : SIZE_MAX;
}

bool pp_token_write(char token[PP_SCHEDULE_TOKEN_SIZE], pp_checks checks, const pp_script *script,
                    uint64_t script_fingerprint, const pp_recipe *recipe,
                    uint64_t recipe_fingerprint) {
    size_t length =
        script ? write_form(token, checks, script, recipe, script_fingerprint) : SIZE_MAX;
    char other[PP_SCHEDULE_TOKEN_SIZE];
    if (recipe && length > READABLE_SCRIPT) {
        size_t other_length = write_form(other, checks, NULL, recipe, recipe_fingerprint);
        if (other_length < length) {
            memcpy(token, other, other_length + 1);
            return true;
        }
    }
    if (length == SIZE_MAX)
        token[0] = '\0';
    return length != SIZE_MAX;
}

bool pp_token_read(const char *token, pp_schedule *schedule, uint32_t *fingerprint) {
    coder state = {.input = token};
    schedule->recipe = (pp_recipe){0};
    schedule->script.length = 0;
    schedule->checks = (pp_checks){0};
    uint32_t form = code_word(&state, 0);
    if (form == FEWER_CHECKS) {
        code_checks(&state, &schedule->checks);
        form = code_word(&state, 0);
    }
    *fingerprint = code_word(&state, 0);
    if (form == FORM_PATIENT_SCRIPT)
        schedule->recipe.flags = PP_RECIPE_PATIENT;
    if (form == FORM_SCRIPT || form == FORM_PATIENT_SCRIPT)
        code_script(&state, &schedule->script, &schedule->script);
    else if (form == FORM_RECIPE)
        code_recipe(&state, &schedule->recipe);
    else
        return false;
    return code_checksum(&state) && !token[state.length];
}
