/* The interface between Poolproof and a library under test: the one header that an adapter
 * includes. It is plain C and also compiles as C++.
 *
 * An adapter is a shared library that exports pp_backend_open. It only translates: no lock, retry,
 * queue or clean-up that would hide or cause a fault. What the library lacks is a function left
 * null or a capability left out.
 *
 * A plug-in built today keeps loading. A struct that begins with its size grows only at its end,
 * and the harness reads a missing tail as zeros; those that say so never grow. A new option, kind
 * or place is sent only to a plug-in that declares a capability for it. */
#ifndef POOLPROOF_BACKEND_H
#define POOLPROOF_BACKEND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rises whenever this interface gains something. The harness refuses a plug-in newer than itself.
 */
#define PP_BACKEND_VERSION 2

/* A scenario sees these in lower case without the prefix, as in `t:fails("invalid", ...)`. */
typedef enum pp_backend_status {
    PP_BACKEND_OK = 0,
    PP_BACKEND_INVALID = 1,     /* an argument or option was refused */
    PP_BACKEND_NO_MEMORY = 2,   /* a host allocation failed */
    PP_BACKEND_EXHAUSTED = 3,   /* no more threads, queue slots, streams or events */
    PP_BACKEND_BUSY = 4,        /* not possible now, or from this thread */
    PP_BACKEND_UNSUPPORTED = 5, /* the library does not do this */
    PP_BACKEND_DRIVER = 6,      /* the device's driver reported an error */
    PP_BACKEND_FAILED = 7,      /* any other error */
} pp_backend_status;

/* What the harness offers an adapter. It stays valid for the life of the process. */
typedef struct pp_backend_host {
    size_t size;
    /* Returns the value given by `--set key=value`, or null. Ask for every key that the adapter
     * knows during pp_backend_open: one that it never asks for is reported as a mistake. */
    const char *(*option)(const char *key);
    /* Adds the library's own words to the error that this thread is about to return. Copies them.
     */
    void (*explain)(const char *text);
    /* During a call that makes an object, returns what the scenario gave for the adapter's own
     * option `name`, without its prefix, or null. See backend/own.h. */
    const struct pp_backend_value *(*own_option)(const char *name);
} pp_backend_host;

/* A limit that the library promises to stay within, such as its longest spin. Never grows. */
typedef struct pp_backend_bound {
    const char *name;
    uint64_t value;
} pp_backend_bound;

/* The start of each component's table, whose header lists the names that may appear here. Never
 * grows. */
typedef struct pp_backend_component {
    size_t size;                     /* of the whole table */
    const char *const *capabilities; /* ends with null; may be null */
    const pp_backend_bound *bounds;  /* ends with a null name; may be null */
} pp_backend_component;

typedef struct pp_backend {
    size_t size;
    uint32_t version;            /* PP_BACKEND_VERSION */
    const char *name;            /* of the library, for reports */
    const char *library_version; /* may be null */
    /* Each is null where the library does not offer the component. */
    const struct pp_backend_thread_pool *thread_pool;
    const struct pp_backend_session *session;
    const struct pp_backend_cache *cache;
    const struct pp_backend_stream_pool *stream_pool;
    const struct pp_backend_event_pool *event_pool;
    /* Limits that the library documents, ending with null; may be null. The suite respects each,
     * and the verdict names it. A component's header lists its own. These two are the whole
     * library's:
     *   ends_on_no_memory  it may end the process when an allocation or a mapping fails
     *   ends_on_no_thread  ... when a thread cannot start
     * The end must be deliberate: abort, a trap, std::terminate, or exit with a failure's status.
     */
    const char *const *designs;
    const struct pp_backend_own *own; /* the rest of the library's API; may be null */
} pp_backend;

/* The entry point. Called once in each process that runs a case, before any other call. Sets
 * `*backend` to a description that lasts as long as the process. */
__attribute__((visibility("default"))) pp_backend_status
pp_backend_open(const pp_backend_host *host, const pp_backend **backend);

#include "backend/cache.h"
#include "backend/event_pool.h"
#include "backend/own.h"
#include "backend/session.h"
#include "backend/stream_pool.h"
#include "backend/thread_pool.h"

#ifdef __cplusplus
}
#endif

#endif
