#include "reports/printable.h"

#include "reports/memory.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Returns the length of the printable character that `bytes` begins with, or 0. */
static size_t printable_length(const unsigned char *bytes, size_t length) {
    if (bytes[0] < 0x80)
        return bytes[0] >= 0x20 && bytes[0] != 0x7f;
    size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || size > length)
        return 0;
    uint32_t code = bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    /* Below these lie overlong forms and the C1 controls. */
    static const uint32_t least[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    bool illegal = code == 0xfffe || code == 0xffff || code > 0x10ffff;
    return code < least[size] || surrogate || illegal ? 0 : size;
}

static bool looks_escaped(const unsigned char *bytes, size_t length) {
    return length >= 4 && bytes[0] == '\\' && bytes[1] == 'x' && isxdigit(bytes[2]) &&
           isxdigit(bytes[3]);
}

static char *make_printable(const unsigned char *bytes, size_t length, bool name) {
    char *text = pp_allocate(length + 1, sizeof "\\xNN" - 1);
    char *end = text;
    for (size_t at = 0; at < length;) {
        size_t size = printable_length(bytes + at, length - at);
        if (name && looks_escaped(bytes + at, length - at))
            size = 0;
        if (!name && (bytes[at] == '\n' || bytes[at] == '\t'))
            size = 1;
        if (size) {
            end = mempcpy(end, bytes + at, size);
            at += size;
        } else {
            static const char digits[] = "0123456789abcdef";
            end = mempcpy(end, (char[]){'\\', 'x', digits[bytes[at] >> 4], digits[bytes[at] & 15]},
                          4);
            at++;
        }
    }
    return pp_allocated(realloc(text, (size_t)(end - text) + 1));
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
