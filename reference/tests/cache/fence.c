/* The cache where membarrier(2) is forbidden, and in a forked child. A filter cannot be taken off
 * again, so each case runs in a child, which gives its verdict as its status. */
#include "fixture.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/membarrier.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static bool forbid_membarrier(void) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_membarrier, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

static bool holds_in_a_child(bool (*test)(pp_cache *cache), pp_cache *cache) {
    pid_t child = fork();
    if (child == 0)
        _exit(test(cache) ? 0 : 1);
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

/* Clears one entry that a hit has pinned and one that is not pinned. */
static bool frees_at_once(pp_cache *cache) {
    pp_cache_pin *pin = NULL;
    if (hits(cache, 0) || hits(cache, 1) || hold(cache, (order){0}, &pin) != PP_OK)
        return false;
    pp_cache_clear(cache);
    int while_pinned = live_values;
    pp_cache_release(cache, pin);
    return while_pinned == 1 && live_values == 0;
}

PP_TEST(a_forked_child_frees_values_at_once) {
    pp_cache *cache = open_cache(PP_CACHE_SHARED, 0);
    CU_ASSERT(holds_in_a_child(frees_at_once, cache));
    close_cache(cache);
}

static bool forbid_then_open(pp_cache *cache) {
    return forbid_membarrier() && pp_cache_create(NULL, &cache) == PP_OK && frees_at_once(cache);
}

PP_TEST(without_membarrier_values_are_freed_at_once) {
    CU_ASSERT(holds_in_a_child(forbid_then_open, NULL));
}

static bool forbid_then_clear(pp_cache *cache) {
    bool relied_on = syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0;
    if (hits(cache, 0) || !forbid_membarrier())
        return false;
    pp_cache_clear(cache);
    bool kept = live_values == 1;
    return kept == relied_on && !hits(cache, 0) && pp_cache_destroy(cache) == PP_OK &&
           live_values == 0;
}

PP_TEST(if_membarrier_is_withdrawn_values_wait_for_the_cache_to_go) {
    pp_cache *cache = open_cache(PP_CACHE_SHARED, 0);
    CU_ASSERT(holds_in_a_child(forbid_then_clear, cache));
    close_cache(cache);
}
