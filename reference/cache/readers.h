/* Gives each thread that uses a cache a reader, which holds its pins, and reports its exit.
 *
 * Readers belong to the cache, not to threads, so destroying a cache leaves nothing behind in a
 * thread that lives on. An exited thread's reader is taken over by the next new thread, with any
 * pins that are still held. A thread finds its reader again through a thread-local note, which
 * names the cache by a number that is never reused: a note about a dead cache matches nothing.
 *
 * Why the list can be walked with no lock. A reader is complete before a sequentially consistent
 * store puts it at the head, links never change, and none is freed before the cache. A reader
 * passes from one thread to the next under the lock in readers.c. */
#ifndef POOLPROOF_CACHE_READERS_H
#define POOLPROOF_CACHE_READERS_H

#include "cache/pins.h"

#include <pthread.h>

typedef struct pp_cache_reader {
    pp_pin_set pins;
    uint64_t serial; /* from 1, and new for each thread; 0 while no thread has it */
    pthread_t thread;
    struct pp_cache_reader *next;
} pp_cache_reader;

/* The readers of one cache. */
typedef struct pp_cache_readers {
    uint64_t id;
    pp_cache_reader *_Atomic first; /* the list only grows */
    /* Runs on an exiting thread, with no lock held. */
    void (*on_exit)(void *context, uint64_t serial);
    void *context;

    /* Guarded by the lock in readers.c. */
    LIST_ENTRY(pp_cache_readers) link;
    uint64_t last_serial;
    size_t exiting; /* threads inside `on_exit` */
} pp_cache_readers;

/* `on_exit` may be null. */
pp_status pp_cache_readers_open(pp_cache_readers *readers,
                                void (*on_exit)(void *context, uint64_t serial), void *context);

/* Stops reporting exits, waits for reports in progress, and frees the readers. */
void pp_cache_readers_close(pp_cache_readers *readers);

bool pp_cache_readers_hold_pins(pp_cache_readers *readers);

/* Applies pp_pin_set_watch to every reader. */
size_t pp_cache_readers_watch(pp_cache_readers *readers, pp_fence fence, pp_cache_entry *entry);

/* Returns the calling thread's reader, or null for lack of memory. */
pp_cache_reader *pp_cache_readers_current(pp_cache_readers *readers);

/* The pin and the owner of a thread's last request, so that its next one need not look for them.
 * They count only for the cache whose readers have this `id`. */
typedef struct pp_reader_shortcut {
    uint64_t id;
    pp_cache_pin *pin;
    uint64_t owner;
} pp_reader_shortcut;

/* Not initial-exec, though that is quicker: a plug-in that links this library would then need
 * static room for all of its own thread-local variables, and could fail to load. */
extern _Thread_local pp_reader_shortcut pp_reader_last __attribute__((visibility("hidden")));

#endif
