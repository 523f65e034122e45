/* The unwinder is too slow to run for each of a million allocations, so it runs once for each
 * stack and leaves a shortcut: where on the thread's stack it found each return address. A later
 * call with the same stack pointer that finds the same addresses in the same slots has the same
 * stack, because each return address fixes the size of its frame and so the place of the next.
 *
 * A large library has thousands of stacks with one stack pointer. So a bucket's shortcuts form a
 * tree, in which the first thing that differs from one of them chooses the next to try. */
#include "probe/stack.h"

#include "probe/arena.h"
#include "probe/mix.h"
#include "probe/module.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unwind.h>

enum {
    WALK_DEPTH = PP_STACK_DEPTH + 8, /* room for the probe's own frames */
    BUCKETS = 1024,
    BRANCHES = 4,
    DEEPEST_TREE = 64,
    MOST_SHORTCUTS = 1 << 17,
    /* Or code that recurses on each failed allocation would time out before it overflowed. */
    SEARCH_DEPTH = 128,
    SHARED_BYTES = 256 << 20, /* a million stacks, where a large library shows thousands */
};

typedef struct shortcut {
    _Atomic(struct shortcut *) branches[BRANCHES];
    const pp_stack *stack;
    uintptr_t base;
    uint32_t depth;
    struct {
        const uintptr_t *place;
        uintptr_t value;
    } slots[];
} shortcut;

typedef struct kept_stack {
    struct kept_stack *next;
    pp_stack stack;
} kept_stack;

typedef struct walk {
    pp_stack *stack;
    bool awaits_signal; /* frames count only from the one that a signal interrupted */
    uintptr_t base;     /* slots are gathered above this address; 0 if they are not wanted */
    uintptr_t previous_end;
    uint32_t slot_count;
    const uintptr_t *slots[WALK_DEPTH];
} walk;

typedef struct tables {
    _Atomic uint32_t shortcut_count;
    _Atomic(shortcut *) shortcuts[BUCKETS];
    _Atomic(kept_stack *) kept_stacks[BUCKETS];
} tables;

/* Forked processes have their code and stacks at the same addresses, so what one of them has
 * learnt holds for the next. */
typedef struct shared_tables {
    tables tables;
    _Atomic size_t used;
    char bytes[SHARED_BYTES];
} shared_tables;

static tables own_tables;
static shared_tables *shared;
static _Thread_local bool capturing;

bool pp_stack_capturing(void) {
    return capturing;
}

static void unwind(_Unwind_Trace_Fn visit, void *context) {
    bool outer = capturing;
    capturing = true;
    _Unwind_Backtrace(visit, context);
    capturing = outer;
}

/* Where the frame that spans `start` to `end` keeps `address`, to which it will return. */
__attribute__((no_sanitize("address", "thread"))) static const uintptr_t *
find_slot(uintptr_t start, uintptr_t end, uintptr_t address) {
#if defined(__x86_64__)
    start = end - sizeof address;
#endif
    for (const uintptr_t *slot = (const uintptr_t *)start; (uintptr_t)slot < end; slot++)
        if (*slot == address)
            return slot;
    return NULL;
}

static void gather_slot(walk *state, uintptr_t frame_end, uintptr_t address) {
    uintptr_t start = state->previous_end;
    state->previous_end = frame_end;
    if (!state->base || frame_end <= state->base)
        return;
    const uintptr_t *slot =
        start && start < frame_end ? find_slot(start, frame_end, address) : NULL;
    if (slot && state->slot_count < WALK_DEPTH)
        state->slots[state->slot_count++] = slot;
    else
        state->base = 0;
}

static _Unwind_Reason_Code record_frame(struct _Unwind_Context *frame, void *context) {
    walk *state = context;
    int interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(frame, &interrupted);
    if (!address)
        return _URC_END_OF_STACK;
    if (interrupted) {
        /* All that came before is the probe's handler, and the C library's way back from it. */
        if (state->stack->depth == 1)
            state->stack->depth = 0;
        state->awaits_signal = false;
        state->base = 0;
    }
    gather_slot(state, _Unwind_GetCFA(frame), address);
    pp_stack *stack = state->stack;
    if (state->awaits_signal || (!stack->depth && pp_module_is_probe(address)))
        return _URC_NO_REASON;
    stack->frames[stack->depth++] = interrupted ? address : address - 1;
    return stack->depth == PP_STACK_DEPTH ? _URC_END_OF_STACK : _URC_NO_REASON;
}

void pp_stack_capture_interrupted(pp_stack *stack) {
    stack->depth = 0;
    unwind(record_frame, &(walk){.stack = stack, .awaits_signal = true});
}

static tables *current_tables(void) {
    return shared ? &shared->tables : &own_tables;
}

static void *take(size_t size) {
    if (!shared)
        return pp_arena_take(size);
    size_t start = atomic_fetch_add_explicit(&shared->used, size, memory_order_relaxed);
    if (start + size > sizeof shared->bytes)
        abort();
    return shared->bytes + start;
}

