#include "drivers/descriptor.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void pp_driver_say(pp_driver_description *description, const char *format, ...) {
    size_t length = strlen(description->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(description->text + length, sizeof description->text - length, format, arguments);
    va_end(arguments);
}
