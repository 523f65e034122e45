#include "drivers/model/object.h"

#include "probe/fault.h"
#include "probe/schedule.h"

#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>

/* From the low end: 4 bits of alignment, the slot, the generation, and a tag that makes the whole
 * look like a user-space pointer. */
enum {
    SLOT_SHIFT = 4,
    SLOT_LIMIT = 1 << 24,
    GENERATION_SHIFT = 28,
    GENERATION_LIMIT = 1 << 16,
    WIDENED_HANDOVERS = 256
};
#define HANDLE_TAG ((uintptr_t)3 << 44)

typedef struct slot {
    pp_sim_object *object; /* null while free */
    pp_stack *killer;      /* of the latest object; not kept for events and nodes, which are many */
    uint32_t generation, next_free;
    uint8_t kind, death;
} slot;

static const struct {
    const char *name;
    pp_resource resource;
} kinds[PP_SIM_KINDS] = {
    [PP_SIM_CONTEXT] = {"context", PP_RESOURCE_CONTEXT},
    [PP_SIM_GREEN_CONTEXT] = {"green context", PP_RESOURCE_CONTEXT},
    [PP_SIM_STREAM] = {"stream", PP_RESOURCE_STREAM},
    [PP_SIM_EVENT_POOL] = {"event pool", PP_RESOURCE_EVENT_POOL},
    [PP_SIM_EVENT] = {"event", PP_RESOURCE_EVENT},
    [PP_SIM_MEMORY] = {"allocation", PP_RESOURCE_DEVICE_OBJECT},
    [PP_SIM_MODULE] = {"module", PP_RESOURCE_DEVICE_OBJECT},
    [PP_SIM_KERNEL] = {"kernel", PP_RESOURCE_DEVICE_OBJECT},
    [PP_SIM_BUILD_LOG] = {"build log", PP_RESOURCE_DEVICE_OBJECT},
    [PP_SIM_LIBRARY] = {"library", PP_RESOURCE_DEVICE_OBJECT},
    [PP_SIM_MEMORY_POOL] = {"memory pool", PP_RESOURCE_DEVICE_OBJECT},
    [PP_SIM_GRAPH] = {"graph", PP_RESOURCE_DEVICE_OBJECT},
    [PP_SIM_GRAPH_NODE] = {"graph node", PP_RESOURCE_DEVICE_OBJECT},
    [PP_SIM_EXECUTABLE_GRAPH] = {"executable graph", PP_RESOURCE_DEVICE_OBJECT},
    [PP_SIM_USER_OBJECT] = {"user object", PP_RESOURCE_DEVICE_OBJECT},
};

static const char *const deaths[] = {
    [PP_SIM_DESTROYED] = "has been destroyed",
    [PP_SIM_DIED_WITH_PARENT] = "died with its context, module or graph",
    [PP_SIM_DIED_WITH_GREEN_CONTEXT] = "died with its green context",
    [PP_SIM_DIED_IN_RESET] = "died in a device reset",
};

static slot *slots;
static uint32_t slot_count = 1, slot_room; /* slot 0 ends the free lists */
static uint32_t free_slots[PP_SIM_KINDS];
static uint64_t last_id;
static bool reuse_handles;
static uint64_t charged_references[PP_SIMULATOR_MOST_DEVICES];

static struct {
    bool applies;
    uint64_t room;
} limits[PP_RESOURCE_COUNT];

static uintptr_t handle_of(uint32_t index) {
    return HANDLE_TAG | (uintptr_t)slots[index].generation << GENERATION_SHIFT |
           (uintptr_t)index << SLOT_SHIFT;
}

