/* A plug-in whose own API has every type, and which goes wrong as `--set fault=...` says. Its pools
 * keep their options. `--set on=...`, and so on, add one more declaration. */
#include <poolproof/backend.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define METHOD(name)                                                                               \
    static pp_backend_status name(void *object __attribute__((unused)),                            \
                                  const pp_backend_value *in __attribute__((unused)),              \
                                  pp_backend_value *out __attribute__((unused)))

typedef struct pool {
    char label[16];
    pp_backend_callback *on_destroy;
    int tickets;
} pool;

typedef struct ticket {
    pool *owner;
    void (*task)(void *context);
    void *context;
} ticket;

static const pp_backend_host *harness;
static const char *fault;
static pp_backend_value late_body;
static pp_backend_callback *hook;
static void *volatile lost;
static volatile int64_t total;
static pthread_mutex_t total_mutex = PTHREAD_MUTEX_INITIALIZER;

static bool has_fault(const char *name) {
    return fault && strcmp(fault, name) == 0;
}

static pp_backend_status create(const pp_backend_pool_options *options, void **made) {
    (void)options;
    const pp_backend_value *label = harness->own_option(has_fault("asks") ? "lable" : "label");
    const pp_backend_value *like = harness->own_option("like");
    const pp_backend_value *on_destroy = harness->own_option("on_destroy");
    pool *self = *made = calloc(1, sizeof *self);
    if (!self)
        return PP_BACKEND_NO_MEMORY;
    if (like)
        memcpy(self->label, ((pool *)like->object)->label, sizeof self->label);
    if (label)
        strncpy(self->label, label->string, sizeof self->label - 1);
    self->on_destroy = on_destroy ? on_destroy->callback : NULL;
    return PP_BACKEND_OK;
}

static pp_backend_status destroy(void *object) {
    pool *self = object;
    if (self->on_destroy)
        self->on_destroy->call(self->on_destroy, &(pp_backend_value){.integer = self->tickets});
    free(self);
    return PP_BACKEND_OK;
}

METHOD(echo) {
    memcpy(out, in, 4 * sizeof *out);
    return PP_BACKEND_OK;
}

METHOD(label) {
    pool *self = object;
    out->string = has_fault("null") ? NULL : self->label;
    return PP_BACKEND_OK;
}

METHOD(drop) {
    free(object);
    return PP_BACKEND_OK;
}

METHOD(refuse) {
    if (has_fault("runs"))
        in->task(in->context);
    harness->explain("not today");
    return PP_BACKEND_BUSY;
}

METHOD(defer) {
    void *spare = lost = malloc(8);
    ticket *self = spare ? malloc(sizeof *self) : NULL;
    if (!has_fault("leaks") && (self || !has_fault("leaks on failure")))
        free(spare);
    if (!self)
        return PP_BACKEND_NO_MEMORY;
    *self = (ticket){object, in->task, in->context};
    self->owner->tickets++;
    out->object = self;
    return PP_BACKEND_OK;
}

static pp_backend_status close_ticket(void *object) {
    ((ticket *)object)->owner->tickets--;
    free(object);
    return PP_BACKEND_OK;
}

METHOD(redeem) {
    ticket *self = object;
    self->task(self->context);
    if (has_fault("twice"))
        self->task(self->context);
    return close_ticket(self);
}

METHOD(owns) {
    out->boolean = ((ticket *)in->object)->owner == object;
    return PP_BACKEND_OK;
}

METHOD(each) {
    for (int64_t index = 0; index < in[0].integer; index++)
        in[1].body(in[1].context, (size_t)index);
    if (has_fault("late") && late_body.body)
        late_body.body(late_body.context, 0);
    late_body = in[1];
    return PP_BACKEND_OK;
}

METHOD(set_hook) {
    hook = in->absent ? NULL : in->callback;
    return PP_BACKEND_OK;
}

static void *call_hook(void *values) {
    pp_backend_value *both = values;
    both[0] = hook->call(hook, both);
    return NULL;
}

METHOD(ask_hook) {
    pp_backend_value both[] = {in[0], in[1]};
    pthread_t thread;
    if (pthread_create(&thread, NULL, call_hook, both) != 0)
        return PP_BACKEND_EXHAUSTED;
    pthread_join(thread, NULL);
    *out = both[0];
    return PP_BACKEND_OK;
}

METHOD(add) {
    pthread_mutex_lock(&total_mutex);
    int64_t sum = total + in->integer;
    if (has_fault("races")) {
        pthread_mutex_unlock(&total_mutex);
        pthread_mutex_lock(&total_mutex);
    }
    out->integer = total = sum;
    pthread_mutex_unlock(&total_mutex);
    return PP_BACKEND_OK;
}

/* The first of each list is for --set. */
static pp_backend_method methods[] = {
    {.call = echo},
    {"t", "echo", echo, "boolean, integer, number, string?", "boolean, integer, number, string?",
     false},
    {"t", "each", each, "integer, body", NULL, false},
    {"t", "set_hook", set_hook, "callback?(integer, string): string", NULL, false},
    {"t", "ask_hook", ask_hook, "integer, string", "string", false},
    {"t", "add", add, "integer", "integer", false},
    {"t", "refuse", refuse, "task", NULL, false},
    {"thread_pool", "label", label, NULL, "string", false},
    {"thread_pool", "defer", defer, "task", "ticket", false},
    {"thread_pool", "owns", owns, "ticket", "boolean", false},
    {"thread_pool", "drop", drop, NULL, NULL, true},
    {"thread_pool", "resize", NULL, "integer", NULL, false},
    {"ticket", "redeem", redeem, NULL, NULL, true},
    {0},
};

static pp_backend_option options[] = {
    {0},
    {"thread_pool", "label", "string"},
    {"thread_pool", "like", "thread_pool"},
    {"thread_pool", "on_destroy", "callback(integer)"},
    {0},
};

static const char *setting(const char *key, const char *otherwise) {
    const char *value = harness->option(key);
    return value ? value : otherwise;
}

pp_backend_status pp_backend_open(const pp_backend_host *host, const pp_backend **backend) {
    static const pp_backend_thread_pool pools = {
        .component = {.size = sizeof pools}, .create = create, .destroy = destroy};
    static pp_backend_class classes[] = {{0}, {"ticket", close_ticket, false}, {0}};
    static const char *capabilities[2];
    static const char *const lacks[] = {"gadget.lifo", NULL};
    static const pp_backend_bound bounds[] = {{"gadget.depth", 7}, {0}};
    static pp_backend_own own = {sizeof own, NULL,         methods, options,
                                 classes,    capabilities, bounds,  lacks};
    static const pp_backend self = {.size = sizeof self,
                                    .version = PP_BACKEND_VERSION,
                                    .name = "gadgets",
                                    .thread_pool = &pools,
                                    .own = &own};
    harness = host;
    fault = host->option("fault");
    own.prefix = setting("prefix", "gadget");
    capabilities[0] = setting("capability", "gadget.fifo");
    classes[0].name = setting("class", "spare");
    methods[0] = (pp_backend_method){
        setting("on", "t"),     setting("name", "spare"), echo,
        setting("takes", NULL), setting("gives", NULL),   setting("closes", NULL)};
    options[0] = (pp_backend_option){setting("option_on", "thread_pool"), "spare",
                                     setting("type", "number")};
    *backend = &self;
    return PP_BACKEND_OK;
}
