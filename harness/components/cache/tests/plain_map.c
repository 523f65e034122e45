/* A correct cache that is as unlike the reference as can be: a list under one lock, which is held
 * while it builds. It is given its keys, counts entries, and evicts pinned ones too, which a
 * reference count keeps alive. `--set fault=NAME` breaks it in one way. */
#include <poolproof/backend.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct node {
    struct node *next;
    size_t references, key_size;
    pp_backend_cache_value value;
    unsigned char key[];
} node;

typedef struct map {
    pthread_mutex_t lock;
    node *newest;
    size_t limit;
} map;

static const char *fault;

static bool has_fault(const char *name) {
    return fault && strcmp(fault, name) == 0;
}

static void drop(node *entry) {
    if (--entry->references > 0)
        return;
    entry->value.release(entry->value.data);
    if (has_fault("double-release"))
        entry->value.release(entry->value.data);
    free(entry);
}

static void keep_newest(map *self, size_t count) {
    node **link = &self->newest;
    for (; *link && count > 0; count--)
        link = &(*link)->next;
    while (*link) {
        node *entry = *link;
        *link = entry->next;
        if (has_fault("ignores-pins"))
            entry->references = 1;
        drop(entry);
    }
}

static pp_backend_status create(const pp_backend_cache_options *options, void **cache) {
    map *self = malloc(sizeof *self);
    if (!self)
        return PP_BACKEND_NO_MEMORY;
    *self = (map){.lock = PTHREAD_MUTEX_INITIALIZER,
                  .limit = options->max_entries ? options->max_entries : SIZE_MAX};
    *cache = self;
    return PP_BACKEND_OK;
}

static pp_backend_status destroy(void *cache) {
    keep_newest(cache, has_fault("keeps-one") ? 1 : 0);
    free(cache);
    return PP_BACKEND_OK;
}

/* What it finds becomes the newest. */
static node *find(map *self, const pp_backend_cache_request *request) {
    size_t compared = request->key_size - (has_fault("short-key") ? sizeof(float) : 0);
    node **link = &self->newest, *entry;
    while ((entry = *link) && (entry->key_size != request->key_size ||
                               memcmp(entry->key, request->key, compared) != 0))
        link = &entry->next;
    if (entry) {
        *link = entry->next;
        entry->next = self->newest;
        self->newest = entry;
    }
    return entry;
}

static pp_backend_status add(map *self, const pp_backend_cache_request *request, node **added) {
    static const float short_pad[1 << 16] = {[1] = 1};
    node *entry = malloc(sizeof *entry + request->key_size);
    if (!entry)
        return PP_BACKEND_NO_MEMORY;
    *entry = (node){.next = self->newest, .references = 1, .key_size = request->key_size};
    memcpy(entry->key, request->key, request->key_size);
    pp_backend_status status =
        has_fault("unwritten")
            ? request->allocate(request, &entry->value)
            : request->build(request, has_fault("short-pad") ? short_pad : NULL, &entry->value);
    if (status == PP_BACKEND_OK)
        *added = self->newest = entry;
    else
        free(entry);
    return status;
}

static pp_backend_status get(void *cache, const pp_backend_cache_request *request,
                             const void **data, void **pin) {
    map *self = cache;
    pthread_mutex_lock(&self->lock);
    node *entry = find(self, request);
    pp_backend_status status = entry ? PP_BACKEND_OK : add(self, request, &entry);
    if (entry) {
        entry->references++;
        *data = has_fault("null") ? NULL : entry->value.data;
        *pin = entry;
        keep_newest(self, self->limit);
    }
    pthread_mutex_unlock(&self->lock);
    return status;
}

static pp_backend_status release(void *cache, void *pin) {
    map *self = cache;
    pthread_mutex_lock(&self->lock);
    drop(pin);
    pthread_mutex_unlock(&self->lock);
    return PP_BACKEND_OK;
}

static pp_backend_status clear(void *cache) {
    map *self = cache;
    pthread_mutex_lock(&self->lock);
    keep_newest(self, 0);
    pthread_mutex_unlock(&self->lock);
    return PP_BACKEND_OK;
}

pp_backend_status pp_backend_open(const pp_backend_host *host, const pp_backend **backend) {
    static const char *capabilities[] = {"cache.shared", "cache.bounded", NULL, NULL};
    static const pp_backend_cache cache = {
        .component = {.size = sizeof cache, .capabilities = capabilities},
        .create = create,
        .destroy = destroy,
        .get = get,
        .release = release,
        .clear = clear,
    };
    static const pp_backend plain_map = {.size = sizeof plain_map,
                                         .version = PP_BACKEND_VERSION,
                                         .name = "plain map",
                                         .cache = &cache};
    fault = host->option("fault");
    if (has_fault("claims-threads"))
        capabilities[2] = "cache.thread";
    *backend = &plain_map;
    return PP_BACKEND_OK;
}
