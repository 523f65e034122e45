#include "loader/own_api.h"

#include "loader/loader.h"
#include "loader/offer.h"
#include "probe/finding.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define NAME_RULE "use up to 31 lower-case letters, digits and _, with a letter first"

enum {
    LONGEST_WORD = (PP_OWN_NAME_BYTES - 2) / 2
};

static pp_own_api api;
static _Thread_local const pp_backend_value *given_options;

static bool is_word(const char *text) {
    size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_");
    return *text >= 'a' && !text[length] && length <= LONGEST_WORD;
}

static bool is_under(const char *name, const char *prefix) {
    size_t length = strlen(prefix);
    return strncmp(name, prefix, length) == 0 && name[length] == '.';
}

static const char *check_prefix(const char *prefix) {
    if (!prefix || !is_word(prefix))
        return pp_loader_problem("'%s' cannot be the prefix of the backend's own API: " NAME_RULE,
                                 prefix ? prefix : "");
    for (const char *const *name = pp_loader_capabilities(); *name; name++)
        if (is_under(*name, prefix) || strcmp(prefix, "api") == 0)
            return pp_loader_problem("the prefix '%s' is Poolproof's: choose another for the "
                                     "backend's own API",
                                     prefix);
    return NULL;
}

static const char *refuse(const char *what, const char *name, const char *reason) {
    return pp_loader_problem("the backend's own %s '%s': %s", what, name, reason);
}

static const char *check_classes(const pp_backend_class *classes) {
    for (const pp_backend_class *each = classes; each && each->name; each++, api.class_count++) {
        pp_signature known = {0};
        bool taken = !pp_signature_read(&known, each->name, NULL) || strcmp(each->name, "t") == 0;
        free(known.types);
        for (const pp_backend_class *other = classes; other != each; other++)
            taken |= strcmp(other->name, each->name) == 0;
        if (!is_word(each->name) || taken)
            return refuse("class", each->name,
                          is_word(each->name) ? "there is a type of that name already" : NAME_RULE);
    }
    return NULL;
}

/* Returns null, or what is wrong. */
static const char *read_receiver(const char *on, pp_type *type) {
    pp_signature list = {0};
    const char *wrong = pp_signature_read(&list, on, api.declared.classes);
    *type = !wrong && list.count ? list.types[0] : (pp_type){0};
    free(list.types);
    if (!wrong && (!on || type->kind != PP_TYPE_OBJECT || strcmp(type->name, on) != 0))
        return "`on` must name one type of object";
    return wrong;
}

static const char *check_types(const pp_own_method *method, const pp_type *receiver) {
    for (size_t i = 0; i < method->gives.count; i++)
        if (method->gives.types[i].kind > PP_TYPE_STRING && !method->gives.types[i].of_class)
            return "it can give only booleans, integers, numbers, strings and classes";
    if (!method->declared->closes)
        return NULL;
    if (!receiver->of_class && !(receiver->object && receiver->object->closable))
        return "only a method on a thread pool or a class can close its object";
    for (size_t i = 0; i < method->takes.count; i++)
        if (method->takes.types[i].kind == PP_TYPE_OBJECT)
            return "a method that closes its object cannot take another";
    return NULL;
}

static const char *read_method(pp_own_method *method) {
    const pp_backend_method *declared = method->declared;
    const char *wrong, *prefix = api.declared.prefix;
    pp_type receiver = {0};
    if (!is_word(declared->name))
        return NAME_RULE;
    if (!(declared->on && strcmp(declared->on, "t") == 0) &&
        (wrong = read_receiver(declared->on, &receiver)))
        return wrong;
    if (receiver.of_class && strcmp(declared->name, "close") == 0)
        return "a class has that method already: give the class a `close` function";
    for (const pp_own_method *other = api.methods; other != method; other++)
        if (strcmp(other->declared->name, declared->name) == 0 &&
            strcmp(other->declared->on, declared->on) == 0)
            return "it is declared twice";
    snprintf(method->capability, sizeof method->capability, "%s.%s", prefix, declared->name);
    snprintf(method->name, sizeof method->name, "%s%s%s", receiver.of_class ? "" : prefix,
             receiver.of_class ? "" : "_", declared->name);
    if ((wrong = pp_signature_read(&method->takes, declared->takes, api.declared.classes)) ||
        (wrong = pp_signature_read(&method->gives, declared->gives, api.declared.classes)))
        return wrong;
    return check_types(method, &receiver);
}

