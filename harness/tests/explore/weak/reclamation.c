/* Deciding that no other thread still uses an object. */
#include "weak.h"

#include <stdlib.h>

static struct counted {
    atomic_int references;
    int bytes;
} * counted;
static memory_order drop_order = RELEASE;
static bool last_acquires = true;

static void use_and_drop(void) {
    struct counted *object = counted;
    fetch_add(&object->references, 1, RELAXED);
    assert(object->bytes == 64);
    if (fetch_add(&object->references, -2, drop_order) != 2)
        return;
    if (last_acquires)
        fence(ACQUIRE);
    object->bytes = 0;
    free(object);
}

static void share_counted(void) {
    counted = malloc(sizeof *counted);
    atomic_init(&counted->references, 3);
    counted->bytes = 64;
    start(3, use_and_drop);
    join_all();
}

/* A reference is dropped with no release, so its use races with the destruction. */
SPECIMEN(race, reference_dropped_relaxed) {
    drop_order = NEEDED(RELEASE);
    share_counted();
}

/* The last owner does not acquire the others' uses. */
SPECIMEN(race, last_reference_unfenced) {
    last_acquires = !buggy;
    share_counted();
}

/* A read is ordered before free() only by a relaxed flag. No interleaving reads after the free. */
static int *buffer;
static atomic_int finished;

static void read_buffer(void) {
    assert(buffer[5] == 0);
    store(&finished, 1, NEEDED(RELEASE));
}

SPECIMEN(race, read_against_free) {
    buffer = calloc(8, sizeof *buffer);
    start(1, read_buffer);
    AWAIT(load(&finished, ACQUIRE));
    free(buffer);
    join_all();
}

static struct version {
    atomic_int reclaimed;
    int poisoned;
} versions[2];
static struct version *_Atomic current = versions, *_Atomic hazard;

/* No fence lies between setting a hazard pointer and checking it, so the scan may miss it. */
static void read_under_hazard(void) {
    struct version *version;
    do {
        version = load(&current, ACQUIRE);
        store(&hazard, version, RELAXED);
        needed_fence(SEQ_CST);
    } while (load(&current, ACQUIRE) != version);
    assert(!load(&version->reclaimed, RELAXED));
    store(&hazard, NULL, RELEASE);
}

static void retire_past_hazard(void) {
    struct version *old = exchange(&current, &versions[1], ACQ_REL);
    fence(SEQ_CST);
    if (load(&hazard, ACQUIRE) != old)
        store(&old->reclaimed, 1, RELAXED);
}

SPECIMEN(assertion, hazard_pointer_unfenced) {
    race(read_under_hazard, retire_past_hazard);
}

/* Readers have only a compiler barrier, which pairs with membarrier and not with a mere fence. */
static atomic_int reading;

static void read_in_section(void) {
    for (int round = 0; round < 2; round++) {
        store(&reading, 1, RELAXED);
        light_fence();
        assert(!load(&load(&current, ACQUIRE)->reclaimed, RELAXED));
        store(&reading, 0, RELEASE);
    }
}

static void retire_after_grace(void) {
    store(&current, &versions[1], RELEASE);
    if (buggy)
        fence(SEQ_CST);
    else
        heavy_fence();
    AWAIT(!load(&reading, ACQUIRE));
    store(&versions[0].reclaimed, 1, RELAXED);
}

SPECIMEN(assertion, grace_period_without_membarrier) {
    enable_heavy_fence();
    race(read_in_section, retire_after_grace);
}

/* Readers also leave with only a compiler barrier, so the grace period must end with a second
 * membarrier. In the twin, that alone orders the plain read before the plain write. */
static void read_plainly_in_section(void) {
    store(&reading, 1, RELAXED);
    light_fence();
    assert(!load(&current, ACQUIRE)->poisoned);
    light_fence();
    store(&reading, 0, RELAXED);
}

static void poison_after_grace(void) {
    store(&current, &versions[1], RELEASE);
    heavy_fence();
    AWAIT(!load(&reading, RELAXED));
    if (!buggy)
        heavy_fence();
    versions[0].poisoned = 1;
}

SPECIMEN(race, grace_period_ends_without_membarrier) {
    enable_heavy_fence();
    race(read_plainly_in_section, poison_after_grace);
}
