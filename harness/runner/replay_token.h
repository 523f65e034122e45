/* Replay tokens. One holds all that is needed to run a failure again, in characters that no shell
 * minds:
 *
 *     1-FIELDS[.TRIAL]
 *
 * The 1 is the version. FIELDS is base64url of numbers (LEB128) and NUL-ended strings, then a
 * checksum that also covers TRIAL, which is the finding's own `replay`. */
#ifndef POOLPROOF_RUNNER_REPLAY_TOKEN_H
#define POOLPROOF_RUNNER_REPLAY_TOKEN_H

#include "runner/plan.h"

typedef struct pp_token {
    pp_setup setup;
    pp_source source;
    uint64_t name_hash; /* 0 for a file that did not load */
    uint64_t round;
    const char *trial;
    char *fields; /* that the setup's strings point into */
} pp_token;

/* Returns the token, which the caller frees. */
char *pp_token_encode(const pp_setup *setup, const pp_planned *planned, uint64_t round,
                      const char *trial);

/* Returns false, having said why, for a token that is damaged or from a later release. The token
 * borrows `text`. Free it either way. */
bool pp_token_decode(pp_token *token, const char *text);
void pp_token_free(pp_token *token);

#endif