/* Returns the slot that has had this handle, in any generation, or null. */
static slot *slot_of(uintptr_t handle) {
    uint32_t index = (handle >> SLOT_SHIFT) % SLOT_LIMIT;
    if (index == 0 || index >= slot_count)
        return NULL;
    uintptr_t generation_bits = (uintptr_t)(GENERATION_LIMIT - 1) << GENERATION_SHIFT;
    uintptr_t latest = handle_of(index);
    return ((handle ^ latest) & ~generation_bits) == 0 && handle <= latest ? &slots[index] : NULL;
}

static bool is_latest(const slot *entry, const void *handle) {
    return handle_of((uint32_t)(entry - slots)) == (uintptr_t)handle;
}

static uint32_t take_slot(pp_sim_kind kind) {
    uint32_t index = free_slots[kind];
    if (index) {
        free_slots[kind] = slots[index].next_free;
        slots[index].generation += !reuse_handles;
        free(slots[index].killer);
        slots[index].killer = NULL;
        return index;
    }
    if (slot_count >= slot_room) {
        slot_room = slot_room ? 2 * slot_room : 64;
        slots = pp_sim_reallocate(slots, slot_room * sizeof *slots);
    }
    slots[slot_count] = (slot){.kind = (uint8_t)kind};
    return slot_count++;
}

static void vacate_slot(const pp_sim_object *object, pp_sim_death death) {
    slot *entry = slot_of(object->handle);
    entry->object = NULL;
    entry->death = (uint8_t)death;
    if (object->kind == PP_SIM_CONTEXT)
        pp_sim_forget();
    if (object->kind != PP_SIM_EVENT && object->kind != PP_SIM_GRAPH_NODE) {
        entry->killer = pp_sim_allocate(sizeof *entry->killer);
        pp_stack_capture(entry->killer);
    }
    if (entry->generation + 1 < GENERATION_LIMIT) {
        entry->next_free = free_slots[object->kind];
        free_slots[object->kind] = (uint32_t)(entry - slots);
    }
}

pp_resource pp_sim_resource(pp_sim_kind kind) {
    return kinds[kind].resource;
}

uint64_t pp_sim_new_id(void) {
    return ++last_id;
}

static pp_sim_object *make(pp_sim_kind kind, size_t size, pp_sim_object *parent) {
    pp_sim_object *object = pp_sim_allocate(size);
    uint32_t index = take_slot(kind);
    slots[index].object = object;
    object->kind = kind;
    object->handle = handle_of(index);
    object->facts = (pp_driver_facts){.id = pp_sim_new_id(), .device = -1};
    TAILQ_INIT(&object->children);
    if (parent) {
        object->parent = parent;
        object->facts.context = parent->facts.context;
        object->facts.device = parent->facts.device;
        object->facts.green = parent->facts.green;
        TAILQ_INSERT_TAIL(&parent->children, object, siblings);
    }
    return object;
}

void *pp_sim_create_implicit(pp_sim_kind kind, size_t size, pp_sim_object *parent) {
    pp_sim_object *object = make(kind, size, parent);
    object->implicit = true;
    return object;
}

static void charge(pp_resource resource, uintptr_t id) {
    pp_owner_swap(pp_sim_current.caller);
    pp_ledger_add(resource, id, 0);
    pp_owner_swap(PP_OWNER_HARNESS);
}

void pp_sim_charge(pp_sim_object *object) {
    object->implicit = object->abandoned = false;
    if (pp_sim_current.caller == PP_OWNER_HARNESS)
        return;
    pp_resource resource = kinds[object->kind].resource;
    object->counted = object->charged = true;
    if (++pp_sim_counts.live[resource] > pp_sim_counts.peak[resource])
        pp_sim_counts.peak[resource] = pp_sim_counts.live[resource];
    charge(resource, object->facts.id);
}

void *pp_sim_create(pp_sim_kind kind, size_t size, pp_sim_object *parent) {
    pp_resource resource = kinds[kind].resource;
    bool is_full =
        (limits[resource].applies && pp_sim_counts.live[resource] >= limits[resource].room) ||
        (!free_slots[kind] && slot_count >= SLOT_LIMIT / 2);
    if (is_full && pp_sim_current.caller != PP_OWNER_HARNESS) {
        pp_fault_note_refusal(PP_FAULT_DRIVER, pp_sim_current.name);
        return NULL;
    }
    pp_sim_object *object = make(kind, size, parent);
    pp_sim_charge(object);
    return object;
}

