#ifndef POOLPROOF_TEXT_SUFFIX_H
#define POOLPROOF_TEXT_SUFFIX_H

#include <stdbool.h>

bool pp_ends_with(const char *text, const char *suffix);

#endif
