/* A name has three parts. The symptom is coarser than the kind, since one hang is a deadlock under
 * the scheduler and a timeout without it. The trigger is what the backend had last been refused.
 * The place is a function, and never a line, so that the name outlasts an edit.
 *
 * Where a failure shows is often not where it began, so each symptom has its own rule for the
 * place. When in doubt they split: two faults under one name would let a baseline hide the second.
 */
#include "reports/cause.h"

#include "reports/fields.h"
#include "reports/finding.h"
#include "reports/frame.h"
#include "reports/memory.h"

#include <glib.h>
#include <stdlib.h>

enum {
    MOST_WORDS = 10,
    FEWEST_TELLING_WORDS = 4, /* in a library's explanation; a shorter one is only a code */
    MOST_PLACES = 4,
};

/* Functions that many callers share, so that the caller is the place. */
#define ALLOCATORS "alloc|mmap|strn?dup|^new|^operator ?new|^make_(unique|shared)"
#define RELEASERS "free$|dealloc|^operator ?delete"
#define ENDERS "abort|assert|fatal|panic|throw|terminate|^die|exception|^g_log"
#define WAITERS "lock|wait|futex|spin|yield|pause|sleep|park|^load$|barrier"

const char *const pp_cause_symptoms[] = {"fail",         "leak",  "hang",   "crash",
                                         "null",         "abort", "misuse", "race",
                                         "failed-start", "lacks", "excess", NULL};

typedef enum trigger {
    NO_TRIGGER,
    NO_MEMORY,
    NO_THREAD,
    DRIVER_CALL,
    DEVICE_LOST,
    SIGNAL,
} trigger;

typedef struct inquiry {
    const json_t *finding, *notes;
    const char *id, *message;
    bool mild;
    trigger trigger;
    const json_t *refused; /* the stack of the call that was refused; may be null */
    GString *name;
    const json_t *frame;
} inquiry;

static bool matches(const char *pattern, const char *text) {
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS, 0);
}

static const json_t *stack_of(const inquiry *self, size_t note) {
    return json_object_get(json_array_get(self->notes, note), "stack");
}

/* Returns the first note whose text matches, or null. */
static const json_t *find_note(const inquiry *self, const char *pattern) {
    for (size_t i = 0; i < json_array_size(self->notes); i++) {
        if (matches(pattern, pp_field_text(json_array_get(self->notes, i), "text")))
            return json_array_get(self->notes, i);
    }
    return NULL;
}

static bool is_library(const json_t *frame) {
    return pp_frame_is_under_test(frame) && !pp_field_flag(frame, "adapter");
}

static bool is_helper(const json_t *frame, const char *helpers) {
    g_autofree char *name = pp_frame_bare_name(frame);
    return *name ? helpers && matches(helpers, name) : json_object_get(frame, "function") != NULL;
}

/* Returns the index of the innermost frame from `from` on that tells most: the library's before its
 * adapter's, and any other before a lambda or one of the `helpers`, which may be null. Returns the
 * stack's size if none is under test. */
static size_t innermost_from(const json_t *stack, size_t from, const char *helpers) {
    size_t best = json_array_size(stack);
    int best_rank = 0;
    for (size_t i = from; i < json_array_size(stack); i++) {
        const json_t *frame = json_array_get(stack, i);
        int rank = pp_frame_is_under_test(frame)
                       ? 1 + 2 * !pp_field_flag(frame, "adapter") + !is_helper(frame, helpers)
                       : 0;
        if (rank > best_rank) {
            best = i;
            best_rank = rank;
        }
    }
    return best;
}

static bool is_same_function(const json_t *one, const json_t *other) {
    g_autofree char *name = pp_frame_lasting_name(one), *other_name = pp_frame_lasting_name(other);
    return strcmp(name, other_name) == 0;
}

static const json_t *innermost(const json_t *stack, const char *helpers) {
    return json_array_get(stack, innermost_from(stack, 0, helpers));
}

static void add_part(inquiry *self, const char *text) {
    if (self->name->len)
        g_string_append_c(self->name, '/');
    for (; *text; text++)
        g_string_append_c(self->name, strchr(" \t\n*?#", *text) ? '-' : *text);
}

