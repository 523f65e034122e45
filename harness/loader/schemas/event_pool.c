#include "loader/component.h"

#include <poolproof/backend.h>

const pp_component_schema pp_event_pool_schema = {
    .functions = (const pp_component_function[]){{0}},
    .capabilities = (const char *const[]){NULL},
    .bounds = (const char *const[]){NULL},
};
