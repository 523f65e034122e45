/* Loads a backend's plug-in, and answers for what it offers. A process has one backend. */
#ifndef POOLPROOF_LOADER_LOADER_H
#define POOLPROOF_LOADER_LOADER_H

#include "contract/component.h"

/* Maps the plug-in at `path`, and its instrumented twin if its own lies beside it, without calling
 * into either. `options` holds "KEY=VALUE" strings, ends with null, and must outlive the backend.
 * Returns null, or what is wrong. */
const char *pp_loader_load(const char *path, const char *const *options);

/* Calls the entry point and checks what it returns. Returns null, or what is wrong. */
const char *pp_loader_open(bool instrumented);

/* The open backend. Its tables have today's full size, with zeros for what the plug-in left out. */
const pp_backend *pp_loader_backend(void);

/* Every capability that the harness or the open backend knows, ending with null: "cache",
 * "thread_pool.nested", ... */
const char *const *pp_loader_capabilities(void);

/* Whether the open backend has the capability `name`. */
bool pp_loader_has(const char *name);

/* Returns the design that a capability stands for, or null. */
const pp_design *pp_loader_design(const char *name);

/* Returns the words of the declared design that takes `capability` away, or null. */
const char *pp_loader_withdrawer(const char *capability);

/* Every bound that they know, ending with null. */
const char *const *pp_loader_bounds(void);

/* Sets `*value` and returns true if the open backend declares the bound `name`. */
bool pp_loader_bound(const char *name, uint64_t *value);

/* Returns and clears what the adapter last explained on this thread; empty if nothing. */
const char *pp_loader_take_explanation(void);

#endif
