#include "drivers/tap/record.h"

#include "probe/finding.h"
#include "probe/lock.h"

#include <search.h>
#include <stdlib.h>
#include <sys/queue.h>

typedef struct record {
    pp_resource resource;
    uintptr_t handle;
    pp_driver_facts facts;
    struct record *parent;
    LIST_HEAD(, record) children;
    LIST_ENTRY(record) siblings;
} record;

static pp_lock lock;
static void *records; /* a tsearch tree */
static uint64_t last_id, references[PP_TAP_DEVICES];

static int compare(const void *left, const void *right) {
    const record *one = left, *other = right;
    if (one->handle != other->handle)
        return one->handle < other->handle ? -1 : 1;
    return (int)one->resource - (int)other->resource;
}

static record *find(pp_resource resource, uintptr_t handle) {
    record **found = tfind(&(record){.resource = resource, .handle = handle}, &records, compare);
    return found ? *found : NULL;
}

static record *find_parent(uintptr_t handle) {
    record *parent = find(PP_RESOURCE_CONTEXT, handle);
    return parent ? parent : find(PP_RESOURCE_EVENT_POOL, handle);
}

static void charge(pp_owner caller, pp_resource resource, uintptr_t id) {
    pp_owner outer = pp_owner_swap(caller);
    pp_ledger_add(resource, id, 0);
    pp_owner_swap(outer);
}

static void forget(record *object, bool credited, bool blameless);

static void forget_children(record *parent, bool blameless) {
    for (record *child = LIST_FIRST(&parent->children), *next; child; child = next) {
        next = LIST_NEXT(child, siblings);
        forget(child, blameless, blameless);
    }
}

static void forget(record *object, bool credited, bool blameless) {
    forget_children(object, blameless);
    if (credited)
        pp_ledger_remove(object->resource, object->facts.id);
    if (object->parent)
        LIST_REMOVE(object, siblings);
    tdelete(object, &records, compare);
    free(object);
}

void pp_tap_add(pp_owner caller, pp_resource resource, uintptr_t handle, uintptr_t parent,
                pp_driver_facts facts) {
    pp_lock_acquire(&lock);
    /* The driver has reused the handle of an object that ended by a call that the tap does not
     * know. */
    record *object = find(resource, handle);
    if (object)
        forget(object, true, true);
    object = malloc(sizeof *object);
    facts.id = ++last_id;
    if (object)
        *object = (record){resource, handle, facts, .parent = find_parent(parent)};
    if (!object || !tsearch(object, &records, compare)) {
        pp_finding_begin(PP_FINDING_ERROR, NULL, NULL, "the driver tap ran out of memory");
        pp_finding_end();
    }
    if (object->parent)
        LIST_INSERT_HEAD(&object->parent->children, object, siblings);
    charge(caller, resource, facts.id);
    pp_lock_release(&lock);
}

void pp_tap_remove(pp_resource resource, uintptr_t handle, bool blameless) {
    pp_lock_acquire(&lock);
    record *object = find(resource, handle);
    if (object)
        forget(object, true, blameless);
    pp_lock_release(&lock);
}

void pp_tap_remove_children(uintptr_t parent, bool blameless) {
    pp_lock_acquire(&lock);
    record *object = find_parent(parent);
    if (object)
        forget_children(object, blameless);
    pp_lock_release(&lock);
}

/* References have no identity, so they are charged as a stack, under ids that no object reaches. */
static uintptr_t reference_id(int device, uint64_t depth) {
    return (uintptr_t)(device + 1) << 48 | depth;
}

void pp_tap_retain(pp_owner caller, int device) {
    pp_lock_acquire(&lock);
    if (caller != PP_OWNER_HARNESS)
        charge(caller, PP_RESOURCE_CONTEXT, reference_id(device, ++references[device]));
    pp_lock_release(&lock);
}

void pp_tap_release(pp_owner caller, int device) {
    pp_lock_acquire(&lock);
    if (caller != PP_OWNER_HARNESS && references[device] > 0)
        pp_ledger_remove(PP_RESOURCE_CONTEXT, reference_id(device, references[device]--));
    pp_lock_release(&lock);
}

bool pp_tap_inspect(pp_resource resource, uintptr_t handle, pp_driver_facts *facts) {
    pp_lock_acquire(&lock);
    const record *object = find(resource, handle);
    if (object)
        *facts = object->facts;
    pp_lock_release(&lock);
    return object != NULL;
}