static void add_function(inquiry *self, const json_t *frame) {
    g_autofree char *name = pp_frame_lasting_name(frame);
    add_part(self, name);
    self->frame = self->frame ? self->frame : frame;
}

/* What the case is about: its clause, or with none the case itself, whatever its parameters. */
static void add_subject(inquiry *self) {
    const char *clause = pp_field_text(self->finding, "clause");
    g_autoptr(GRegex) parameters = g_regex_new("\\[.*|/\\d+$", 0, 0, NULL);
    g_autofree char *name = g_regex_replace_literal(parameters, self->id, -1, 0, "", 0, NULL);
    add_part(self, *clause ? clause : name ? name : self->id);
}

/* A function with no name may be one of the helpers, so its caller is part of the place. */
static void add_place(inquiry *self, const json_t *stack, const char *helpers) {
    size_t index = innermost_from(stack, 0, helpers);
    const json_t *frame = json_array_get(stack, index);
    if (!frame) {
        add_subject(self);
        return;
    }
    add_function(self, frame);
    const json_t *caller = json_array_get(stack, innermost_from(stack, index + 1, helpers));
    if (helpers && !json_object_get(frame, "function") && caller)
        add_function(self, caller);
}

/* Returns the first words of `text`, less what changes from one showing to the next: numbers,
 * paths, asides in brackets, and all after a semicolon. */
static char *steady_words(const char *text, size_t *count) {
    g_autoptr(GRegex) unsteady =
        g_regex_new("[;\\n].*|\\([^)]*\\)|\\S*/\\S*|\\b\\d\\w*", G_REGEX_DOTALL, 0, NULL);
    g_autofree char *steady = g_regex_replace_literal(unsteady, text, -1, 0, " ", 0, NULL);
    g_autofree char *lower = g_ascii_strdown(steady ? steady : "", -1);
    g_auto(GStrv) pieces = g_regex_split_simple("[^a-z0-9_]+", lower, 0, 0);
    GString *words = g_string_new("");
    *count = 0;
    for (char **piece = pieces; *piece && *count < MOST_WORDS; piece++) {
        if (**piece)
            g_string_append_printf(words, "%s%s", (*count)++ ? "-" : "", *piece);
    }
    return g_string_free(words, FALSE);
}

/* Returns false, having added nothing, if there are fewer than `fewest`. */
static bool add_words(inquiry *self, const char *text, size_t fewest) {
    size_t count;
    g_autofree char *words = steady_words(text, &count);
    if (count >= fewest)
        add_part(self, words);
    return count >= fewest;
}

static void begin_name(inquiry *self, const char *symptom) {
    static const char *const words[] = {[NO_MEMORY] = PP_CAUSE_NO_MEMORY,
                                        [NO_THREAD] = "no-thread",
                                        [DEVICE_LOST] = "device-lost",
                                        [SIGNAL] = "signal"};
    add_part(self, symptom);
    if (self->trigger == DRIVER_CALL) {
        g_autofree char *word = g_strconcat(
            "failed-", pp_field_text(json_object_get(self->finding, "refusal"), "call"), NULL);
        add_part(self, word);
    } else if (self->trigger) {
        add_part(self, words[self->trigger]);
    }
}

/* For what has a place of its own, and is the same whichever call of the driver's failed. */
static void begin_name_of_error(inquiry *self, const char *symptom) {
    if (self->trigger != DRIVER_CALL && self->trigger != DEVICE_LOST) {
        begin_name(self, symptom);
        return;
    }
    add_part(self, symptom);
    add_part(self, "driver-error");
}

/* A failure that follows a refused call began in the function that mishandled the refusal. If that
 * left something behind, or freed it, it is the innermost that `related` has too. */
static void add_mishandler(inquiry *self, const json_t *related) {
    for (size_t i = 0; i < json_array_size(self->refused); i++) {
        const json_t *frame = json_array_get(self->refused, i);
        if (!is_library(frame) || is_helper(frame, ALLOCATORS))
            continue;
        for (size_t j = 0; j < json_array_size(related); j++) {
            if (is_same_function(frame, json_array_get(related, j))) {
                add_function(self, frame);
                return;
            }
        }
    }
    add_place(self, self->refused, ALLOCATORS);
}

