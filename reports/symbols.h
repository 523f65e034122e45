/* Turns a place in a program or library into functions, files and lines. It reads only this
 * machine's files, and remembers them and its answers. For one thread at a time. */
#ifndef POOLPROOF_REPORTS_SYMBOLS_H
#define POOLPROOF_REPORTS_SYMBOLS_H

#include <jansson.h>
#include <stdint.h>

/* Returns the frames at `offset`, an address less the load bias, in the file `module`: inlined
 * calls first, and at least one. Each has "module" and "offset", and "function", "file" and "line"
 * where they are known. A function with no name has its "start", and one whose source lies beside
 * that of a plug-in's pp_backend_open is marked "adapter". The array lasts until
 * pp_symbols_release. */
const json_t *pp_symbols_find(const char *module, uint64_t offset);

void pp_symbols_release(void);

#endif
