/* The payloads of a worker's replies, as protocol.h lays them out. */
#ifndef POOLPROOF_WORKER_DESCRIBE_H
#define POOLPROOF_WORKER_DESCRIBE_H

#include "lua/script.h"

#include <stdio.h>

/* Loads and opens the backend, which leaves this process unfit to run cases. Returns null, or what
 * is wrong. */
const char *pp_describe_backend(FILE *payload, const char *path, const char *const *options);

void pp_describe_drivers(FILE *payload);
void pp_describe_cases(FILE *payload, pp_script *script);

#endif
