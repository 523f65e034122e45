#include "probe/cheap_forks.h"

#include "probe/stack.h"

#include <malloc.h>
#include <stdlib.h>

enum {
    SMALLEST_BLOCK = 24,
    SMALLEST_HOLE = 32,
};

/* A trial that allocates from holes all over the heap copies a page for each. With the holes
 * filled, its blocks lie side by side at the top. */
static void fill_heap(void) {
    static void *volatile filling;
    struct mallinfo2 heap = mallinfo2();
    for (size_t left = (heap.fordblks - heap.keepcost) / SMALLEST_HOLE; left; left--) {
        void **block = malloc(SMALLEST_BLOCK);
        if (!block)
            return;
        *block = filling;
        filling = block;
    }
}

void pp_cheap_forks_prepare(void) {
    pp_stack_share_with_children();
    fill_heap();
}