/* `made` is null for what was only found to be still there. */
static void name_leak(inquiry *self, const json_t *made) {
    begin_name(self, "leak");
    if (self->trigger == DEVICE_LOST) /* all is left, and which part is the largest is chance */
        self->frame = innermost(stack_of(self, 0), ALLOCATORS);
    else if (self->refused)
        add_mishandler(self, self->trigger == NO_MEMORY ? made : NULL);
    else if (made)
        add_place(self, made, ALLOCATORS);
    else
        add_subject(self);
    self->frame = self->frame ? self->frame : innermost(stack_of(self, 0), ALLOCATORS);
}

static int by_name(const void *one, const void *other, void *unused) {
    (void)unused;
    return strcmp(one, other);
}

/* Adds a set of functions, in an order that does not depend on the threads' numbers. */
static void add_functions(inquiry *self, const GPtrArray *frames) {
    g_autoptr(GTree) sorted = g_tree_new_full(by_name, NULL, free, NULL);
    for (size_t i = 0; i < frames->len; i++)
        g_tree_insert(sorted, pp_frame_lasting_name(frames->pdata[i]), frames->pdata[i]);
    g_autoptr(GString) names = g_string_new("");
    size_t count = 0;
    for (GTreeNode *node = g_tree_node_first(sorted); node && count < MOST_PLACES;
         node = g_tree_node_next(node))
        g_string_append_printf(names, "%s%s", count++ ? "," : "", (char *)g_tree_node_key(node));
    add_part(self, names->str);
    self->frame = self->frame ? self->frame : frames->pdata[0];
}

/* Returns the function by which a thread that is in a call of backend.h entered the library. */
static const json_t *way_in(const json_t *stack) {
    const json_t *outermost = NULL;
    for (size_t i = 0; i < json_array_size(stack); i++) {
        const json_t *frame = json_array_get(stack, i);
        if (is_library(frame) && !is_helper(frame, NULL))
            outermost = frame;
        if (pp_field_flag(frame, "entry"))
            return outermost ? outermost : frame;
    }
    return NULL;
}

/* A call that cannot back out of a failed thread start leaves threads with no pool, and whether
 * they then crash or hang is up to the schedule. Returns false, having done nothing, if no such
 * call is known. */
static bool name_failed_start(inquiry *self) {
    const json_t *entry = self->trigger == NO_THREAD ? way_in(self->refused) : NULL;
    if (!entry)
        return false;
    add_part(self, "failed-start");
    self->frame = innermost(self->refused, ALLOCATORS);
    add_function(self, entry);
    return true;
}

/* A SHOULD advises one behaviour, and a library that lacks it may fail, hang or throw. */
static bool name_lack(inquiry *self) {
    if (!self->mild || self->trigger)
        return false;
    add_part(self, "lacks");
    add_subject(self);
    return true;
}

static bool is_thread(const json_t *note) {
    return !json_object_get(note, "lane") &&
           matches("^(in a forked child, )?thread \\d", pp_field_text(note, "text"));
}

/* Adds where the threads of a program stand whose notes match. */
static void find_waiters(const inquiry *self, const char *pattern, GPtrArray *frames) {
    for (size_t i = 0; i < json_array_size(self->notes); i++) {
        const json_t *note = json_array_get(self->notes, i);
        const json_t *frame = innermost(stack_of(self, i), WAITERS);
        if (frame && !json_object_get(note, "lane") &&
            matches(pattern, pp_field_text(note, "text")))
            g_ptr_array_add(frames, (void *)frame);
    }
}

/* A wake-up that a weak order loses hangs whatever was waiting, so its place is the last look that
 * a thread took before it slept. Returns false, having done nothing, if there was no such look. */
static bool name_missed_store(inquiry *self) {
    const json_t *reader = NULL;
    for (size_t i = 0; !self->trigger && i < json_array_size(self->notes); i++) {
        if (matches("^thread \\d+ made a stale read",
                    pp_field_text(json_array_get(self->notes, i), "text")))
            reader = innermost(stack_of(self, i), WAITERS);
    }
    if (!reader)
        return false;
    add_part(self, "hang");
    add_function(self, reader);
    return true;
}

