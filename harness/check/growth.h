/* The leak check for a test that GoogleTest can repeat in its process. It is run with more and more
 * repeats, and leaks if some stack has more alive at the end each time, reachable or not. */
#ifndef POOLPROOF_CHECK_GROWTH_H
#define POOLPROOF_CHECK_GROWTH_H

#include "check/program.h"

typedef enum pp_growth {
    PP_GROWTH_NONE,
    PP_GROWTH_FOUND,
    PP_GROWTH_UNKNOWN, /* the test cannot be repeated */
} pp_growth;

/* Takes the program just after a plain run that passed, with its census. Fills in `finding` only if
 * growth is found. */
pp_growth pp_growth_check(pp_program *program, double timeout, pp_finding *finding);

#endif
