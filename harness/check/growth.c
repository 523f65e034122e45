#include "check/growth.h"

#include "check/gtest.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* Growth in one or two steps may be lazy state that a shorter run happened not to need. A slow
     * test gets only the first number. */
    LEAST_STEPS = 2,
    USUAL_STEPS = 3,
    FIRST_REPEATS_AT_LEAST = 3,
    FIRST_REPEATS_AT_MOST = 16,
    /* A deque, or a vector with room in hand, grows only once in many runs. */
    QUIET_REPEATS = 600,
    /* A bounded cache looks like a leak until it is full, so a suspect runs on up to this. */
    MOST_REPEATS = 16384,
    /* Running out of something would hide the leak behind another failure. */
    MOST_OBJECTS = 512,
    MOST_BYTES = 512 << 20,
};

/* Seconds: for the first step, for any that may be four times the last, and for all of them. */
static const double first_seconds = 0.1, step_seconds = 1.5, all_seconds = 2;

/* For what is still held, and so may be a cache, until it has had this many repeats. */
static const double patient_seconds = 10;
static const uint64_t patient_repeats = 4096;

typedef struct suspect {
    pp_site_count first, before, latest;
} suspect;

typedef struct inquiry {
    pp_program *program;
    pp_finding *finding;
    double timeout;
    bool loses;       /* a single run leaves something that nothing refers to */
    GArray *suspects; /* have grown at every step */
    unsigned steps;
    uint64_t repeats_before, repeats;
    double seconds, spent; /* of the latest step, and of all */
    double work;           /* the latest step's processor time */
} inquiry;

/* Returns a new table of the latest run's counts, by key. */
static GHashTable *read_census(const pp_link *link) {
    GHashTable *census = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (uint32_t index = 0; index < MIN(link->news.site_count, PP_LINK_SITES); index++) {
        const pp_site_count *site = &link->sites[index];
        pp_site_count *sum = g_hash_table_lookup(census, site);
        if (!sum) {
            g_hash_table_add(census, g_memdup2(site, sizeof *site));
            continue;
        }
        sum->live += site->live;
        sum->bytes += site->bytes;
    }
    return census;
}

static pp_site_count count_in(GHashTable *census, pp_site_count site) {
    const pp_site_count *found = g_hash_table_lookup(census, &site);
    return found ? *found : (pp_site_count){site.key, 0, 0, site.resource};
}

static bool has_grown(pp_site_count before, pp_site_count after) {
    return after.live > before.live || after.bytes > before.bytes;
}

static pp_finding_kind run_repeated(inquiry *self, uint64_t repeats) {
    pp_program *program = self->program;
    double expected = self->seconds * (double)repeats / (double)self->repeats;
    pp_program_set_flag(program, pp_gtest_repeat_flag(repeats));
    pp_finding_kind kind =
        pp_program_run(program, MIN(self->timeout, 5) + 10 * expected, self->finding);
    g_autofree char *output = pp_server_output(&program->server, SIZE_MAX);
    return !program->abandoned && pp_gtest_did_repeat(output) ? kind : PP_FINDING_ERROR;
}

static void take_suspects(inquiry *self, GHashTable *first, GHashTable *census) {
    GHashTableIter sites;
    g_hash_table_iter_init(&sites, census);
    for (void *each; g_hash_table_iter_next(&sites, &each, NULL);) {
        pp_site_count start = count_in(first, *(const pp_site_count *)each);
        g_array_append_val(self->suspects, ((suspect){start, start, start}));
    }
}

/* Returns false if the test did not bear so many repeats. */
static bool take_step(inquiry *self, uint64_t repeats, GHashTable *first) {
    double work_before = self->program->server.link->seconds;
    if (run_repeated(self, repeats) != PP_FINDING_NONE)
        return false;
    self->work = self->program->server.link->seconds - work_before;
    g_autoptr(GHashTable) census = read_census(self->program->server.link);
    if (!self->steps++)
        take_suspects(self, first, census);
    for (unsigned index = self->suspects->len; index-- > 0;) {
        suspect *each = &g_array_index(self->suspects, suspect, index);
        each->before = each->latest;
        each->latest = count_in(census, each->before);
        if (!has_grown(each->before, each->latest))
            g_array_remove_index_fast(self->suspects, index);
    }
    self->repeats_before = self->repeats;
    self->repeats = repeats;
    self->spent += self->seconds = self->program->seconds;
    return true;
}

