/* Tells the search for what a checked program has lost which values refer to each object. */
#include "drivers/model/memory.h"
#include "probe/program/lost.h"

#ifndef PP_SANITIZED
/* A kernel keeps its module in use, and a stream its context. */
static void list_object(pp_sim_object *object, void *context) {
    pp_reference_visitor *const *visit = context;
    pp_range values = {object->handle, object->handle + 1};
    if (object->kind == PP_SIM_MEMORY) {
        const pp_sim_memory *memory = (const pp_sim_memory *)object;
        values = (pp_range){(uintptr_t)memory->start, (uintptr_t)memory->start + memory->size};
    }
    for (const pp_sim_object *held = object; held; held = held->parent)
        if (held->charged && (held == object || object->charged || object->kind == PP_SIM_KERNEL))
            (*visit)(pp_sim_resource(held->kind), held->facts.id, values);
}

static void list_objects(pp_reference_visitor *visit) {
    PP_SIM_CONTROL();
    pp_sim_each(list_object, (void *)&visit);
}

__attribute__((constructor)) static void offer_list(void) {
    pp_lost_set_driver(list_objects);
}
#endif
