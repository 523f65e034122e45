/* A process that has been brought to a stand for good, so that all its memory can be read. Nothing
 * here takes a lock or uses the heap, since a thread may have stopped anywhere. */
#ifndef POOLPROOF_PROBE_PROGRAM_STILL_H
#define POOLPROOF_PROBE_PROGRAM_STILL_H

#include "probe/module.h"

#include <stddef.h>
#include <ucontext.h>

typedef struct pp_still_thread {
    long id;
    _Atomic bool stopped;
    uintptr_t stack_pointer;
    mcontext_t registers;
} pp_still_thread;

typedef struct pp_region {
    pp_range range;
    bool of_c_library; /* or of the dynamic loader */
    bool is_main_stack;
} pp_region;

typedef struct pp_still {
    pp_still_thread *threads; /* all but the caller */
    size_t thread_count;
    pp_region *regions; /* that may hold the program's pointers, in order */
    size_t region_count;
    long page_map;
} pp_still;

/* Returns zeroed memory that is in no region, for good; or null. */
void *pp_still_allocate(size_t count, size_t size);

/* Stops the other threads and finds the regions. Returns false if that cannot be done. Once
 * `thread_count` is above 0, the process is fit only to end at once. */
bool pp_still_take(pp_still *still);

/* Null if the address is in none. */
const pp_region *pp_still_region(const pp_still *still, uintptr_t address);

typedef void pp_still_reader(void *context, const pp_region *region, pp_range part);

/* Calls `read` for each part of `range` that lies in a region and has ever been touched. */
void pp_still_read(const pp_still *still, pp_range range, pp_still_reader *read, void *context);

#endif
