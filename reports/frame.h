/* A frame of a stack in the journal: whose code it is, and what to call it. */
#ifndef POOLPROOF_REPORTS_FRAME_H
#define POOLPROOF_REPORTS_FRAME_H

#include <jansson.h>
#include <stdbool.h>

bool pp_frame_is_harness(const json_t *frame);
bool pp_frame_is_c_library(const json_t *frame);

/* Whether it is of the C++ library, its templates included, or of the dynamic loader. */
bool pp_frame_is_run_time(const json_t *frame);

bool pp_frame_is_driver(const json_t *frame);

/* Whether it is none of those, and so of the library under test, its adapter or a program. */
bool pp_frame_is_under_test(const json_t *frame);

/* Returns "function (file:line)", or as much of it as is known, which the caller frees. */
char *pp_describe_frame(const json_t *frame);

/* The same with no parameters or template arguments. */
char *pp_describe_frame_briefly(const json_t *frame);

/* Returns the function's own name, with no scope, parameters or suffix from the compiler. A lambda
 * in a test's body or in main has that function's. It is empty for any other lambda, and if the
 * name is unknown. The caller frees it. */
char *pp_frame_bare_name(const json_t *frame);

/* Returns a name for the function that does not depend on lines, inlining or the twin:
 * "function@file", or with only symbols "Class::function", or with none "libx+0x1f00", where it
 * starts. A lambda goes by what holds it. The caller frees it. */
char *pp_frame_lasting_name(const json_t *frame);

#endif
