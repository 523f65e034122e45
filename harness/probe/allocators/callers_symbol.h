/* Finds a library's function from the probe, which does not link that library. */
#ifndef POOLPROOF_PROBE_ALLOCATORS_CALLERS_SYMBOL_H
#define POOLPROOF_PROBE_ALLOCATORS_CALLERS_SYMBOL_H

/* The definition of `name`, other than the probe's, that the innermost of the calling modules has
 * in itself or in what it links; else any that is global; else null. Enters the dynamic loader. */
void *pp_callers_symbol(const char *name);

#endif
