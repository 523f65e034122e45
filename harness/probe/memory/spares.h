/* A list of unused pieces of memory, all of one size, which is topped up from the arena. */
#ifndef POOLPROOF_PROBE_MEMORY_SPARES_H
#define POOLPROOF_PROBE_MEMORY_SPARES_H

#include <string.h>

typedef struct pp_spares {
    struct pp_spares *next;
} pp_spares;

/* Zeroed memory that has not been used before. Only the thread that has the turn may ask. */
void *pp_spares_make(size_t size);

/* Returns zeroed memory. */
static inline void *pp_spares_take(pp_spares *spares, size_t size) {
    pp_spares *piece = spares->next;
    if (!piece)
        return pp_spares_make(size);
    spares->next = piece->next;
    return memset(piece, 0, size);
}

static inline void pp_spares_give(pp_spares *spares, void *memory) {
    pp_spares *piece = memory;
    piece->next = spares->next;
    spares->next = piece;
}

#endif
