/* If concurrent_lru_cache's value function throws, the entry stays, never ready and never evicted,
 * and the next look-up of that key waits for ever. */
#include <cstdio>
#include <oneapi/tbb/concurrent_lru_cache.h>
#include <stdexcept>
#include <unistd.h>
#include <utility>

static int fail_once(int key) {
    static bool failed;
    if (!std::exchange(failed, true))
        throw std::runtime_error("the build failed");
    return key;
}

int main() {
    tbb::concurrent_lru_cache<int, int> cache(fail_once, 8);
    alarm(2);
    for (int key : {1, 2, 1}) {
        try {
            std::fprintf(stderr, "key %d gives %d\n", key, cache[key].value());
        } catch (const std::runtime_error &error) {
            std::fprintf(stderr, "key %d: %s\n", key, error.what());
        }
    }
}
