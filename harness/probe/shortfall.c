#include "probe/shortfall.h"

#include <stdio.h>

static pp_shortfall *trial;
static _Thread_local const char *missing;

void pp_shortfall_share(pp_shortfall *shared) {
    trial = shared;
}

void pp_shortfall_note_kernels(void) {
    if (trial)
        trial->kernels_missed = true;
}

void pp_shortfall_forget_kernels(void) {
    if (trial)
        trial->kernels_missed = false;
}

void pp_shortfall_note_function(const char *function) {
    if (!trial)
        missing = function;
    else if (!atomic_exchange(&trial->has_function, true))
        snprintf(trial->function, sizeof trial->function, "%s", function);
}

const char *pp_shortfall_take_function(void) {
    const char *function = missing;
    missing = NULL;
    return function;
}
