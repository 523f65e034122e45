#include "reports/memory.h"

#include "reports/status.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void *pp_allocated(void *pointer) {
    if (!pointer) {
        fputs("poolproof: out of memory\n", stderr);
        exit(PP_EXIT_INCOMPLETE);
    }
    return pointer;
}

void *pp_allocate(size_t count, size_t size) {
    return pp_allocated(calloc(count ? count : 1, size));
}

void *pp_grow(void *array, size_t count, size_t size) {
    /* The capacity is always a power of two, so it need not be stored. */
    if (array && (count & (count - 1)) != 0)
        return array;
    return pp_allocated(reallocarray(array, count ? 2 * count : 1, size));
}

char *pp_copy(const char *text) {
    return pp_allocated(strdup(text));
}

char *pp_format(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return pp_allocated(length < 0 ? NULL : text);
}

FILE *pp_text_stream(char **text, size_t *length) {
    return pp_allocated(open_memstream(text, length));
}
