/* The allocator's interposers, which sanitizer builds leave out. */
#include "probe/heap.h"
#include "fixture.h"
#include "probe/ledger.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ROUTES = 10,
    SIZE = 4096
};

static int route;
static void *made;

TRACED static void allocate(void) {
    static const char text[SIZE] = {[0 ... SIZE - 2] = 'x'};
    if (route == 0)
        made = malloc(SIZE);
    else if (route == 1)
        made = calloc(SIZE / 4, 4);
    else if (route == 2)
        made = realloc(hide(malloc(1)), SIZE);
    else if (route == 3)
        made = reallocarray(NULL, SIZE / 2, 2);
    else if (route == 4)
        made = strdup(hide((void *)text));
    else if (route == 5)
        made = aligned_alloc(SIZE, SIZE);
    else if (route == 6)
        made = memalign(SIZE, SIZE);
    else if (route == 7)
        made = valloc(SIZE);
    else if (route == 8)
        made = pvalloc(SIZE);
    else if (posix_memalign(&made, SIZE, SIZE) != 0)
        made = NULL;
    if (!hide(made) || (route >= 5 && (uintptr_t)hide(made) % SIZE))
        fail_check("missing or misaligned");
}

static void allocate_fill_and_free(void) {
    allocate();
    memset(made, 1, malloc_usable_size(made));
    free(hide(made));
}

PP_TEST(each_way_to_allocate_is_counted_with_its_stack) {
    for (route = 0; route < ROUTES; route++) {
        const pp_finding *finding = run_body(allocate);
        CU_ASSERT(is_finding(finding, PP_FINDING_LEAK, "leaked 1 heap block ("));
        CU_ASSERT(has_note(finding, "1 heap block (", allocate));
        CU_ASSERT(passes(run_fixture((fixture){.body = allocate_fill_and_free})));
    }
}

static void use_edges(void) {
    size_t huge = (size_t)hide((void *)SIZE_MAX);
    char *block = hide(strdup("kept"));
    if (hide(malloc(huge)) || hide(calloc(huge / 2, 4)) || hide(realloc(hide(block), huge - 8)) ||
        errno != ENOMEM || posix_memalign(&made, 24, 8) != EINVAL)
        fail_check("granted the impossible");
    block = realloc(block, 32 << 20);
    if (!block || strcmp(block, "kept") != 0)
        fail_check("lost the contents");
    free(block);
    /* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): the edge under test */
    if (hide(realloc(hide(malloc(0)), 0)))
        fail_check("realloc to nothing kept the block");
    for (int i = 0; i < 5000; i++) {
        long *zeroed = hide(calloc(8, sizeof *zeroed));
        if (zeroed[0] || zeroed[7])
            fail_check("calloc gave old contents");
        free(zeroed);
    }
}

PP_TEST(the_allocator_keeps_its_promises) {
    CU_ASSERT(passes(run_fixture((fixture){.body = use_edges})));
}

static void grow_one_block(void) {
    static size_t size;
    made = realloc(hide(made), size += 100);
}

PP_TEST(a_block_that_only_grows_leaks) {
    CU_ASSERT(is_finding(run_body(grow_one_block), PP_FINDING_LEAK, "leaked 100 bytes"));
}

static void load_library(void) {
    if (!dlopen("libm.so.6", RTLD_NOW) || pp_ledger_read(PP_RESOURCE_BLOCK).made)
        fail_check("the dynamic loader's blocks were counted");
}

PP_TEST(the_dynamic_loaders_blocks_are_never_the_backends) {
    CU_ASSERT(passes(run_fixture((fixture){.body = load_library})));
}

TRACED static void make_block(void) {
    made = hide(malloc(40));
}

TRACED static void free_block(void) {
    free(hide(made));
}

TRACED static void make_for_good(void) {
    make_block();
}

TRACED static void make_to_free(void) {
    make_block();
}

/* The two stacks have one depth and one innermost frame, so only their middles tell them apart. */
static void leak_one_of_two_like_stacks(void) {
    for (int i = 0; i < 3; i++) {
        make_to_free();
        free_block();
        make_for_good();
    }
}

PP_TEST(like_stacks_are_told_apart) {
    const pp_finding *finding = run_body(leak_one_of_two_like_stacks);
    CU_ASSERT(is_finding(finding, PP_FINDING_LEAK, "leaked 3 heap blocks (120 bytes)"));
    CU_ASSERT(has_note(finding, "made at", make_for_good));
}

TRACED static void free_again(void) {
    free_block();
}

