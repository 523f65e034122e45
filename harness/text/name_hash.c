#include "text/name_hash.h"

/* One shared library fewer in a worker makes each of its forks cheaper. */
#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t pp_name_hash(const char *name, size_t length) {
    /* 49 bits take seven bytes of a token, and are ample for one file. */
    return XXH64(name, length, 0) >> 15;
}
