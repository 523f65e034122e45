/* What a program's file tells before it is run. */
#ifndef POOLPROOF_CHECK_EXECUTABLE_H
#define POOLPROOF_CHECK_EXECUTABLE_H

#include "probe/program/link.h"

/* Why a sanitizer's run-time keeps the probe out, in words that follow the program's name. */
extern const char pp_executable_sanitized[];

typedef struct pp_executable {
    const char *objection; /* why the probe cannot get into it, in such words; or null */
    bool has_gtest;
} pp_executable;

/* Says nothing of a script, or of a file that cannot be read. */
pp_executable pp_executable_inspect(const char *path);

/* Lists GoogleTest's code in the link. It lists none without the symbols to tell. */
void pp_executable_find_gtest(const char *path, pp_link *link);

#endif