void *pp_sim_find(pp_sim_kind kind, const void *handle) {
    const slot *entry = slot_of((uintptr_t)handle);
    return entry && entry->kind == kind && is_latest(entry, handle) ? entry->object : NULL;
}

void *pp_sim_get(pp_sim_kind kind, const void *handle) {
    void *object = pp_sim_find(kind, handle);
    if (object)
        return object;
    const char *name = kinds[kind].name;
    const slot *entry = slot_of((uintptr_t)handle);
    if (!handle)
        pp_sim_violation("the %s is null", name);
    if (!entry || entry->kind != kind)
        pp_sim_violation("the driver never gave out this %s handle", name);
    if (!is_latest(entry, handle))
        pp_sim_violation("%s %#" PRIxPTR " is no longer alive", name, (uintptr_t)handle);
    pp_sim_violation_after(entry->killer, "it died at", "%s %#" PRIxPTR " %s", name,
                           (uintptr_t)handle, deaths[entry->death]);
}

void *pp_sim_get_exclusive(pp_sim_kind kind, const void *handle) {
    pp_sim_object *object = pp_sim_get(kind, handle);
    if (object->busy_in)
        pp_sim_violation(
            "another thread is inside %s on the same %s; such calls must be serialised",
            object->busy_in, kinds[kind].name);
    object->busy_in = pp_sim_current.name;
    /* A real call takes long enough to be overlapped. Once threads share the object, so does this.
     */
    bool widen = object->last_user && !pthread_equal(object->last_user, pthread_self()) &&
                 object->handovers++ < WIDENED_HANDOVERS;
    object->last_user = pthread_self();
    pp_sim_call call = pp_sim_unlock();
    if (pp_schedule_active())
        pp_schedule_point(&slots, true, call.name);
    else if (widen)
        sched_yield();
    pp_sim_lock(call);
    object = pp_sim_get(kind, handle);
    object->busy_in = NULL;
    return object;
}

bool pp_sim_died(const void *handle, pp_sim_death death) {
    const slot *entry = slot_of((uintptr_t)handle);
    return entry && is_latest(entry, handle) && !entry->object && entry->death == death;
}

static void forgive(pp_sim_object *object, void *context) {
    (void)context;
    if (object->charged)
        pp_ledger_remove(kinds[object->kind].resource, object->facts.id);
    object->charged = false;
    object->abandoned = true;
}

void pp_sim_discharge(pp_sim_object *object) {
    forgive(object, NULL);
    pp_sim_counts.live[kinds[object->kind].resource] -= object->counted;
    object->counted = false;
    object->implicit = true;
}

static void detach(pp_sim_object *object) {
    if (object->parent)
        TAILQ_REMOVE(&object->parent->children, object, siblings);
    object->parent = NULL;
}

static void free_if_unused(pp_sim_object *object) {
    if (!object->dead || object->uses > 0)
        return;
    detach(object);
    if (object->finalize)
        object->finalize(object);
    free(object);
}

static void end_life(pp_sim_object *object, pp_sim_death death) {
    if (!object->dead) {
        pp_sim_kill_children(object, death == PP_SIM_DESTROYED ? PP_SIM_DIED_WITH_PARENT : death);
        vacate_slot(object, death);
        pp_sim_counts.live[kinds[object->kind].resource] -= object->counted;
        object->dead = true;
    }
    free_if_unused(object);
}

