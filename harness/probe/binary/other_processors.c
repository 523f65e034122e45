/* Only x86-64 code can be seen into. Elsewhere the watchdog reports what goes unseen. */
#include "probe/binary/inline_calls.h"

void pp_inline_calls_trap(void) {}
void pp_inline_calls_release(void) {}

const char *pp_inline_calls_obstacle(void) {
    return "inline calls are trapped only on x86-64";
}
