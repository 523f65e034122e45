/* A pool is a team size, and a loop is `#pragma omp parallel for schedule(dynamic)` with so many
 * threads. The workers are the runtime's. The calls are those that gcc makes of that pragma, which
 * both runtimes offer; the pragma itself would tie the adapter to its compiler's runtime. */
#include <dlfcn.h>
#include <poolproof/backend.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef unsigned long long iteration;

static struct runtime {
    const char *name, *file;
    void *library;
} runtimes[] = {{"libgomp", LIBGOMP, NULL}, {"libomp", LIBOMP, NULL}};

static struct {
    int (*max_threads)(void);
    int (*dynamic)(void);
    void (*parallel)(void (*member)(void *), void *data, unsigned threads, unsigned flags);
    bool (*start)(bool up, iteration first, iteration end, iteration step, iteration chunk,
                  iteration *from, iteration *to);
    bool (*next)(iteration *from, iteration *to);
    void (*end)(void);
} omp;

/* With the plug-in, as if it were linked to them, since loading costs more than a trial. */
__attribute__((constructor)) static void load_runtimes(void) {
    for (size_t i = 0; i < sizeof runtimes / sizeof *runtimes; i++)
        runtimes[i].library = dlopen(runtimes[i].file, RTLD_NOW | RTLD_LOCAL);
}

static pp_backend_status create(const pp_backend_pool_options *options, void **pool) {
    *pool = (void *)(uintptr_t)(options->threads ? options->threads : (unsigned)omp.max_threads());
    return PP_BACKEND_OK;
}

static pp_backend_status destroy(void *pool) {
    (void)pool;
    return PP_BACKEND_OK;
}

struct loop {
    size_t count;
    pp_backend_loop_body body;
    void *context;
};

static void take_part(void *data) {
    const struct loop *loop = data;
    iteration from, to;
    for (bool more = omp.start(true, 0, loop->count, 1, 1, &from, &to); more;
         more = omp.next(&from, &to))
        while (from < to)
            loop->body(loop->context, from++);
    omp.end();
}

static pp_backend_status parallel_for(void *pool, size_t count, pp_backend_loop_body body,
                                      void *context) {
    omp.parallel(take_part, &(struct loop){count, body, context}, (unsigned)(uintptr_t)pool, 0);
    return PP_BACKEND_OK;
}

static const struct runtime *choose(const char *name) {
    for (size_t i = 0; i < sizeof runtimes / sizeof *runtimes; i++)
        if (!name || strcmp(name, runtimes[i].name) == 0)
            return &runtimes[i];
    return NULL;
}

static bool find_calls(void *library) {
    return library && (omp.max_threads = dlsym(library, "omp_get_max_threads")) &&
           (omp.dynamic = dlsym(library, "omp_get_dynamic")) &&
           (omp.parallel = dlsym(library, "GOMP_parallel")) &&
           (omp.start = dlsym(library, "GOMP_loop_ull_nonmonotonic_dynamic_start")) &&
           (omp.next = dlsym(library, "GOMP_loop_ull_nonmonotonic_dynamic_next")) &&
           (omp.end = dlsym(library, "GOMP_loop_end_nowait"));
}

/* At its first call libomp makes a file in /dev/shm, to notice a second copy of itself, and only
 * `exit` removes that. A trial does not end so, and a run has enough of them to fill the folder. */
static void remove_registration(void) {
    char name[64];
    omp.dynamic();
    snprintf(name, sizeof name, "/__KMP_REGISTERED_LIB_%d_%d", (int)getpid(), (int)getuid());
    shm_unlink(name);
}

pp_backend_status pp_backend_open(const pp_backend_host *host, const pp_backend **backend) {
    static const char *const capabilities[] = {"thread_pool.caller", "thread_pool.nested",
                                               "thread_pool.shared_workers", NULL};
    static const char *const designs[] = {"ends_on_no_memory", "ends_on_no_thread", NULL};
    static const pp_backend_thread_pool pools = {
        .component = {sizeof pools, capabilities, NULL},
        .create = create,
        .destroy = destroy,
        .parallel_for = parallel_for,
    };
    static pp_backend description = {
        .size = sizeof description,
        .version = PP_BACKEND_VERSION,
        .name = "openmp",
        .thread_pool = &pools,
        .designs = designs,
    };
    const struct runtime *chosen = choose(host->option("adapter"));
    if (!chosen) {
        host->explain("the option adapter must be libgomp or libomp");
        return PP_BACKEND_INVALID;
    }
    if (!find_calls(chosen->library)) {
        char text[512];
        snprintf(text, sizeof text, "%s is not installed, or is too old", chosen->file);
        host->explain(text);
        return PP_BACKEND_FAILED;
    }
    if (strcmp(chosen->name, "libomp") == 0)
        remove_registration();
    description.library_version = chosen->name;
    *backend = &description;
    return PP_BACKEND_OK;
}