static bool has_room(const inquiry *self, uint64_t factor) {
    uint64_t live[PP_RESOURCE_COUNT] = {0}, bytes = 0;
    for (unsigned index = 0; index < self->suspects->len; index++) {
        pp_site_count site = g_array_index(self->suspects, suspect, index).latest;
        live[site.resource] += site.live;
        bytes += site.bytes;
    }
    uint64_t most = MAX(live[PP_RESOURCE_THREAD],
                        MAX(live[PP_RESOURCE_DESCRIPTOR], live[PP_RESOURCE_THREAD_KEY]));
    return most * factor <= MOST_OBJECTS && bytes * factor <= MOST_BYTES;
}

/* Returns 0 once no further step is worth its cost. */
static uint64_t next_repeats(const inquiry *self) {
    if (!self->steps)
        return CLAMP((uint64_t)(first_seconds / MAX(self->seconds, 1e-3)), FIRST_REPEATS_AT_LEAST,
                     FIRST_REPEATS_AT_MOST);
    uint64_t factor = 4 * self->seconds < step_seconds && has_room(self, 4) ? 4 : 2;
    bool patient = self->steps < USUAL_STEPS || (!self->loses && self->repeats < patient_repeats);
    bool enough = self->repeats >= MOST_REPEATS || !has_room(self, factor) ||
                  self->spent > (patient ? patient_seconds : all_seconds);
    return self->suspects->len && (self->steps < LEAST_STEPS || !enough) ? factor * self->repeats
                                                                         : 0;
}

static void take_steps(inquiry *self, GHashTable *first) {
    for (uint64_t repeats; (repeats = next_repeats(self)) && take_step(self, repeats, first);)
        continue;
}

/* Where the repeats so far showed no growth and more are cheap, starts again with more. Returns
 * whether it did. */
static bool look_again(inquiry *self, GHashTable *first) {
    double factor =
        MIN(2 * first_seconds / MAX(self->work, 1e-4), all_seconds / MAX(self->seconds, 1e-4));
    if (!self->steps || self->suspects->len || factor < 2 || self->repeats >= QUIET_REPEATS)
        return false;
    self->steps = 0;
    bool borne =
        take_step(self, MIN((uint64_t)(factor * (double)self->repeats), QUIET_REPEATS), first);
    if (borne)
        take_steps(self, first);
    /* Whatever the test does not bear now, it has borne the first look. */
    if (self->steps < LEAST_STEPS) {
        borne &= !self->suspects->len;
        self->steps = 1;
        g_array_set_size(self->suspects, 0);
    }
    return borne;
}

/* A leak keeps pace with the repeats, where a free list or a cache that is nearly full does not. */
static bool keeps_pace(const inquiry *self, pp_site_count before, pp_site_count after) {
    uint64_t added = self->repeats - self->repeats_before;
    double wanted = 1 + 0.45 * (double)added / (double)self->repeats_before;
    if (after.live <= before.live)
        return (double)after.bytes >= wanted * (double)before.bytes && after.bytes > before.bytes;
    return 4 * (after.live - before.live) >= 3 * added ||
           (self->steps >= USUAL_STEPS && (double)after.live >= wanted * (double)before.live);
}

static unsigned rank_of(pp_resource resource) {
    unsigned rank = 0;
    while (pp_ledger_blame_order[rank] != resource)
        rank++;
    return rank;
}