void pp_sim_kill_children(pp_sim_object *parent, pp_sim_death death) {
    pp_owner caller = pp_sim_current.caller;
    bool blameless =
        death == PP_SIM_DIED_IN_RESET || caller == PP_OWNER_HARNESS || caller == PP_OWNER_OTHER;
    if (death == PP_SIM_DIED_IN_RESET)
        pp_fault_note_loss();
    for (pp_sim_object *child = TAILQ_FIRST(&parent->children), *next; child; child = next) {
        next = TAILQ_NEXT(child, siblings);
        if (blameless)
            forgive(child, NULL);
        if (child->lose)
            child->lose(child);
        detach(child);
        end_life(child, death);
    }
}

pp_sim_status pp_sim_destroy(pp_sim_object *object) {
    forgive(object, NULL);
    if (pp_sim_current.failing)
        return PP_SIM_NO_MEMORY;
    end_life(object, PP_SIM_DESTROYED);
    return PP_SIM_OK;
}

void pp_sim_discard(pp_sim_object *object) {
    end_life(object, PP_SIM_DESTROYED);
}

void pp_sim_unuse(pp_sim_object *object) {
    object->uses--;
    free_if_unused(object);
}

pp_sim_object *pp_sim_charged_child(pp_sim_object *parent, pp_sim_kind kind) {
    pp_sim_object *child;
    TAILQ_FOREACH(child, &parent->children, siblings) {
        if (child->kind == kind && child->charged)
            return child;
    }
    return NULL;
}

void pp_sim_each(void (*visit)(pp_sim_object *object, void *context), void *context) {
    for (uint32_t index = 1; index < slot_count; index++)
        if (slots[index].object)
            visit(slots[index].object, context);
}

/* References have no identity, so they are charged as a stack, under ids that no object reaches. */
static uintptr_t newest_reference(int device) {
    return (uintptr_t)(device + 1) << 48 | charged_references[device];
}

static void drop_reference(int device) {
    pp_ledger_remove(PP_RESOURCE_CONTEXT, newest_reference(device));
    charged_references[device]--;
}

void pp_sim_charge_reference(int device) {
    if (pp_sim_current.caller == PP_OWNER_HARNESS)
        return;
    charged_references[device]++;
    charge(PP_RESOURCE_CONTEXT, newest_reference(device));
}

void pp_sim_credit_reference(int device) {
    if (pp_sim_current.caller != PP_OWNER_HARNESS && charged_references[device] > 0)
        drop_reference(device);
}

void pp_sim_forgive_all(void) {
    pp_sim_each(forgive, NULL);
    for (int device = 0; device < PP_SIMULATOR_MOST_DEVICES; device++)
        while (charged_references[device] > 0)
            drop_reference(device);
}

/* What outlived a shutdown or a failed destroy is nobody's, and must not count in the next run. */
static void disown(pp_sim_object *object, void *context) {
    (void)context;
    if (object->counted && object->abandoned) {
        object->counted = false;
        pp_sim_counts.live[kinds[object->kind].resource]--;
    }
}

void pp_sim_restore_objects(void) {
    reuse_handles = false;
    pp_sim_each(disown, NULL);
    for (int resource = 0; resource < PP_RESOURCE_COUNT; resource++) {
        limits[resource].applies = false;
        pp_sim_counts.peak[resource] = pp_sim_counts.live[resource];
    }
}

void pp_simulator_reuse_handles(bool reuse) {
    PP_SIM_CONTROL();
    reuse_handles = reuse;
}

void pp_simulator_limit(pp_resource resource, uint64_t room) {
    PP_SIM_CONTROL();
    limits[resource].applies = true;
    limits[resource].room = room;
}

bool pp_simulator_inspect(pp_resource resource, uintptr_t handle, pp_driver_facts *facts) {
    PP_SIM_CONTROL();
    const slot *entry = slot_of(handle);
    if (!entry || !entry->object || !is_latest(entry, (void *)handle) ||
        kinds[entry->kind].resource != resource)
        return false;
    *facts = entry->object->facts;
    return true;
}
