#include "runner/static_tls.h"

#include "reports/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_BYTES = 4 << 10,
    MOST_BYTES = 1 << 20
};

bool pp_static_tls_enlarge(const char *problem) {
    static unsigned bytes;
    if (!problem || !strstr(problem, "in static TLS block") || bytes >= MOST_BYTES)
        return false;
    bytes = bytes ? 2 * bytes : FIRST_BYTES;
    /* Of two values for one tunable, the later counts. */
    const char *given = getenv("GLIBC_TUNABLES");
    char *tunables = pp_format("%s%sglibc.rtld.optional_static_tls=%u", given ? given : "",
                               given ? ":" : "", bytes);
    setenv("GLIBC_TUNABLES", tunables, true);
    free(tunables);
    return true;
}
