#include "reports/printable.h"

#include "reports/memory.h"

#include <ctype.h>
#include <glib.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* Returns the length of the printable character that `bytes` begins with, or 0. */
static size_t printable_length(const unsigned char *bytes, size_t length) {
    gunichar code = g_utf8_get_char_validated((const char *)bytes, (gssize)length);
    /* XML forbids the last two. */
    bool printable =
        g_unichar_validate(code) && !g_unichar_iscntrl(code) && code != 0xfffe && code != 0xffff;
    return printable ? (size_t)g_unichar_to_utf8(code, NULL) : 0;
}

static bool looks_escaped(const unsigned char *bytes, size_t length) {
    return length >= 4 && bytes[0] == '\\' && bytes[1] == 'x' && isxdigit(bytes[2]) &&
           isxdigit(bytes[3]);
}

static char *make_printable(const unsigned char *bytes, size_t length, bool name) {
    GString *text = g_string_sized_new(length);
    for (size_t at = 0; at < length;) {
        size_t size = printable_length(bytes + at, length - at);
        if (name && looks_escaped(bytes + at, length - at))
            size = 0;
        if (!name && (bytes[at] == '\n' || bytes[at] == '\t'))
            size = 1;
        if (size)
            g_string_append_len(text, (const char *)bytes + at, (gssize)size);
        else
            g_string_append_printf(text, "\\x%02x", bytes[at]);
        at += size ? size : 1;
    }
    return g_string_free(text, FALSE);
}

char *pp_printable_text(const char *bytes, size_t length) {
    return make_printable((const unsigned char *)bytes, length, false);
}

char *pp_printable_name(const char *bytes, size_t length) {
    return make_printable((const unsigned char *)bytes, length, true);
}

json_t *pp_printable_json(const char *text) {
    char *printable = pp_printable_text(text, strlen(text));
    json_t *string = pp_allocated(json_string_nocheck(printable));
    free(printable);
    return string;
}

size_t pp_printable_prefix(const char *text, size_t length, size_t room) {
    if (length <= room)
        return length;
    while (room > 0 && (text[room] & 0xc0) == 0x80)
        room--;
    return room;
}

bool pp_complain(const char *format, ...) {
    char *message;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&message, format, arguments);
    va_end(arguments);
    char *printable = pp_printable_text(pp_allocated(length < 0 ? NULL : message), (size_t)length);
    fflush(stdout);
    fprintf(stderr, "poolproof: %s\n", printable);
    free(printable);
    free(message);
    return false;
}
