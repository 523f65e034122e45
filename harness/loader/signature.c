#include "loader/signature.h"

#include "text/suggest.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct reader {
    const char *at;
    const pp_backend_class *classes;
} reader;

static const char *const kind_names[PP_TYPE_OBJECT] = {"boolean", "integer", "number",  "string",
                                                       "task",    "body",    "callback"};

__attribute__((format(printf, 1, 2))) static const char *problem(const char *format, ...) {
    static char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return text;
}

static char peek(reader *text) {
    while (isspace((unsigned char)*text->at))
        text->at++;
    return *text->at;
}

static bool take(reader *text, char mark) {
    bool found = peek(text) == mark;
    text->at += found;
    return found;
}

static const char *expected(const reader *text, const char *what) {
    return *text->at ? problem("expected %s at '%s'", what, text->at)
                     : problem("expected %s at the end", what);
}

static bool is_named(const char *name, const char *word, pp_suggestion *suggestion) {
    if (suggestion)
        pp_suggestion_offer(suggestion, name);
    return strcmp(name, word) == 0;
}

/* `suggestion` may be null. */
static void look_up(const char *word, const pp_backend_class *classes, pp_type *type,
                    pp_suggestion *suggestion) {
    for (pp_type_kind kind = 0; kind < PP_TYPE_OBJECT; kind++)
        if (is_named(kind_names[kind], word, suggestion))
            *type = (pp_type){.kind = kind, .name = kind_names[kind]};
    for (const pp_component *const *each = pp_components; *each; each++)
        for (const pp_component_object *object = (*each)->objects; object && object->name; object++)
            if (is_named(object->name, word, suggestion))
                *type = (pp_type){.kind = PP_TYPE_OBJECT, .name = object->name, .object = object};
    for (; classes && classes->name; classes++)
        if (is_named(classes->name, word, suggestion))
            *type = (pp_type){.kind = PP_TYPE_OBJECT, .name = classes->name, .of_class = classes};
}

static const char *read_plain(reader *text, pp_type *type) {
    char word[64];
    size_t length = 0;
    for (peek(text);
         length + 1 < sizeof word && (isalnum((unsigned char)*text->at) || *text->at == '_');)
        word[length++] = *text->at++;
    word[length] = '\0';
    if (!length)
        return expected(text, "a type");
    look_up(word, text->classes, type, NULL);
    if (!type->name) {
        pp_suggestion suggestion = {.wrong = word};
        look_up(word, text->classes, type, &suggestion);
        return problem("unknown type '%s'; did you mean '%s'?", word, suggestion.nearest);
    }
    type->optional = take(text, '?');
    return NULL;
}

static const char *read_scalar(reader *text, pp_type *type) {
    const char *wrong = read_plain(text, type);
    if (!wrong && type->kind > PP_TYPE_STRING)
        return problem("a callback takes and gives only booleans, integers, numbers and strings, "
                       "not a %s",
                       type->name);
    return wrong;
}

static const char *read_list(reader *text, pp_signature *list, size_t most,
                             const char *(*read_one)(reader *text, pp_type *type)) {
    const char *wrong;
    do {
        if (list->count == PP_SIGNATURE_LONGEST)
            return problem("more than the limit of %d types", PP_SIGNATURE_LONGEST);
        pp_type *types = realloc(list->types, (list->count + 1) * sizeof *types);
        if (!types)
            return "no memory";
        list->types = types;
        types[list->count] = (pp_type){0};
        wrong = read_one(text, &types[list->count++]);
    } while (!wrong && list->count < most && take(text, ','));
    return wrong;
}

static const char *read_type(reader *text, pp_type *type) {
    const char *wrong = read_plain(text, type);
    if (wrong || type->kind != PP_TYPE_CALLBACK)
        return wrong;
    if (take(text, '(') && !take(text, ')')) {
        if ((wrong = read_list(text, &type->takes, SIZE_MAX, read_scalar)))
            return wrong;
        if (!take(text, ')'))
            return expected(text, "')'");
    }
    return take(text, ':') ? read_list(text, &type->gives, 1, read_scalar) : NULL;
}

const char *pp_signature_read(pp_signature *signature, const char *given,
                              const pp_backend_class *classes) {
    reader text = {given ? given : "", classes};
    const char *wrong = peek(&text) ? read_list(&text, signature, SIZE_MAX, read_type) : NULL;
    return wrong || !peek(&text) ? wrong : expected(&text, "','");
}
