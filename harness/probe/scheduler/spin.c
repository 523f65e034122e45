#include "probe/scheduler/spin.h"

#include "probe/arena.h"
#include "probe/scheduler/shared_schedule.h"

enum {
    SLOTS = 128,
    /* A longer loop goes unrecognised, and gives way only at the end of its time slice. */
    MOST_REMEMBERED = 96,
};

typedef struct pp_spin_memory {
    struct pp_spin_memory *next_spare;
    uint32_t generation, used;
    struct slot {
        uintptr_t caller;
        const void *object;
        uint32_t value, generation;
    } slots[SLOTS];
} pp_spin_memory;

static pp_spin_memory *spare;

void pp_spin_open(pp_spin *spin) {
    spin->memory = spare ? spare : pp_arena_take(sizeof *spin->memory);
    spare = spin->memory->next_spare;
    pp_spin_forget(spin);
}

void pp_spin_close(pp_spin *spin) {
    spin->memory->next_spare = spare;
    spare = spin->memory;
}

void pp_spin_forget(pp_spin *spin) {
    spin->memory->generation++;
    spin->memory->used = 0;
    spin->stale = spin->hurried = 0;
}

bool pp_spin_observe(pp_spin *spin, uintptr_t caller, const void *object, uint64_t value) {
    pp_spin_memory *memory = spin->memory;
    uint32_t digest = (uint32_t)pp_mix(0, value);
    size_t home = (caller ^ (uintptr_t)object) * UINT64_C(0x9e3779b97f4a7c15) >> 57;
    size_t index = home;
    struct slot *slot;
    while ((slot = &memory->slots[index++ % SLOTS])->generation == memory->generation)
        if (slot->caller == caller && slot->object == object)
            break;
    bool known = slot->generation == memory->generation;
    if (known && slot->value == digest) {
        spin->watched[spin->stale++ % PP_SPIN_WATCHED] = object;
        return true;
    }
    if (known || memory->used == MOST_REMEMBERED) {
        pp_spin_forget(spin);
        slot = &memory->slots[home % SLOTS];
    }
    *slot = (struct slot){caller, object, digest, memory->generation};
    memory->used++;
    spin->stale = 0;
    return false;
}

bool pp_spin_watches(const pp_spin *spin, const void *object) {
    for (size_t index = 0; index < PP_SPIN_WATCHED && index < spin->stale; index++)
        if (spin->watched[index] == object)
            return true;
    return false;
}
