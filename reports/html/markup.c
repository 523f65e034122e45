#include "reports/html/markup.h"

#include "reports/memory.h"
#include "reports/printable.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static void put_text(FILE *stream, const char *text) {
    char *printable = pp_printable_text(text, strlen(text));
    for (const char *at = printable; *at; at++) {
        if (strchr("<>&\"'", *at))
            fprintf(stream, "&#%d;", *at);
        else
            putc(*at, stream);
    }
    free(printable);
}

void pp_html(FILE *stream, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    for (const char *at = format; *at; at++) {
        if (*at != '%') {
            putc(*at, stream);
            continue;
        }
        at += strcspn(at, "suf");
        if (*at == 's')
            put_text(stream, va_arg(arguments, const char *));
        else if (*at == 'u')
            fprintf(stream, "%zu", va_arg(arguments, size_t));
        else
            fprintf(stream, "%.1f", va_arg(arguments, double));
    }
    va_end(arguments);
}

void pp_html_json(FILE *stream, json_t *value) {
    char *text = pp_allocated(json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(4)));
    for (const char *at = text; *at; at++) {
        if (*at == '<')
            fputs("\\u003c", stream);
        else
            putc(*at, stream);
    }
    free(text);
    json_decref(value);
}