/* A thread that spins stands somewhere else each time, and idle workers are in every hang. What
 * stays the same is which calls do not return. A program makes none, so there it is who holds the
 * locks, or failing that who waits. */
static void name_hang(inquiry *self) {
    if (name_missed_store(self))
        return;
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    const json_t *refused_call = way_in(self->refused);
    bool has_scenario = false, in_refused_call = false;
    for (size_t i = 0; i < json_array_size(self->notes); i++) {
        const json_t *note = json_array_get(self->notes, i), *entry = way_in(stack_of(self, i));
        has_scenario |= pp_field_flag(note, "in_scenario");
        if (!is_thread(note) || !entry)
            continue;
        in_refused_call |= is_same_function(entry, refused_call);
        if (pp_field_flag(note, "in_scenario"))
            continue;
        g_ptr_array_add(frames, (void *)entry);
        self->frame = self->frame ? self->frame : innermost(stack_of(self, i), NULL);
    }
    if (!frames->len && !has_scenario)
        find_waiters(self, "held by thread", frames);
    if (!frames->len && !has_scenario)
        find_waiters(self, "^thread \\d+ (?!waits for another to end)", frames);
    if (name_lack(self) || (in_refused_call && name_failed_start(self)))
        return;
    begin_name(self, "hang");
    if (frames->len)
        add_functions(self, frames);
    else if (self->refused)
        add_part(self, "work-never-done");
    else
        add_subject(self);
    self->frame = self->frame ? self->frame : innermost(self->refused, ALLOCATORS);
}

/* The C++ library ends the process for an exception that nothing catches. */
static bool is_uncaught(const json_t *stack) {
    for (size_t i = 0; i < json_array_size(stack); i++) {
        const json_t *frame = json_array_get(stack, i);
        if (pp_frame_is_under_test(frame) || pp_frame_is_run_time(frame))
            return pp_frame_is_run_time(frame);
    }
    return false;
}

static void name_abort(inquiry *self) {
    const json_t *stack = stack_of(self, 0);
    self->frame = innermost(stack, ENDERS "|" ALLOCATORS);
    if (is_uncaught(stack) && name_lack(self))
        return;
    begin_name_of_error(self, "abort");
    if (self->refused && is_uncaught(stack))
        add_mishandler(self, NULL);
    else /* one function that gives up on any refusal is one policy, whoever calls it */
        add_place(self, stack, self->trigger ? NULL : ENDERS);
}

/* Freed memory is used in many places, and freed too soon in one. */
static void name_crash(inquiry *self) {
    if (name_failed_start(self))
        return;
    const json_t *freed = json_object_get(find_note(self, "^freed at"), "stack");
    bool null = self->trigger == NO_MEMORY && strstr(self->message, " at address 0x");
    begin_name(self, null ? "null" : "crash");
    if (self->refused) {
        add_mishandler(self, self->trigger == NO_MEMORY ? freed : NULL);
    } else if (freed) {
        add_place(self, freed, RELEASERS);
    } else if (stack_of(self, 0)) {
        add_place(self, stack_of(self, 0), NULL);
    } else {
        add_words(self, self->message, 1);
        if (!json_object_get(self->finding, "clause") && !strstr(self->message, "Sanitizer"))
            add_subject(self);
    }
}

static void name_misuse(inquiry *self) {
    /* The parent's destroyer only finds the child that something else has lost. */
    if (matches("has not been destroyed|still has a", self->message)) {
        name_leak(self, NULL);
        return;
    }
    begin_name_of_error(self, "misuse");
    g_autofree char *call = g_strndup(self->message, strcspn(self->message, ":"));
    add_place(self, stack_of(self, 0), NULL);
    add_part(self, call);
}

/* The first two notes are the accesses. */
static void name_race(inquiry *self) {
    if (name_failed_start(self))
        return;
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    for (size_t i = 0; i < 2; i++) {
        const json_t *frame = innermost(stack_of(self, i), NULL);
        if (frame)
            g_ptr_array_add(frames, (void *)frame);
    }
    add_part(self, "race");
    if (frames->len)
        add_functions(self, frames);
    else
        add_subject(self);
}

/* An error from the backend is known by the library's own account of it, whichever call returned
 * it. A mere code tells too little, and may be missing at times. */