static const char *read_option(pp_own_option *option) {
    const pp_backend_option *declared = option->declared;
    const char *wrong, *prefix = api.declared.prefix;
    pp_type made;
    if (!is_word(declared->name))
        return NAME_RULE;
    if ((wrong = read_receiver(declared->on, &made)))
        return wrong;
    if (!made.object || !made.object->has_options)
        return "that type of object takes no options";
    for (const pp_own_option *other = api.options; other != option; other++)
        if (strcmp(other->declared->name, declared->name) == 0 &&
            strcmp(other->declared->on, declared->on) == 0)
            return "it is declared twice";
    snprintf(option->capability, sizeof option->capability, "%s.%s", prefix, declared->name);
    snprintf(option->name, sizeof option->name, "%s_%s", prefix, declared->name);
    if ((wrong = pp_signature_read(&option->type, declared->type, api.declared.classes)))
        return wrong;
    bool fits = option->type.count == 1 && option->type.types[0].kind != PP_TYPE_BODY;
    return fits ? NULL : "it must have one type, which cannot be 'body'";
}

static const char *check_full_name(const char *what, const char *name, size_t *count) {
    ++*count;
    if (pp_own_api_claims(name) && strlen(name) < PP_OWN_NAME_BYTES &&
        name[strlen(api.declared.prefix) + 1])
        return NULL;
    return pp_loader_problem(
        "the backend's own %s '%s' must be '%s.' and a name, in up to %d bytes", what, name,
        api.declared.prefix, PP_OWN_NAME_BYTES - 1);
}

static const char *check_full_names(const pp_backend_own *own) {
    const char *wrong = NULL;
    size_t count = api.method_count + api.option_count;
    for (const char *const *name = own->capabilities; !wrong && name && *name; name++)
        if (!(wrong = check_full_name("capability", *name, &count)))
            api.shares_workers |= strcmp(*name + strlen(own->prefix), ".shared_workers") == 0;
    for (const char *const *name = own->lacks; !wrong && name && *name; name++)
        wrong = check_full_name("lack", *name, &count);
    for (const pp_backend_bound *bound = own->bounds; !wrong && bound && bound->name; bound++)
        wrong = check_full_name("bound", bound->name, &count);
    if (!wrong && count > PP_OWN_MOST_NAMES)
        return pp_loader_problem("the backend's own API has more than the limit of %d names",
                                 PP_OWN_MOST_NAMES);
    return wrong;
}

const char *pp_own_api_accept(const pp_backend_own *given) {
    if (!given)
        return NULL;
    if (given->size < offsetof(pp_backend_own, methods))
        return pp_loader_problem("the backend's own API does not begin with its size");
    const pp_backend_own *own = memcpy(&api.declared, given, MIN(given->size, sizeof *given));
    while (own->methods && own->methods[api.method_count].name)
        api.method_count++;
    while (own->options && own->options[api.option_count].name)
        api.option_count++;
    const char *wrong;
    if ((wrong = check_prefix(own->prefix)) || (wrong = check_full_names(own)) ||
        (wrong = check_classes(own->classes)))
        return wrong;
    api.methods = calloc(api.method_count + 1, sizeof *api.methods);
    api.options = calloc(api.option_count + 1, sizeof *api.options);
    if (!api.methods || !api.options)
        return "no memory for the backend's own API";
    for (size_t i = 0; own->methods && i < api.method_count; i++) {
        api.methods[i].declared = &own->methods[i];
        if ((wrong = read_method(&api.methods[i])))
            return refuse("method", own->methods[i].name, wrong);
    }
    for (size_t i = 0; own->options && i < api.option_count; i++) {
        api.options[i].declared = &own->options[i];
        if ((wrong = read_option(&api.options[i])))
            return refuse("option", own->options[i].name, wrong);
    }
    return NULL;
}

const pp_own_api *pp_own_api_get(void) {
    return &api;
}

bool pp_own_api_claims(const char *name) {
    return api.declared.prefix && is_under(name, api.declared.prefix);
}

const pp_backend_value *pp_own_api_swap_options(const pp_backend_value *values) {
    const pp_backend_value *outer = given_options;
    given_options = values;
    return outer;
}

const pp_backend_value *pp_own_api_option(const char *name) {
    bool known = false;
    for (size_t i = 0; name && i < api.option_count; i++) {
        if (strcmp(api.options[i].declared->name, name) != 0)
            continue;
        if (given_options && !given_options[i].absent)
            return &given_options[i];
        known = true;
    }
    if (known)
        return NULL;
    pp_finding_begin(PP_FINDING_ERROR, NULL, NULL,
                     "the adapter asked for its own option '%s', which it does not declare",
                     name ? name : "");
    pp_finding_end();
}
