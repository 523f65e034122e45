/* t:convolution: a shape with its weights, bias and input, from which cache requests are made. */
#ifndef POOLPROOF_COMPONENTS_CACHE_CACHE_CONVOLUTION_H
#define POOLPROOF_COMPONENTS_CACHE_CACHE_CONVOLUTION_H

#include "components/cache/cache_model.h"

#include <lua.h>

/* Returns the convolution at `index`, or raises an error. */
const pp_model *pp_convolution_check(lua_State *L, int index);

/* Pushes the list of outputs: from cached values, or directly if they are null. */
void pp_convolution_push_output(lua_State *L, const pp_model *model, const float *packed,
                                const uintptr_t *table);

#endif
