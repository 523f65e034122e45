/* Only x86-64 code can be seen into. Elsewhere the watchdog reports what goes unseen. */
#include "probe/binary/inline_calls.h"
#include "probe/binary/mixed_code.h"
#include "probe/binary/spins.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

void pp_inline_calls_trap(void) {}
void pp_inline_calls_release(void) {}

const char *pp_inline_calls_obstacle(void) {
    return "inline calls are trapped only on x86-64";
}

bool pp_spins_have_leeway;

void pp_spins_prepare(void) {}
void pp_spins_end_leeway(void) {}

bool pp_spins_suspect(pp_thread *thread, uint64_t since) {
    return false;
}

bool pp_spins_rouse(void) {
    return false;
}

bool pp_spins_can_rouse(const pp_thread *thread) {
    return false;
}

bool pp_mixed_code_redirect(const pp_mixed_file *file) {
    return true;
}
