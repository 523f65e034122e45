#include "probe/owner.h"

#include <stdatomic.h>

static _Thread_local pp_owner current, bequest;
static _Atomic bool any_component;

pp_owner pp_owner_get(void) {
    return current;
}

pp_owner pp_owner_swap(pp_owner owner) {
    pp_owner outer = current;
    current = owner;
    if (owner != PP_OWNER_HARNESS && owner != PP_OWNER_OTHER && !pp_owner_any_component())
        atomic_store_explicit(&any_component, true, memory_order_relaxed);
    return outer;
}

void pp_owner_bequeath(pp_owner owner) {
    bequest = owner;
}

pp_owner pp_owner_inherited(void) {
    return current == PP_OWNER_HARNESS ? bequest : current;
}

bool pp_owner_any_component(void) {
    return atomic_load_explicit(&any_component, memory_order_relaxed);
}
