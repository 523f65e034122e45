#include "probe/scheduler/reads_from.h"

#include <string.h>
#include <sys/param.h>

enum {
    SLOTS = 512,
    MOST_OBJECTS = 384, /* later ones always seem unwritten */
    REPORTED_BITS = 4096,
};

typedef enum rank {
    HELD,
    FREE,
    URGED
} rank;

typedef struct object {
    const void *address;
    uint32_t generation;
    uint16_t first, writer;
} object;

static object objects[SLOTS];
static uint32_t generation, object_count;
static uint8_t reported[REPORTED_BITS / 8];
static bool granted[PP_WISHES];

void pp_reads_begin(void) {
    generation++;
    object_count = 0;
    /* A warm trial begins with what its warm-up has left. */
    if (!pp_the_run.schedule->result.reading_count)
        memset(reported, 0, sizeof reported);
    for (int index = 0; index < PP_WISHES; index++)
        granted[index] = !pp_the_run.schedule->recipe.wishes[index].pair.site;
}

/* Returns its slot, which is of an older generation if it has none. */
static object *find(const void *address) {
    size_t index = (uintptr_t)address * UINT64_C(0x9e3779b97f4a7c15) >> 55;
    while (objects[index].generation == generation && objects[index].address != address)
        index = (index + 1) % SLOTS;
    return &objects[index];
}

static uint16_t source_of(const void *address) {
    const object *found = find(address);
    return found->generation == generation ? found->writer : PP_INITIAL;
}

static void report(pp_thread *self, pp_reading reading) {
    pp_schedule_result *result = &pp_the_run.schedule->result;
    uint32_t bit = pp_pairs_hash(reading.previous, reading.pair) % REPORTED_BITS;
    if (result->reading_count < PP_READINGS && !pp_site_is_set(reported, bit))
        result->readings[result->reading_count++] = reading;
    pp_site_set(reported, bit);
    self->strategy.reading = reading.pair;
}

static bool is_worth_a_wish(const pp_step *step, uint32_t site) {
    const pp_schedule *schedule = pp_the_run.schedule;
    if (step->kind != PP_STEP_ACCESS && step->kind != PP_STEP_ATOMIC)
        return true;
    return pp_site_is_set(schedule->recipe.racy_sites, site) ||
           pp_site_is_set(schedule->result.racy_sites, site);
}

void pp_reads_note_taken(pp_thread *self) {
    const pp_step *step = &self->strategy.taken;
    uint16_t site = (uint16_t)self->site;
    if (!step->object || step->kind == PP_STEP_MINOR || pp_the_run.live_count == 1 ||
        (step->kind == PP_STEP_ACCESS && !is_worth_a_wish(step, site)))
        return;
    object *used = find(step->object);
    if (used->generation != generation && object_count == MOST_OBJECTS)
        return;
    if (used->generation != generation) {
        *used = (object){step->object, generation, site, PP_INITIAL};
        object_count++;
    }
    pp_pair pair = {site, used->writer};
    if (is_worth_a_wish(step, site))
        report(self, (pp_reading){pair, self->strategy.reading, used->first, step->writes});
    for (int index = 0; index < PP_WISHES; index++) {
        pp_pair wished = pp_the_run.schedule->recipe.wishes[index].pair;
        granted[index] |= wished.site == site && wished.source == pair.source;
    }
    if (step->writes)
        used->writer = site;
}

static bool is_rival(const pp_wish *wish, uint32_t site) {
    for (int index = 0; index < PP_RIVALS && wish->rivals[index]; index++)
        if (wish->rivals[index] == site)
            return true;
    return false;
}

/* A reader waits until its source has written, and then goes at once. Until it has gone, others
 * wait to overwrite what it is to read. */
static rank rank_of(const pp_thread *thread) {
    rank best = FREE;
    for (int index = 0; index < PP_WISHES && thread->step.object; index++) {
        const pp_wish *wish = &pp_the_run.schedule->recipe.wishes[index];
        if (granted[index])
            continue;
        bool suits = source_of(thread->step.object) == wish->pair.source;
        if (thread->site == wish->pair.site && suits)
            best = URGED;
        else if (thread->site == wish->pair.site || (suits && is_rival(wish, thread->site)))
            return HELD;
    }
    return best;
}

uint32_t pp_reads_prefer(pp_thread **ready, uint32_t count) {
    uint32_t kept = 0;
    rank best = HELD;
    for (uint32_t index = 0; index < count; index++) {
        rank own = rank_of(ready[index]);
        kept = own > best ? 0 : kept;
        best = MAX(best, own);
        if (own == best)
            ready[kept++] = ready[index];
    }
    return kept;
}
