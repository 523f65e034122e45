#include "drivers/model/memory.h"

#include <search.h>
#include <stdlib.h>

enum {
    DEFAULT_ALIGNMENT = 256
};

static void *allocations; /* a tsearch tree */

/* Ranges that overlap are equal. */
static int compare(const void *left, const void *right) {
    const pp_sim_memory *one = left, *other = right;
    if ((uintptr_t)one->start + one->size <= (uintptr_t)other->start)
        return -1;
    return (uintptr_t)other->start + other->size <= (uintptr_t)one->start;
}

static void finalize(pp_sim_object *object) {
    pp_sim_memory *memory = (pp_sim_memory *)object;
    tdelete(memory, &allocations, compare);
    free(memory->block);
}

pp_sim_memory *pp_sim_memory_adopt(pp_sim_object *context, void *start, size_t size) {
    pp_sim_memory *memory = pp_sim_create(PP_SIM_MEMORY, sizeof *memory, context);
    if (!memory)
        return NULL;
    memory->object.finalize = finalize;
    memory->start = start;
    memory->size = size;
    tsearch(memory, &allocations, compare);
    return memory;
}

pp_sim_memory *pp_sim_memory_create(pp_sim_object *context, size_t size, size_t alignment) {
    if (alignment < DEFAULT_ALIGNMENT)
        alignment = DEFAULT_ALIGNMENT;
    if (size > PP_SIM_LARGEST_ALLOCATION || alignment > PP_SIM_LARGEST_ALLOCATION)
        return NULL;
    char *block = calloc(1, size + alignment);
    if (!block)
        return NULL;
    pp_sim_memory *memory =
        pp_sim_memory_adopt(context, block + (-(uintptr_t)block & (alignment - 1)), size);
    if (memory)
        memory->block = block;
    else
        free(block);
    return memory;
}

bool pp_sim_memory_overlaps(void *start, size_t size) {
    return tfind(&(pp_sim_memory){.start = start, .size = size}, &allocations, compare) != NULL;
}

pp_sim_memory *pp_sim_memory_find(const void *address) {
    pp_sim_memory key;
    key.start = (char *)address;
    key.size = 1;
    pp_sim_memory **found = tfind(&key, &allocations, compare);
    return found && !(*found)->object.dead ? *found : NULL;
}

pp_sim_object *pp_sim_memory_operand(const void *address, size_t size) {
    pp_sim_memory *memory = pp_sim_memory_find(address);
    if (!memory)
        return NULL;
    if (size > memory->size - (size_t)((const char *)address - memory->start))
        pp_sim_violation("%zu bytes run past the end of an allocation of %zu", size, memory->size);
    return &memory->object;
}

pp_sim_memory *pp_sim_memory_get(const void *address) {
    pp_sim_memory *memory = pp_sim_memory_find(address);
    if (!memory || memory->start != address)
        pp_sim_violation("the address is not the start of a live allocation");
    return memory;
}

/* The host may watch the target while the device writes it, so the stores are atomic. */
void pp_sim_memory_write(const pp_sim_request *request) {
    const char *source = request->source;
    size_t period = request->action == PP_SIM_FILL ? request->source_size : request->size;
    for (size_t to = 0, from = 0; to < request->size; to++) {
        __atomic_store_n((char *)request->target + to, source[from], __ATOMIC_RELEASE);
        from = from + 1 == period ? 0 : from + 1;
    }
}
