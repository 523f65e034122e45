#ifndef POOLPROOF_TEXT_NAME_HASH_H
#define POOLPROOF_TEXT_NAME_HASH_H

#include <stddef.h>
#include <stdint.h>

/* Identifies a case within its file. Replay tokens hold it, so it never changes. */
uint64_t pp_name_hash(const char *name, size_t length) __attribute__((nonnull));

#endif