static void free_twice(void) {
    make_block();
    free_block();
    free_again();
}

static void assert_violation(void (*body)(void), const char *message) {
    const pp_finding *finding = run_body(body);
    CU_ASSERT(is_finding(finding, PP_FINDING_VIOLATION, message));
    CU_ASSERT(has_note(finding, "allocated at", make_block));
    CU_ASSERT(has_note(finding, "freed at", free_block));
}

PP_TEST(a_double_free_shows_all_three_stacks) {
    assert_violation(free_twice, "40 bytes was freed twice");
    CU_ASSERT(has_note(run_body(free_twice), "freed again at", free_again));
}

static void write_after_free(void) {
    make_block();
    free_block();
    ((char *)hide(made))[39] = 0;
}

static void write_after_free_then_churn(void) {
    write_after_free();
    for (int i = 0; i < 10000; i++)
        free(hide(malloc(8)));
    fail_check("the block left quarantine unchecked");
}

PP_TEST(a_write_after_free_shows_at_the_end_or_on_leaving_quarantine) {
    assert_violation(write_after_free, "written to after it was freed");
    assert_violation(write_after_free_then_churn, "written to after it was freed");
}

static void read_after_free(void) {
    uint64_t looks_freed = PP_HEAP_POISON;
    pp_heap_check_access(hide(&looks_freed), false);
    make_block();
    pp_heap_check_access(made, false);
    free_block();
    pp_heap_check_access((char *)made + 33, false);
}

PP_TEST(an_instrumented_read_after_free_shows_at_once) {
    assert_violation(read_after_free, "read after it was freed");
}

static size_t block_size;

static void read_past_end(void) {
    unsigned char *bytes = hide(malloc(block_size));
    memset(bytes, PP_HEAP_GUARD, block_size);
    for (size_t index = 0; index < block_size; index++)
        pp_heap_check_access(bytes + index, true);
    pp_heap_check_access(bytes + block_size + block_size % 8, false);
    free(bytes);
}

PP_TEST(an_instrumented_read_past_the_end_shows_at_once_and_no_use_of_the_block_does) {
    for (block_size = 0; block_size <= 32; block_size++)
        CU_ASSERT(is_finding(run_body(read_past_end), PP_FINDING_VIOLATION, "read past its end"));
}

static void follow_freed_pointer(void) {
    make_block();
    free_block();
    **(volatile int **)hide(made) = 1;
}

static void follow_unset_pointer(void) {
    make_block();
    **(volatile int **)hide(made) = 1;
}

PP_TEST(a_pointer_read_from_a_freed_or_new_block_crashes_with_a_hint) {
    CU_ASSERT(is_finding(run_body(follow_unset_pointer), PP_FINDING_CRASH, "uninitialised"));
    CU_ASSERT(is_finding(run_body(follow_freed_pointer), PP_FINDING_CRASH, "from a freed block"));
}

static void write_past_end(void) {
    make_block();
    ((char *)hide(made))[40] = 0;
    free_block();
}

PP_TEST(a_write_just_past_the_end_shows_on_freeing) {
    const pp_finding *finding = run_body(write_past_end);
    CU_ASSERT(is_finding(finding, PP_FINDING_VIOLATION, "written past its end"));
    CU_ASSERT(has_note(finding, "allocated at", make_block));
}

static _Atomic(void *) mailbox;
static _Atomic bool stop;

static void *churn(void *unused) {
    for (size_t turn = 0; !stop; turn++) {
        free(atomic_exchange(&mailbox, malloc(1 + turn % 5000)));
        close(dup(STDERR_FILENO));
    }
    return unused;
}

static void fork_amid_churn(void) {
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, churn, NULL);
    for (int i = 0; i < 40; i++) {
        pid_t child = fork();
        if (child == 0) {
            for (int j = 0; j < 16; j++)
                made = malloc((size_t)dup(STDERR_FILENO));
            exit(7);
        }
        int status;
        if (waitpid(child, &status, 0) != child || WEXITSTATUS(status) != 7)
            fail_check("the child did not exit as it chose");
    }
    stop = true;
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    free(mailbox);
    if (pp_ledger_read(PP_RESOURCE_BLOCK).live || pp_ledger_read(PP_RESOURCE_DESCRIPTOR).live)
        fail_check("the counts do not balance");
}

PP_TEST(counts_balance_across_threads_and_survive_fork) {
    CU_ASSERT(passes(run_fixture((fixture){.body = fork_amid_churn})));
}
