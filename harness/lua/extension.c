#include "lua/extension.h"

static pp_extension *first;

void pp_extension_register(pp_extension *extension) {
    extension->next = first;
    first = extension;
}

const pp_extension *pp_extensions(void) {
    return first;
}
