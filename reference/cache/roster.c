/* A thread's exit can race with the destruction of a cache, so the lock that orders them cannot
 * live in the cache. One thread key serves all caches, and exists only while one does: so the
 * library can be unloaded, and leaves nothing in threads that live on. No other lock is taken with
 * this one. */
#include "cache/roster.h"

#include <stdbool.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t exit_reported = PTHREAD_COND_INITIALIZER;
static LIST_HEAD(, pp_roster) listeners = LIST_HEAD_INITIALIZER(listeners);
static size_t open_count;
static pthread_key_t key;
static uintptr_t last_serial;
static uintptr_t holders[PP_LANES]; /* ids; 0 in a free lane */

uintptr_t pp_roster_enrol(void) {
    pthread_mutex_lock(&lock);
    uintptr_t serial = ++last_serial, lane = 0;
    while (lane < PP_LANES && holders[lane])
        lane++;
    uintptr_t id = serial * PP_LANES + (lane < PP_LANES ? lane : serial % PP_LANES);
    if (pthread_setspecific(key, (void *)id) != 0)
        id = 0;
    if (lane < PP_LANES)
        holders[lane] = id;
    pthread_mutex_unlock(&lock);
    return id;
}

/* Drops the lock for each report, since releasing a value runs the user's code. */
static void leave(void *value) {
    uintptr_t id = (uintptr_t)value;
    pthread_mutex_lock(&lock);
    if (holders[id % PP_LANES] == id)
        holders[id % PP_LANES] = 0;
    pp_roster *roster;
    LIST_FOREACH(roster, &listeners, link) {
        roster->exiting++;
        pthread_mutex_unlock(&lock);
        roster->on_exit(roster->context, id);
        pthread_mutex_lock(&lock);
        roster->exiting--;
        pthread_cond_broadcast(&exit_reported);
    }
    pthread_mutex_unlock(&lock);
}

pp_status pp_roster_open(pp_roster *roster) {
    pthread_mutex_lock(&lock);
    bool has_key = open_count > 0 || pthread_key_create(&key, leave) == 0;
    if (has_key) {
        open_count++;
        roster->key = key;
        if (roster->on_exit)
            LIST_INSERT_HEAD(&listeners, roster, link);
    }
    pthread_mutex_unlock(&lock);
    return has_key ? PP_OK : PP_EXHAUSTED;
}

void pp_roster_close(pp_roster *roster) {
    pthread_mutex_lock(&lock);
    /* Stay listed meanwhile: an exiting thread goes on through the list from here. */
    while (roster->exiting > 0)
        pthread_cond_wait(&exit_reported, &lock);
    if (roster->on_exit)
        LIST_REMOVE(roster, link);
    if (--open_count == 0) {
        pthread_key_delete(key); /* and with it every thread's id */
        memset(holders, 0, sizeof holders);
    }
    pthread_mutex_unlock(&lock);
}
