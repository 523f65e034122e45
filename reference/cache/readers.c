/* A thread's exit can race with the destruction of a cache that it used, so the lock that orders
 * them cannot live in the cache. One thread key serves all caches, and exists only while one does,
 * so that the library can be unloaded. No cache's own lock is ever taken with this one. */
#include "cache/readers.h"

#include <stdlib.h>

enum {
    NOTES = 16,
};

typedef struct reader_note {
    uint64_t id;
    pp_cache_reader *reader;
} reader_note;

static _Thread_local reader_note notes[NOTES];
_Thread_local pp_reader_shortcut pp_reader_last;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t exit_reported = PTHREAD_COND_INITIALIZER;
static LIST_HEAD(, pp_cache_readers) open_caches = LIST_HEAD_INITIALIZER(open_caches);
static pthread_key_t exit_key;
static uint64_t last_id;

static pp_cache_reader *find_own(pp_cache_readers *readers) {
    pp_cache_reader *reader = atomic_load(&readers->first);
    while (reader && !(reader->serial != 0 && pthread_equal(reader->thread, pthread_self())))
        reader = reader->next;
    return reader;
}

static pp_cache_reader *find_or_add_vacant(pp_cache_readers *readers) {
    pp_cache_reader *first = atomic_load(&readers->first);
    for (pp_cache_reader *reader = first; reader; reader = reader->next)
        if (reader->serial == 0)
            return reader;
    pp_cache_reader *reader = calloc(1, sizeof *reader);
    if (reader) {
        reader->next = first;
        atomic_store(&readers->first, reader);
    }
    return reader;
}

static pp_cache_reader *take_vacant(pp_cache_readers *readers) {
    /* Any value but null makes the key's destructor run. */
    if (pthread_setspecific(exit_key, &exit_key) != 0)
        return NULL;
    pp_cache_reader *reader = find_or_add_vacant(readers);
    if (reader) {
        reader->serial = ++readers->last_serial;
        reader->thread = pthread_self();
    }
    return reader;
}

/* Drops the lock while it reports, since releasing a value runs the user's code. */
static void leave(pp_cache_readers *readers, pp_cache_reader *reader) {
    uint64_t serial = reader->serial;
    reader->serial = 0;
    notes[readers->id % NOTES].id = 0;
    pp_reader_last.id = 0;
    if (!readers->on_exit)
        return;
    readers->exiting++;
    pthread_mutex_unlock(&lock);
    readers->on_exit(readers->context, serial);
    pthread_mutex_lock(&lock);
    readers->exiting--;
    pthread_cond_broadcast(&exit_reported);
}

static void leave_all(void *unused) {
    (void)unused;
    pthread_mutex_lock(&lock);
    pp_cache_readers *readers;
    LIST_FOREACH(readers, &open_caches, link) {
        pp_cache_reader *reader = find_own(readers);
        if (reader)
            leave(readers, reader);
    }
    pthread_mutex_unlock(&lock);
}

pp_status pp_cache_readers_open(pp_cache_readers *readers,
                                void (*on_exit)(void *context, uint64_t serial), void *context) {
    *readers = (pp_cache_readers){.on_exit = on_exit, .context = context};
    pthread_mutex_lock(&lock);
    bool has_key = !LIST_EMPTY(&open_caches) || pthread_key_create(&exit_key, leave_all) == 0;
    if (has_key) {
        readers->id = ++last_id;
        LIST_INSERT_HEAD(&open_caches, readers, link);
    }
    pthread_mutex_unlock(&lock);
    return has_key ? PP_OK : PP_EXHAUSTED;
}

void pp_cache_readers_close(pp_cache_readers *readers) {
    pthread_mutex_lock(&lock);
    /* Stay listed meanwhile: an exiting thread goes on through the list from here. */
    while (readers->exiting > 0)
        pthread_cond_wait(&exit_reported, &lock);
    LIST_REMOVE(readers, link);
    if (LIST_EMPTY(&open_caches))
        pthread_key_delete(exit_key);
    pthread_mutex_unlock(&lock);

    pp_cache_reader *reader = atomic_exchange(&readers->first, NULL);
    while (reader) {
        pp_cache_reader *next = reader->next;
        pp_pin_set_free(&reader->pins);
        free(reader);
        reader = next;
    }
}

pp_cache_reader *pp_cache_readers_current(pp_cache_readers *readers) {
    reader_note *note = &notes[readers->id % NOTES];
    if (note->id == readers->id)
        return note->reader;
    pthread_mutex_lock(&lock);
    pp_cache_reader *reader = find_own(readers);
    if (!reader)
        reader = take_vacant(readers);
    pthread_mutex_unlock(&lock);
    if (reader)
        *note = (reader_note){readers->id, reader};
    return reader;
}

bool pp_cache_readers_hold_pins(pp_cache_readers *readers) {
    for (pp_cache_reader *reader = atomic_load(&readers->first); reader; reader = reader->next)
        if (pp_pin_set_in_use(&reader->pins))
            return true;
    return false;
}

size_t pp_cache_readers_watch(pp_cache_readers *readers, pp_fence fence, pp_cache_entry *entry) {
    size_t marked = 0;
    for (pp_cache_reader *reader = atomic_load(&readers->first); reader; reader = reader->next)
        marked += pp_pin_set_watch(&reader->pins, fence, entry);
    return marked;
}
