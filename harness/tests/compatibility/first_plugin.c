/* A plug-in as the first release's header made it, so it includes none of today's. Never change it:
 * it stands for the binaries that vendors have built. Its loops run on the caller. */
#include <stddef.h>
#include <stdint.h>

enum {
    OK = 0,
    INVALID = 1
};

struct host {
    size_t size;
    const char *(*option)(const char *key);
    void (*explain)(const char *text);
};

struct pool_options {
    size_t size;
    uint32_t threads;
};

struct bound {
    const char *name;
    uint64_t value;
};

struct thread_pool {
    size_t size;
    const char *const *capabilities;
    const struct bound *bounds;
    int (*create)(const struct pool_options *options, void **pool);
    int (*destroy)(void *pool);
    int (*parallel_for)(void *pool, size_t count, void (*body)(void *, size_t), void *context);
    void *submit, *wait;
};

struct backend {
    size_t size;
    uint32_t version;
    const char *name, *library_version;
    const struct thread_pool *thread_pool;
    const void *session, *cache, *stream_pool, *event_pool;
};

static const struct host *harness;

static int create(const struct pool_options *options, void **pool) {
    *pool = NULL;
    if (options->threads == 1)
        return OK;
    harness->explain(harness->option("excuse"));
    return INVALID;
}

static int destroy(void *pool) {
    (void)pool;
    return OK;
}

static int parallel_for(void *pool, size_t count, void (*body)(void *, size_t), void *context) {
    (void)pool;
    for (size_t index = 0; index < count; index++)
        body(context, index);
    return OK;
}

int pp_backend_open(const struct host *host, const struct backend **backend) {
    static const char *const capabilities[] = {"thread_pool.nested", NULL};
    static const struct bound bounds[] = {{"thread_pool.queue_length", 7}, {0}};
    static const struct thread_pool pool = {sizeof pool, capabilities, bounds, create,
                                            destroy,     parallel_for, NULL,   NULL};
    static const struct backend description = {
        .size = sizeof description, .version = 1, .name = "first", .thread_pool = &pool};
    harness = host;
    *backend = &description;
    return host->option("excuse") ? OK : INVALID;
}
