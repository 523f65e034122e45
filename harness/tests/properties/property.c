#include "property.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static uint64_t seed, drawn;

static uint64_t draw(void) {
    drawn++;
    return XXH64(&drawn, sizeof drawn, seed);
}

void pp_check_property(unsigned rounds, bool (*holds)(void)) {
    const char *chosen = getenv("POOLPROOF_TEST_SEED");
    seed = chosen ? strtoull(chosen, NULL, 10) : 1;
    drawn = 0;
    unsigned round = 0;
    while (round < rounds && holds())
        round++;
    if (round < rounds)
        printf("\n    false in round %u with POOLPROOF_TEST_SEED=%" PRIu64 "\n", round + 1, seed);
    CU_ASSERT_EQUAL(round, rounds);
}

uint64_t pp_random_below(uint64_t limit) {
    return limit ? draw() % limit : 0;
}

uint64_t pp_random_bits(unsigned bits) {
    uint64_t width = pp_random_below(bits + 1);
    return width ? draw() >> (64 - width) : 0;
}

void pp_random_text(char *text, size_t size, unsigned most, const char *const *pieces) {
    size_t count = 0, length = 0;
    while (pieces[count])
        count++;
    text[0] = '\0';
    for (uint64_t left = pp_random_below(most + 1); left > 0; left--) {
        const char *piece = pieces[pp_random_below(count)];
        if (piece && length + strlen(piece) < size)
            length += (size_t)snprintf(text + length, size - length, "%s", piece);
    }
}

void pp_random_hostile_text(char *text, size_t size) {
    static const char *const pieces[] = {
        "a",    " ",        "<",         ">",    "&",     "\"",           "'",
        "]]>",  "<!--",     "</script>", "&lt;", "%s",    "\\",           "\\x41",
        "\\x",  "\n",       "\r",        "\t",   "\033[", "\xef\xbf\xbe", "\xed\xa0\x80",
        "\xff", "\xc0\x80", "\xc2\x85",  "é",    "€",     "\xf0\x9f\x98", "\xf4\x90\x80\x80",
        "😀",    NULL};
    pp_random_text(text, size, 12, pieces);
    if (text[0] && pp_random_below(2))
        text[pp_random_below(strlen(text))] = (char)(1 + pp_random_below(255));
}
