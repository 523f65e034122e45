/* A program that uses the installed reference library. */
#include <poolproof/thread_pool.h>

static void square(void *squares, size_t index) {
    ((size_t *)squares)[index] = index * index;
}

int main(void) {
    size_t squares[4] = {0};
    pp_thread_pool *pool;
    if (pp_thread_pool_create(NULL, &pool) != PP_OK)
        return 1;
    pp_thread_pool_parallel_for(pool, 4, square, squares);
    pp_thread_pool_destroy(pool);
    return squares[3] != 9;
}