void pp_stack_share_with_children(void) {
    if (shared)
        return;
    shared_tables *made = mmap(NULL, sizeof *made, PROT_READ | PROT_WRITE,
                               MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (made == MAP_FAILED)
        return;
    /* Not the shortcuts, since what grew from those would stay private. */
    memcpy(made->tables.kept_stacks, own_tables.kept_stacks, sizeof own_tables.kept_stacks);
    shared = made;
}

static size_t bucket_of(uint64_t key) {
    return (key * UINT64_C(0x9e3779b97f4a7c15) >> 32) % BUCKETS;
}

static const pp_stack *keep(const pp_stack *stack) {
    uint64_t key = 0;
    for (uint32_t i = 0; i < stack->depth; i++)
        key = key * 31 + stack->frames[i];
    _Atomic(kept_stack *) *bucket = &current_tables()->kept_stacks[bucket_of(key)];
    kept_stack *head = atomic_load_explicit(bucket, memory_order_acquire), *fresh = NULL;
    do {
        for (kept_stack *kept = head; kept; kept = kept->next)
            if (kept->stack.depth == stack->depth &&
                memcmp(kept->stack.frames, stack->frames, stack->depth * sizeof(uintptr_t)) == 0)
                return &kept->stack;
        if (!fresh)
            fresh = take(sizeof *fresh);
        *fresh = (kept_stack){head, *stack};
    } while (!atomic_compare_exchange_strong(bucket, &head, fresh));
    return &fresh->stack;
}

/* If it does not, `*difference` is the first word in which this stack differs. */
__attribute__((no_sanitize("address", "thread"))) static bool
applies(const shortcut *known, uintptr_t base, uintptr_t *difference) {
    *difference = base;
    if (known->base != base)
        return false;
    for (uint32_t i = 0; i < known->depth; i++)
        if ((*difference = *known->slots[i].place) != known->slots[i].value)
            return false;
    return true;
}

__attribute__((no_sanitize("address", "thread"))) static shortcut *
make_shortcut(const walk *state, const pp_stack *stack) {
    shortcut *made = take(sizeof *made + state->slot_count * sizeof made->slots[0]);
    made->stack = stack;
    made->base = state->base;
    made->depth = state->slot_count;
    for (uint32_t i = 0; i < made->depth; i++) {
        made->slots[i].place = state->slots[i];
        made->slots[i].value = *state->slots[i];
    }
    return made;
}

/* Leaves a shortcut at `link`, unless that is null or another thread fills it first. */
__attribute__((noinline)) static const pp_stack *learn(uintptr_t base, _Atomic(shortcut *) *link) {
    _Atomic uint32_t *count = &current_tables()->shortcut_count;
    bool has_room = link && atomic_load_explicit(count, memory_order_relaxed) < MOST_SHORTCUTS;
    pp_stack captured = {0};
    walk state = {.stack = &captured, .base = has_room ? base : 0};
    unwind(record_frame, &state);
    const pp_stack *stack = keep(&captured);
    if (state.base && state.slot_count) {
        atomic_fetch_add_explicit(count, 1, memory_order_relaxed);
        shortcut *none = NULL;
        atomic_compare_exchange_strong(link, &none, make_shortcut(&state, stack));
    }
    return stack;
}

__attribute__((noinline)) const pp_stack *pp_stack_here(void) {
    uintptr_t base = (uintptr_t)__builtin_frame_address(0), difference;
    _Atomic(shortcut *) *link = &current_tables()->shortcuts[bucket_of(base)];
    unsigned depth = 0;
    for (shortcut *known; (known = atomic_load_explicit(link, memory_order_acquire)); depth++) {
        if (applies(known, base, &difference))
            return known->stack;
        link = &known->branches[pp_mix(depth, difference) % BRANCHES];
    }
    const pp_stack *stack = learn(base, depth < DEEPEST_TREE ? link : NULL);
    /* A tail call would put another function's frame at `base`. */
    __asm__ volatile("" ::: "memory");
    return stack;
}

void pp_stack_capture(pp_stack *stack) {
    *stack = *pp_stack_here();
}

typedef struct frame_search {
    bool (*matches)(uintptr_t frame);
    bool found;
    int depth;
} frame_search;

static _Unwind_Reason_Code test_frame(struct _Unwind_Context *frame, void *context) {
    frame_search *search = context;
    uintptr_t address = _Unwind_GetIP(frame);
    search->found = address && search->matches(address - 1);
    return search->found || ++search->depth == SEARCH_DEPTH ? _URC_END_OF_STACK : _URC_NO_REASON;
}

bool pp_stack_any(bool (*matches)(uintptr_t frame)) {
    frame_search search = {.matches = matches};
    unwind(test_frame, &search);
    return search.found;
}

/* Unwinding once here spares each forked case the unwinder's set-up. */
__attribute__((constructor(101))) static void prepare(void) {
    pp_stack ignored;
    pp_stack_capture_interrupted(&ignored);
}
