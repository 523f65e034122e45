/* The cache in a forked child, which gives its verdict as its status. */
#include "fixture.h"

#include <sys/wait.h>
#include <unistd.h>

/* Clears one entry that a hit has pinned and one that is not pinned. */
static bool frees_at_once(pp_cache *cache) {
    pp_cache_pin *pin = NULL;
    if (!hits(cache, 0) || hits(cache, 1) || hold(cache, (order){0}, &pin) != PP_OK)
        return false;
    pp_cache_clear(cache);
    int while_pinned = live_values;
    pp_cache_release(cache, pin);
    return while_pinned == 1 && live_values == 0;
}

PP_TEST(a_forked_child_frees_values_at_once) {
    pp_cache *cache = open_cache(PP_CACHE_SHARED, 0);
    use(cache, (order){0});
    pid_t child = fork();
    if (child == 0)
        _exit(frees_at_once(cache) ? 0 : 1);
    int status = -1;
    CU_ASSERT(child > 0 && waitpid(child, &status, 0) == child);
    CU_ASSERT_EQUAL(status, 0);
    close_cache(cache);
}
