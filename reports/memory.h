/* Allocation for the supervisor, which can do nothing useful without memory: each of these ends the
 * program as incomplete rather than fail. The journal is already on disk by then. The caller frees
 * what they return. */
#ifndef POOLPROOF_REPORTS_MEMORY_H
#define POOLPROOF_REPORTS_MEMORY_H

#include <stddef.h>
#include <stdio.h>

/* Returns `pointer`, the result of an allocation, unless it is null. */
void *pp_allocated(void *pointer) __attribute__((returns_nonnull));

/* Returns `count` zeroed items. */
void *pp_allocate(size_t count, size_t size) __attribute__((returns_nonnull));

/* Returns `array`, which holds `count` items and was only ever grown by this function, with room
 * for one more. */
void *pp_grow(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

char *pp_copy(const char *text) __attribute__((returns_nonnull));
char *pp_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Opens a stream that leaves what was written in `*text` once it is closed. */
FILE *pp_text_stream(char **text, size_t *length) __attribute__((returns_nonnull));

#endif
