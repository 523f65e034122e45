/* The tap's record of a real driver's live objects, which it also enters in the ledger. Handles are
 * only compared, never followed. Thread-safe. */
#ifndef POOLPROOF_DRIVERS_TAP_RECORD_H
#define POOLPROOF_DRIVERS_TAP_RECORD_H

#include "drivers/model/facts.h"
#include "probe/ledger.h"
#include "probe/owner.h"

/* Records an object that `caller` has made, and gives it an id. `parent` is the handle of the
 * object that it dies with, or 0. One made by the harness is not charged. */
void pp_tap_add(pp_owner caller, pp_resource resource, uintptr_t handle, uintptr_t parent,
                pp_driver_facts facts);

/* Forgets an object and all that dies with it. Unless `blameless`, the latter stay charged: their
 * creator should have destroyed them first. */
void pp_tap_remove(pp_resource resource, uintptr_t handle, bool blameless);
void pp_tap_remove_children(uintptr_t parent, bool blameless);

/* Charges or credits `caller` for a reference to a device's primary context. */
void pp_tap_retain(pp_owner caller, int device);
void pp_tap_release(pp_owner caller, int device);

/* Describes a live object. Returns false if `handle` is not one. */
bool pp_tap_inspect(pp_resource resource, uintptr_t handle, pp_driver_facts *facts);

enum {
    PP_TAP_DEVICES = 64
};

#endif
