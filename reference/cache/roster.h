/* Gives each thread that uses any cache an id, and tells caches of its exit.
 *
 * An id is never 0 and never reused. Its remainder by PP_LANES is the thread's lane: the lowest
 * that no living thread had. Only when all are taken do threads share a lane, which costs only
 * time. */
#ifndef POOLPROOF_CACHE_ROSTER_H
#define POOLPROOF_CACHE_ROSTER_H

#include <poolproof/status.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/queue.h>

enum {
    PP_LANES = 256
};

/* A cache's tie to the roster. */
typedef struct pp_roster {
    pthread_key_t key; /* holds the calling thread's id */
    /* Runs on each thread that exits with an id, with no lock held. May be null. */
    void (*on_exit)(void *context, uintptr_t id);
    void *context;

    /* Guarded by the lock in roster.c. */
    LIST_ENTRY(pp_roster) link;
    size_t exiting; /* threads inside `on_exit` */
} pp_roster;

/* Set `on_exit` and `context` first, and zero the rest. Reports may begin before this returns. */
pp_status pp_roster_open(pp_roster *roster);

/* Stops reporting exits, and waits for the reports in progress. */
void pp_roster_close(pp_roster *roster);

/* Gives an id to the calling thread, which has none. Returns 0 for lack of memory. */
uintptr_t pp_roster_enrol(void);

/* Returns the calling thread's id, or 0 for lack of memory. */
static inline uintptr_t pp_roster_id(const pp_roster *roster) {
    uintptr_t id = (uintptr_t)pthread_getspecific(roster->key);
    return id ? id : pp_roster_enrol();
}

#endif
