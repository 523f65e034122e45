#include "probe/memory/call_path.h"

#include "probe/arena.h"

enum {
    FIRST_ROOM = 16,
    MOST_ROOM = 16384,
    FIRST_BUCKETS = 256,
    MOST_BUCKETS = 65536,
    /* Deep recursion has millions of paths. Past this many, a new one is only its innermost place.
     */
    MOST_PATHS = 4 * MOST_BUCKETS,
};

static pp_path **buckets;
static size_t bucket_count, path_count;

bool pp_calls_grow(pp_calls *calls) {
    if (calls->room == MOST_ROOM)
        return false;
    uint32_t room = calls->room ? 2 * calls->room : FIRST_ROOM;
    pp_activation *larger = pp_arena_take(room * sizeof *larger);
    for (uint32_t index = 0; index < calls->depth; index++)
        larger[index] = calls->activations[index];
    calls->activations = larger;
    calls->room = room;
    return true;
}

static pp_path **bucket_of(const pp_path *outer, uintptr_t address) {
    uint64_t hash = (address + 31 * (uintptr_t)outer) * UINT64_C(0x9e3779b97f4a7c15) >> 40;
    return &buckets[hash & (bucket_count - 1)];
}

static void insert(pp_path *path) {
    pp_path **bucket = bucket_of(path->outer, path->address);
    path->next = *bucket;
    *bucket = path;
}

static void add_buckets(void) {
    pp_path **old = buckets;
    size_t old_count = old ? bucket_count : 0;
    bucket_count = old ? 4 * old_count : FIRST_BUCKETS;
    buckets = pp_arena_take(bucket_count * sizeof(pp_path *));
    for (size_t index = 0; index < old_count; index++)
        for (pp_path *path = old[index], *next; path; path = next) {
            next = path->next;
            insert(path);
        }
}

static const pp_path *extend(const pp_path *outer, uintptr_t address) {
    if (path_count >= bucket_count && bucket_count < MOST_BUCKETS)
        add_buckets();
    for (const pp_path *path = *bucket_of(outer, address); path; path = path->next)
        if (path->address == address && path->outer == outer)
            return path;
    if (outer && path_count >= MOST_PATHS)
        return extend(NULL, address);
    pp_path *path = pp_arena_take(sizeof *path);
    *path = (pp_path){address, outer, NULL};
    insert(path);
    path_count++;
    return path;
}

const pp_path *pp_calls_trace(pp_calls *calls) {
    uint32_t known = calls->depth;
    while (known && !calls->activations[known - 1].path)
        known--;
    const pp_path *outer = known ? calls->activations[known - 1].path : NULL;
    for (pp_activation *call = calls->activations + known; known < calls->depth; known++, call++)
        outer = call->path = extend(outer, call->returns_to);
    return outer;
}

const pp_path *pp_path_to(pp_calls *calls, uintptr_t address) {
    return extend(pp_path_of_calls(calls), address);
}

pp_stack pp_path_stack(const pp_path *path) {
    pp_stack stack = {0};
    for (; path && stack.depth < PP_STACK_DEPTH; path = path->outer)
        stack.frames[stack.depth++] = path->address - 1;
    return stack;
}
