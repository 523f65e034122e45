/* What the probe knows of the backend's heap blocks. A freed one is poisoned and held back for a
 * while, so that a late use of it shows. Sanitizer builds leave all of this to the sanitizer. */
#ifndef POOLPROOF_PROBE_HEAP_H
#define POOLPROOF_PROBE_HEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* These fill new and freed blocks. As pointers they are outside every address space. */
#define PP_HEAP_JUNK UINT64_C(0xcdcdcdcdcdcdcdcd)
#define PP_HEAP_POISON UINT64_C(0xdfdfdfdfdfdfdfdf)

/* Each byte of the guard that follows a block. */
#define PP_HEAP_GUARD 0xab

/* Ends the process with a violation if `address` lies in a block that is held back. The address
 * must be readable, and no other thread may be freeing, as under the scheduler. */
void pp_heap_search_freed(const void *address, bool writes);

/* The same if it lies in the guard of a live block. */
void pp_heap_search_guard(const void *address, bool writes);

/* Both, at the cost of two loads unless the memory looks freed or like a guard. */
static inline void pp_heap_check_access(const void *address, bool writes) {
    typedef uint64_t __attribute__((may_alias)) any_word;
    if (*(const volatile any_word *)((uintptr_t)address & ~(uintptr_t)7) == PP_HEAP_POISON)
        pp_heap_search_freed(address, writes);
    else if (*(const volatile unsigned char *)address == PP_HEAP_GUARD)
        pp_heap_search_guard(address, writes);
}

/* Ends the process with a violation if a block that is held back has been written to. Thread-safe.
 */
void pp_heap_verify(void);

/* As realloc, for the simulator's own records. After pp_heap_mark_private_blocks they can be told
 * from a program's, and leave nothing behind when freed. */
#ifdef PP_SANITIZED
#define pp_heap_resize_private realloc
#else
void *pp_heap_resize_private(void *memory, size_t size);
#endif
void pp_heap_mark_private_blocks(void);

/* From now on `read` is shown each tracked block as it is freed, on the thread that frees it. */
void pp_heap_show_freed_blocks(void (*read)(const void *memory, size_t size));
uint64_t pp_heap_private_blocks(void);

#endif
