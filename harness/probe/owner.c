#include "probe/owner.h"

static _Thread_local pp_owner current;

pp_owner pp_owner_get(void) {
    return current;
}

pp_owner pp_owner_swap(pp_owner owner) {
    pp_owner outer = current;
    current = owner;
    return outer;
}
