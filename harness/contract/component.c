#include "contract/component.h"

#define PP_COMPONENT(name, NAME) extern const pp_component pp_##name##_component;
#include "components.inc"
#undef PP_COMPONENT

#define PP_COMPONENT(name, NAME) &pp_##name##_component,
const pp_component *const pp_components[] = {
#include "components.inc"
    NULL};
