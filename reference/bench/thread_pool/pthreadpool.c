/* pthreadpool. It pays for an atomic operation on each item, so small ones go in tiles: the variant
 * "tiled" has one for each thread, "eights" has tiles of 8 items, and "items" has none. */
#include "library.h"

#include <pthreadpool.h>
#include <string.h>

static pthreadpool_t pool;
static size_t threads;

typedef struct tiled_loop {
    pp_item item;
    void *context;
} tiled_loop;

static void loop_over_items(size_t count, pp_item item, void *context) {
    pthreadpool_parallelize_1d(pool, item, context, count, 0);
}

static void run_tile(void *argument, size_t begin, size_t size) {
    tiled_loop loop = *(tiled_loop *)argument;
    for (size_t index = begin; index < begin + size; index++)
        loop.item(loop.context, index);
}

static void loop_over_tiles(size_t count, pp_item item, void *context) {
    pthreadpool_parallelize_1d_tile_1d(pool, run_tile, &(tiled_loop){item, context}, count,
                                       (count + threads - 1) / threads, 0);
}

static void loop_over_eights(size_t count, pp_item item, void *context) {
    pthreadpool_parallelize_1d_tile_1d(pool, run_tile, &(tiled_loop){item, context}, count, 8, 0);
}

pp_library pp_library_start(const pp_setting *setting) {
    threads = setting->threads;
    pool = pthreadpool_create(threads);
    pp_bench_check(pool != NULL, "a pool");
    if (strcmp(setting->variant, "eights") == 0)
        return (pp_library){.loop = loop_over_eights};
    bool tiled = strcmp(setting->variant, "tiled") == 0;
    return (pp_library){.loop = tiled ? loop_over_tiles : loop_over_items};
}
