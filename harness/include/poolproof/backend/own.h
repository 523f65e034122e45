/* Part of <poolproof/backend.h>: calls, options and objects of the library's own, for scenarios of
 * its own. They run on the backend's account, as the components' do. With the prefix "tiny":
 *
 *   a method "pause" on "thread_pool"    is  pool:tiny_pause()
 *   a method "trim" on "t"               is  t:tiny_trim()
 *   a method "cancel" on a class         is  ticket:cancel()
 *   an option "paused" on "thread_pool"  is  t:thread_pool({ tiny_paused = true })
 *
 * and each gives a capability, such as tiny.pause. Names have lower-case letters, digits and _.
 *
 * Types are written as a list, such as "string, integer?, task". A ? allows nil.
 *   boolean, integer, number, string   in the member of that name
 *   task       `task` and `context`. It may be called once or never, from any thread
 *   body       `body` and `context`. It may be called with any index until the method returns
 *   callback   `callback`. It may be called at any time until the scenario ends. What it takes and
 *              gives is of the first four types, as in "callback(integer, string): boolean"
 *   a class, or thread_pool, environment, session, cache, stream_registry, event_pool, queue or
 * event `object`, as the adapter made it A method gives only the first four types, and classes. */
#ifndef POOLPROOF_BACKEND_OWN_H
#define POOLPROOF_BACKEND_OWN_H

/* Only the members of its type count. Never grows. */
typedef struct pp_backend_value {
    bool absent; /* nil. So is a null string or object that is given for a type with ? */
    bool boolean;
    int64_t integer;
    double number;
    /* One from the harness ends with a NUL, and lasts for the call. One from the adapter is copied
     * just after the call, and its `length` may be 0 if it ends with a NUL. */
    const char *string;
    size_t length;
    void *object;
    void (*task)(void *context);
    void (*body)(void *context, size_t index);
    void *context;
    struct pp_backend_callback *callback;
} pp_backend_value;

/* It lasts as long as the process, so the library can keep it as its user data. Never grows. */
typedef struct pp_backend_callback {
    /* Any thread may call it. A string that it gives lasts as long as the process. */
    pp_backend_value (*call)(struct pp_backend_callback *self, const pp_backend_value *arguments);
} pp_backend_callback;

/* Never grows. */
typedef struct pp_backend_method {
    const char *on; /* "t", a class, or another type of object */
    const char *name;
    /* `object` is null for "t", and `results` start as zeros. Any thread may call it. After an
     * error it has had no effect and runs no task, so it is called again if a fault was injected.
     * Null if this build of the library lacks it. */
    pp_backend_status (*call)(void *object, const pp_backend_value *arguments,
                              pp_backend_value *results);
    const char *takes, *gives; /* up to 16 types each; may be null */
    /* It destroys its object, which must be a thread pool or of a class. It takes no other object.
     */
    bool closes;
} pp_backend_method;

/* The call that makes the object reads it with `own_option` of the host. Never grows. */
typedef struct pp_backend_option {
    const char *on; /* a type of object, but not a class or "event" */
    const char *name;
    const char *type; /* not "body" */
} pp_backend_option;

/* A type of object that methods give. Never grows. */
typedef struct pp_backend_class {
    const char *name;
    pp_backend_status (*close)(void *object); /* may be null */
    /* Otherwise it is closed before the object whose method gave it. */
    bool outlives;
} pp_backend_class;

/* Each list may be null, and ends with a null name. */
typedef struct pp_backend_own {
    size_t size;
    const char *prefix;
    const pp_backend_method *methods;
    const pp_backend_option *options;
    const pp_backend_class *classes;
    /* These three have names in full, such as "tiny.fifo". Any other name under the prefix is a
     * scenario's mistake, so `lacks` has those that only other builds of the library offer.
     * PREFIX.shared_workers says that threads belong to the process, and need not end. */
    const char *const *capabilities;
    const pp_backend_bound *bounds;
    const char *const *lacks;
} pp_backend_own;

#endif
