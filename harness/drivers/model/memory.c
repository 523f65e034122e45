#include "drivers/model/memory.h"

#include <search.h>
#include <stdlib.h>

enum {
    DEFAULT_ALIGNMENT = 256,
    REMEMBERED = 16
};

static void *allocations; /* a tsearch tree */

/* The latest that were freed in stream order. They keep their addresses, so that a use is known for
 * what it is. */
static pp_sim_memory *departed[REMEMBERED];
static size_t departures;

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
    pp_sim_flag_drop(memory->arrival);
    pp_sim_flag_drop(memory->departure);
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

static pp_sim_memory *find_dead_or_alive(const void *address) {
    pp_sim_memory key;
    key.start = (char *)address;
    key.size = 1;
    pp_sim_memory **found = tfind(&key, &allocations, compare);
    return found ? *found : NULL;
}

pp_sim_memory *pp_sim_memory_find(const void *address) {
    pp_sim_memory *memory = find_dead_or_alive(address);
    return memory && !memory->object.dead ? memory : NULL;
}

pp_sim_object *pp_sim_memory_operand(const void *address, size_t size) {
    pp_sim_memory *memory = find_dead_or_alive(address);
    if (memory && memory->departure)
        pp_sim_violation_after(memory->freed_at, "it was freed at",
                               "the allocation has been freed");
    if (!memory || memory->object.dead)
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

void pp_sim_memory_arrive_at(pp_sim_memory *memory, pp_sim_flag *flag) {
    memory->arrival = flag;
    memory->allocated_at = pp_stack_here();
}

static void remember(pp_sim_memory *memory) {
    pp_sim_memory **oldest = &departed[departures++ % REMEMBERED];
    if (*oldest)
        pp_sim_unuse(&(*oldest)->object);
    *oldest = memory;
}

pp_sim_status pp_sim_memory_depart_at(pp_sim_memory *memory, pp_sim_flag *flag) {
    memory->object.uses++;
    pp_sim_status status = pp_sim_destroy(&memory->object);
    if (status != PP_SIM_OK) {
        memory->object.uses--;
        pp_sim_flag_drop(flag);
        return status;
    }
    memory->departure = flag;
    memory->freed_at = pp_stack_here();
    remember(memory);
    return PP_SIM_OK;
}

void pp_sim_restore_memory(void) {
    for (int index = 0; index < REMEMBERED; index++)
        remember(NULL);
}

pp_sim_memory *pp_sim_memory_reserve(size_t size) {
    pp_sim_memory *memory = pp_sim_memory_create(NULL, size, 0);
    if (memory) {
        memory->is_graphs = memory->vacant = true;
        memory->holders = 1;
        pp_sim_discharge(&memory->object);
    }
    return memory;
}

void pp_sim_memory_occupy(pp_sim_memory *memory) {
    if (memory->vacant)
        pp_sim_charge(&memory->object);
    memory->vacant = false;
}

void pp_sim_memory_vacate(pp_sim_memory *memory) {
    pp_sim_discharge(&memory->object);
    memory->vacant = true;
    if (memory->holders == 0)
        pp_sim_discard(&memory->object);
}

void pp_sim_memory_let_go(pp_sim_memory *memory) {
    if (--memory->holders == 0 && memory->vacant)
        pp_sim_discard(&memory->object);
}

static const pp_sim_memory *used_by(const pp_sim_request *request, int index) {
    const pp_sim_object *used = request->uses[index];
    return used && used->kind == PP_SIM_MEMORY ? (const pp_sim_memory *)used : NULL;
}

void pp_sim_memory_check_occupied(const pp_sim_request *request) {
    for (int index = 0; index < 2; index++) {
        const pp_sim_memory *memory = used_by(request, index);
        if (memory && memory->vacant)
            pp_sim_violation("the memory is a graph's, and no launch has allocated it since it was "
                             "captured or last freed");
    }
}

/* The command runs inside whichever call lets it, so that call's stack says little. */
static void check_presence(const pp_sim_memory *memory) {
    if (memory && memory->arrival && !memory->arrival->set)
        pp_sim_violation_after(memory->allocated_at, "it was allocated at",
                               "a fill or copy ran before its memory was allocated: nothing "
                               "ordered it behind the allocating stream");
    if (memory && memory->departure && memory->departure->set)
        pp_sim_violation_after(memory->freed_at, "it was freed at",
                               "a fill or copy ran after its memory was freed: nothing ordered the "
                               "free behind it");
}

/* The host may watch the target while the device writes it, so the stores are atomic. */
void pp_sim_memory_write(const pp_sim_request *request) {
    check_presence(used_by(request, 0));
    check_presence(used_by(request, 1));
    const char *source = request->source;
    size_t period = request->action == PP_SIM_FILL ? request->source_size : request->size;
    for (size_t to = 0, from = 0; to < request->size; to++) {
        __atomic_store_n((char *)request->target + to, source[from], __ATOMIC_RELEASE);
        from = from + 1 == period ? 0 : from + 1;
    }
}
