/* A stream pool of one stream, which reaches the driver by the option `route` and has the option
 * `fault`: leak; twice, for a second destroy; or needs, insists or tries, for a function that is
 * not simulated, after which they pass the error on, abort, or end in an error of their own. Each
 * API's tests make and destroy the stream. */
#ifndef POOLPROOF_TESTS_SIMULATOR_ROUTES_H
#define POOLPROOF_TESTS_SIMULATOR_ROUTES_H

#include <poolproof/backend.h>

/* Whether the option has that value. */
bool is(const char *option, const char *value);
int destroy_count(void);

/* These give the driver's result. */
int create_stream(void **stream);
int destroy_stream(void *stream);
int call_what_is_not_simulated(void *stream);

#endif
