#include "probe/arena.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

typedef struct chunk {
    _Atomic size_t used;
    char bytes[4 << 20];
} chunk;

static chunk first;
static _Atomic(chunk *) current = &first;

static void replace_chunk(chunk *full) {
    chunk *fresh =
        mmap(NULL, sizeof *fresh, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (fresh == MAP_FAILED)
        abort();
    if (!atomic_compare_exchange_strong(&current, &full, fresh))
        munmap(fresh, sizeof *fresh);
}

void *pp_arena_take(size_t size) {
    size = (size + sizeof(void *) - 1) & ~(sizeof(void *) - 1);
    for (;;) {
        chunk *source = atomic_load_explicit(&current, memory_order_acquire);
        size_t start = atomic_fetch_add_explicit(&source->used, size, memory_order_relaxed);
        if (start + size <= sizeof source->bytes)
            return source->bytes + start;
        replace_chunk(source);
    }
}