static void name_error(inquiry *self, const char *status) {
    const char *explanation = strstr(status, "': ");
    if (explanation && add_words(self, explanation, FEWEST_TELLING_WORDS))
        return;
    g_autofree char *head = g_strndup(
        self->message, explanation ? (size_t)(explanation - self->message) : strlen(self->message));
    add_words(self, head, 1);
}

/* A check has no stack in the library. One of the harness's says the same in whichever case it
 * fails, where scenarios test one clause in many words. The clauses on failure cover so much that
 * there the refused call tells more. And a race breaks many a clause that has a fault of its own.
 */
static void name_check(inquiry *self) {
    self->frame = innermost(self->refused, ALLOCATORS);
    if (self->trigger == DEVICE_LOST || !pp_field_flag(self->finding, "builtin")) {
        if (name_lack(self))
            return;
        begin_name(self, strstr(self->message, "expected at most ") ? "excess" : "fail");
        if (!self->trigger && json_object_get(self->finding, "clause") &&
            find_note(self, "^thread \\d+ is preempted"))
            add_part(self, "preempted");
        if (self->trigger != DRIVER_CALL && self->trigger != DEVICE_LOST)
            add_subject(self);
        return;
    }
    add_part(self, self->trigger ? "fail/refused" : "fail");
    const char *status = strstr(self->message, " returned the error '");
    if (status) {
        name_error(self, status);
        return;
    }
    if (json_object_get(self->finding, "after"))
        add_part(self, pp_field_text(self->finding, "after"));
    add_words(self, self->message, 1);
}

static trigger trigger_of(const json_t *refusal) {
    static const struct {
        const char *kind;
        trigger trigger;
    } kinds[] = {{"malloc", NO_MEMORY},   {"mmap", NO_MEMORY},     {"thread_start", NO_THREAD},
                 {"driver", DRIVER_CALL}, {"device", DEVICE_LOST}, {"signal", SIGNAL}};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (pp_field_is(refusal, "kind", kinds[i].kind))
            return kinds[i].trigger;
    }
    return NO_TRIGGER;
}

/* Returns the message from where it stops being about one fault point. */
static const char *plain_message(const json_t *finding) {
    const char *message = pp_field_text(finding, "message");
    bool stamped = matches("^at \\w+ point \\d+ \\(\\w+\\): ", message);
    return stamped ? strstr(message, "): ") + strlen("): ") : message;
}

pp_cause pp_cause_find(const json_t *finding, const char *id, bool mild) {
    const json_t *refusal = json_object_get(finding, "refusal");
    inquiry self = {.finding = finding,
                    .notes = json_object_get(finding, "notes"),
                    .id = id,
                    .message = plain_message(finding),
                    .mild = mild,
                    .trigger = trigger_of(refusal),
                    .name = g_string_new("")};
    if (json_object_get(refusal, "note"))
        self.refused = stack_of(&self, pp_field_count(refusal, "note"));
    pp_finding_kind kind = pp_finding_kind_parse(pp_field_text(finding, "kind"));
    if (kind == PP_FINDING_RACE)
        name_race(&self);
    else if (kind == PP_FINDING_CHECK)
        name_check(&self);
    /* A scenario's own test of growth notes what holds most, which need not be what grows. */
    else if (kind == PP_FINDING_LEAK)
        name_leak(&self, json_object_get(finding, "location") ? NULL : stack_of(&self, 0));
    else if (kind == PP_FINDING_DEADLOCK || kind == PP_FINDING_TIMEOUT)
        name_hang(&self);
    else if (kind == PP_FINDING_VIOLATION &&
             pp_frame_is_driver(json_array_get(stack_of(&self, 0), 0)))
        name_misuse(&self);
    else if (kind == PP_FINDING_CRASH && stack_of(&self, 0) &&
             matches("SIGABRT|exit\\(-?\\d+\\) was called", self.message))
        name_abort(&self);
    else
        name_crash(&self);
    /* That is a fault of memory order, whatever else gives the same symptom. A race is one already.
     */
    if (pp_field_flag(finding, "stale") && kind != PP_FINDING_RACE)
        add_part(&self, "stale-read");
    return (pp_cause){g_string_free(self.name, FALSE), self.frame};
}
