/* Seeded property tests. The seed is POOLPROOF_TEST_SEED, or else 1. Not thread-safe. */
#ifndef POOLPROOF_TESTS_PROPERTY_H
#define POOLPROOF_TESTS_PROPERTY_H

#include "unit.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Asserts `holds` that many times. It stops at the first failure, and prints its seed and round. */
void pp_check_property(unsigned rounds, bool (*holds)(void));

uint64_t pp_random_below(uint64_t limit);

/* Every width from 0 to `bits` is as likely, so that small numbers and vast ones both come up. */
uint64_t pp_random_bits(unsigned bits);

/* Fills `text`, of `size` bytes, with up to `most` of `pieces`, a list that ends with null. */
void pp_random_text(char *text, size_t size, unsigned most, const char *const *pieces);

/* Fills `text` with markup, escapes, controls, and UTF-8 both good and bad. */
void pp_random_hostile_text(char *text, size_t size);

#endif
