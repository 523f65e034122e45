#include "probe/memory/spares.h"

#include "probe/arena.h"

enum {
    BATCH_BYTES = 2048
};

/* The arena takes an atomic operation each time, which costs more than a new record does. */
void *pp_spares_make(size_t size) {
    static char *unused;
    static size_t unused_bytes;
    if (size > BATCH_BYTES / 8)
        return pp_arena_take(size);
    if (size > unused_bytes)
        unused = pp_arena_take(unused_bytes = BATCH_BYTES);
    unused += size;
    unused_bytes -= size;
    return unused - size;
}