static int by_blame(const void *left, const void *right) {
    pp_site_count one = ((const suspect *)left)->latest, other = ((const suspect *)right)->latest;
    if (one.resource != other.resource)
        return (int)rank_of(one.resource) - (int)rank_of(other.resource);
    if (one.live != other.live || one.bytes != other.bytes)
        return one.live > other.live || (one.live == other.live && one.bytes > other.bytes) ? -1
                                                                                            : 1;
    return one.key < other.key ? -1 : 1;
}

static void drop_those_behind(inquiry *self, GHashTable *census) {
    for (unsigned index = self->suspects->len; index-- > 0;) {
        suspect *each = &g_array_index(self->suspects, suspect, index);
        if (!keeps_pace(self, each->before, census ? count_in(census, each->latest) : each->latest))
            g_array_remove_index_fast(self->suspects, index);
    }
    g_array_sort(self->suspects, by_blame);
}

static void describe(const inquiry *self) {
    g_autoptr(GString) text = g_string_new("leaked more each time the test ran:");
    const suspect *each = (const suspect *)self->suspects->data, *end = each + self->suspects->len;
    for (const char *joint = ""; each < end; joint = ";") {
        pp_site_count first = {0}, last = {.resource = each->latest.resource};
        for (; each < end && each->latest.resource == last.resource; each++) {
            first.live += each->first.live;
            first.bytes += each->first.bytes;
            last.live += each->latest.live;
            last.bytes += each->latest.bytes;
        }
        bool swells = last.live <= first.live + 1 && last.bytes;
        g_string_append_printf(
            text, "%s %s%ss, %" PRIu64 " left after 1 run and %" PRIu64 " after %" PRIu64, joint,
            swells ? "bytes in " : "", pp_ledger_name(last.resource),
            swells ? first.bytes : first.live, swells ? last.bytes : last.live, self->repeats);
    }
    g_strlcpy(self->finding->message, text->str, sizeof self->finding->message);
}

/* The last step again, with time for threads to end, and with the suspects' stacks. */
static pp_growth confirm(inquiry *self) {
    pp_link *link = self->program->server.link;
    drop_those_behind(self, NULL);
    if (!self->suspects->len)
        return PP_GROWTH_NONE;
    link->errand.suspect_count = MIN(self->suspects->len, PP_LINK_SUSPECTS);
    for (uint32_t index = 0; index < link->errand.suspect_count; index++)
        link->errand.suspects[index] = g_array_index(self->suspects, suspect, index).latest.key;
    pp_finding_kind kind = run_repeated(self, self->repeats);
    link->errand.suspect_count = 0;
    if (kind != PP_FINDING_LEAK)
        return kind == PP_FINDING_NONE ? PP_GROWTH_NONE : PP_GROWTH_UNKNOWN;
    g_autoptr(GHashTable) census = read_census(link);
    drop_those_behind(self, census);
    describe(self);
    return self->suspects->len ? PP_GROWTH_FOUND : PP_GROWTH_NONE;
}

pp_growth pp_growth_check(pp_program *program, double timeout, pp_finding *finding) {
    pp_errand *errand = &program->server.link->errand;
    g_autoptr(GHashTable) first = read_census(program->server.link);
    g_autoptr(GArray) suspects = g_array_new(false, false, sizeof(suspect));
    pp_finding *found = &(pp_finding){0};
    inquiry self = {program,
                    found,
                    timeout,
                    finding->kind == PP_FINDING_LEAK,
                    suspects,
                    .repeats = 1,
                    .seconds = program->seconds};
    bool sought = errand->seeks_lost;
    g_setenv("GTEST_RECREATE_ENVIRONMENTS_WHEN_REPEATING", "0", false);
    errand->seeks_lost = false;
    take_steps(&self, first);
    while (look_again(&self, first))
        continue;
    pp_growth growth = self.steps >= LEAST_STEPS      ? confirm(&self)
                       : self.steps && !suspects->len ? PP_GROWTH_NONE
                                                      : PP_GROWTH_UNKNOWN;
    errand->seeks_lost = sought;
    pp_program_set_flag(program, NULL);
    if (growth == PP_GROWTH_FOUND)
        pp_finding_copy(finding, found);
    return growth;
}
