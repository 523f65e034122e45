#include "loader/offer.h"

#include "contract/component.h"
#include "drivers/apis.h"
#include "loader/loader.h"
#include "loader/own_api.h"
#include "probe/ending.h"
#include "text/suggest.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_NAMES = 32 * PP_OWNER_COUNT + PP_OWN_MOST_NAMES
};

static pp_backend accepted;

/* Full-sized copies of the plug-in's tables, by owner. */
static union {
#define PP_COMPONENT(name, NAME) pp_backend_##name name;
#include "components.inc"
} tables[PP_OWNER_COUNT];

/* The known names, and beside each what the backend says of it. */
static const char *capabilities[MOST_NAMES + 1], *bounds[MOST_NAMES + 1];
static bool offered[MOST_NAMES];
static const pp_backend_bound *declared[MOST_NAMES];

static const pp_design ends_on_no_memory = {.name = "ends_on_no_memory",
                                            .words = "ends the process when an allocation fails"};
static const pp_design ends_on_no_thread = {.name = "ends_on_no_thread",
                                            .words = "ends the process when a thread cannot start"};

/* Each is a capability too, so that scenarios can ask for it. */
static const pp_design *designs[MOST_NAMES + 1] = {&ends_on_no_memory, &ends_on_no_thread};

const char *pp_loader_problem(const char *format, ...) {
    static char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return text;
}

/* Returns where `name` is in `names`, or else where their closing null is. */
/* Each call on a component asks, so most names are told apart by their first letter. */
static size_t position(const char *const *names, const char *name) {
    size_t i = 0;
    while (names[i] && (*names[i] != *name || strcmp(names[i], name) != 0))
        i++;
    return i;
}

static void add_name(const char **names, const char *name) {
    size_t i = position(names, name);
    if (i < MOST_NAMES)
        names[i] = name;
}

/* Adds the capabilities that the component may declare: the APIs that it works on, and its own. */
static void add_declarable(const char **names, const pp_component *self) {
    size_t length = strlen(self->name);
    for (const pp_driver_api *const *api = pp_driver_apis; *api; api++) {
        const char *pools[] = {(*api)->stream_pool.capability, (*api)->event_pool.capability};
        for (size_t i = 0; i < sizeof pools / sizeof *pools; i++)
            if (strncmp(pools[i], self->name, length) == 0 && pools[i][length] == '.')
                add_name(names, pools[i]);
    }
    for (const char *const *name = self->capabilities; *name; name++)
        add_name(names, *name);
}

static void add_designs(const pp_design *design) {
    const pp_design **slot = designs;
    while (*slot)
        slot++;
    for (; design && design->name; design++) {
        *slot++ = design;
        if (design->withdraws)
            add_name(capabilities, design->withdraws);
    }
}

__attribute__((constructor)) static void gather_names(void) {
    for (const pp_component *const *next = pp_components, *each; (each = *next); next++) {
        add_name(capabilities, each->name);
        for (const pp_component_function *function = each->functions; function->name; function++)
            if (function->capability)
                add_name(capabilities, function->capability);
        add_declarable(capabilities, each);
        for (const char *const *name = each->bounds; name && *name; name++)
            add_name(bounds, *name);
        add_designs(each->designs);
    }
    for (const pp_design *const *design = designs; *design; design++)
        add_name(capabilities, (*design)->name);
}

static void copy_with_zero_tail(void *to, size_t size, const void *from, size_t known) {
    memset(to, 0, size);
    memcpy(to, from, known < size ? known : size);
}

static const char *check_name(const pp_component *self, const char *what, const char *const *known,
                              const char *name) {
    if (known && known[position(known, name)])
        return NULL;
    if (pp_loader_design(name))
        return pp_loader_problem("the backend's %s declares '%s' as a %s, but it belongs in the "
                                 "`designs` of pp_backend",
                                 self->name, name, what);
    const char *nearest = known ? pp_suggest(name, known) : NULL;
    return pp_loader_problem("the backend's %s declares the unknown %s '%s'%s%s%s", self->name,
                             what, name, nearest ? "; did you mean '" : "", nearest ? nearest : "",
                             nearest ? "'?" : "");
}

/* A capability that stands for several functions needs them all. */
static const char *accept_functions(const pp_component *self) {
    const pp_component_function *function;
    for (function = self->functions; function->name; function++)
        if (function->capability)
            offered[position(capabilities, function->capability)] = true;
    for (function = self->functions; function->name; function++) {
        void (*address)(void);
        memcpy(&address, (char *)&tables[self->owner] + function->offset, sizeof address);
        if (address)
            continue;
        if (!function->capability)
            return pp_loader_problem("the backend's %s has no '%s', which is required", self->name,
                                     function->name);
        offered[position(capabilities, function->capability)] = false;
    }
    return NULL;
}

static const char *accept_component(const pp_component *self, const pp_backend_component *given) {
    if (given->size < sizeof *given)
        return pp_loader_problem("the backend's %s does not begin with its size", self->name);
    copy_with_zero_tail(&tables[self->owner], self->size, given, given->size);
    offered[position(capabilities, self->name)] = true;
    const char *problem = accept_functions(self), *declarable[MOST_NAMES + 1] = {NULL};
    add_declarable(declarable, self);
    for (const char *const *name = given->capabilities; !problem && name && *name; name++)
        if (!(problem = check_name(self, "capability", declarable, *name)))
            offered[position(capabilities, *name)] = true;
    for (const pp_backend_bound *bound = given->bounds; !problem && bound && bound->name; bound++)
        if (!(problem = check_name(self, "bound", self->bounds, bound->name)))
            declared[position(bounds, bound->name)] = bound;
    return problem;
}

static const char *accept_design(const char *name) {
    const pp_design *design = pp_loader_design(name);
    if (!design) {
        pp_suggestion suggestion = {.wrong = name};
        for (const pp_design *const *each = designs; *each; each++)
            pp_suggestion_offer(&suggestion, (*each)->name);
        return pp_loader_problem("the backend declares the unknown design '%s'; did you mean '%s'?",
                                 name, suggestion.nearest);
    }
    if (design->needs && !pp_loader_has(design->needs))
        return pp_loader_problem("the backend declares the design '%s', but does not offer %s",
                                 name, design->needs);
    offered[position(capabilities, name)] = true;
    return NULL;
}

static const char *accept_designs(const char *const *names) {
    for (const char *problem; names && *names; names++)
        if ((problem = accept_design(*names)))
            return problem;
    for (const pp_design *const *next = designs, *each; (each = *next); next++)
        if (each->withdraws)
            offered[position(capabilities, each->withdraws)] =
                pp_loader_has(each->needs) && !pp_loader_has(each->name);
    if (pp_loader_has(ends_on_no_memory.name))
        pp_ending_allow(1U << PP_FAULT_MALLOC | 1U << PP_FAULT_MMAP);
    if (pp_loader_has(ends_on_no_thread.name))
        pp_ending_allow(1U << PP_FAULT_THREAD_START);
    return NULL;
}

static void offer(const char *name, bool holds) {
    add_name(capabilities, name);
    offered[position(capabilities, name)] = holds;
}

/* What is lacking comes last: a capability that stands for several methods needs them all. */
static void add_own_names(const pp_own_api *own) {
    for (size_t i = 0; i < own->method_count; i++)
        offer(own->methods[i].capability, true);
    for (size_t i = 0; i < own->option_count; i++)
        offer(own->options[i].capability, true);
    for (const char *const *name = own->declared.capabilities; name && *name; name++)
        offer(*name, true);
    for (const pp_backend_bound *bound = own->declared.bounds; bound && bound->name; bound++) {
        add_name(bounds, bound->name);
        declared[position(bounds, bound->name)] = bound;
    }
    for (size_t i = 0; i < own->method_count; i++)
        if (!own->methods[i].declared->call)
            offer(own->methods[i].capability, false);
    for (const char *const *name = own->declared.lacks; name && *name; name++) {
        offer(*name, false);
        add_name(bounds, *name);
    }
}

const char *pp_offer_accept(const pp_backend *backend) {
    if (!backend || backend->size < offsetof(pp_backend, library_version))
        return pp_loader_problem("pp_backend_open gave no pp_backend that begins with its size");
    if (backend->version > PP_BACKEND_VERSION)
        return pp_loader_problem(
            "the backend is too new: it was built for version %u of backend.h, "
            "and this Poolproof knows up to version %d",
            backend->version, PP_BACKEND_VERSION);
    if (backend->version == 0 || !backend->name)
        return pp_loader_problem("the backend must set its version and its name");
    copy_with_zero_tail(&accepted, sizeof accepted, backend, backend->size);
    for (const pp_component *const *next = pp_components, *each; (each = *next); next++) {
        void *slot = (char *)&accepted + each->offset;
        const pp_backend_component *given;
        memcpy(&given, slot, sizeof given);
        if (!given)
            continue;
        const char *problem = accept_component(each, given);
        if (problem)
            return problem;
        const void *copy = &tables[each->owner];
        memcpy(slot, &copy, sizeof copy);
    }
    const char *problem = pp_own_api_accept(accepted.own);
    if (problem)
        return problem;
    add_own_names(pp_own_api_get());
    return accept_designs(accepted.designs);
}

const pp_design *pp_loader_design(const char *name) {
    const pp_design *const *design = designs;
    while (*design && strcmp((*design)->name, name) != 0)
        design++;
    return *design;
}

const char *pp_loader_withdrawer(const char *capability) {
    for (const pp_design *const *next = designs, *each; (each = *next); next++)
        if (each->withdraws && strcmp(each->withdraws, capability) == 0 &&
            pp_loader_has(each->name))
            return each->words;
    return NULL;
}

const pp_backend *pp_loader_backend(void) {
    return &accepted;
}

const char *const *pp_loader_capabilities(void) {
    return capabilities;
}

bool pp_loader_has(const char *name) {
    size_t i = position(capabilities, name);
    return capabilities[i] && offered[i];
}

const char *const *pp_loader_bounds(void) {
    return bounds;
}

bool pp_loader_bound(const char *name, uint64_t *value) {
    size_t i = position(bounds, name);
    if (!bounds[i] || !declared[i])
        return false;
    *value = declared[i]->value;
    return true;
}
