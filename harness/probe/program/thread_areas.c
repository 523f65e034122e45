#include "probe/program/thread_areas.h"

#include <dlfcn.h>
#include <stdatomic.h>

enum {
    MOST_AREAS = 8192,
    SLACK = 4096, /* at the far end, for what alignment takes */
};

static bool kept;
static size_t record_size;
static pp_thread_area areas[MOST_AREAS];
static _Atomic size_t area_count;
static _Thread_local uintptr_t mark;

void pp_thread_areas_keep(void) {
    kept = true;
}

/* The C library tells debuggers this. */
__attribute__((constructor)) static void find_record_size(void) {
    const uint32_t *size = dlsym(RTLD_DEFAULT, "_thread_db_sizeof_pthread");
    record_size = size ? *size : 0;
}

size_t pp_thread_area_size(const pthread_attr_t *attributes) {
    pthread_attr_t usual;
    size_t size = 0;
    if (kept && (attributes || pthread_attr_init(&usual) == 0))
        pthread_attr_getstacksize(attributes ? attributes : &usual, &size);
    return size;
}

const pp_thread_area *pp_thread_areas(size_t *count) {
    *count = area_count < MOST_AREAS ? area_count : MOST_AREAS;
    return areas;
}

void pp_thread_area_enter(size_t size) {
    if (!size)
        return;
    mark = ~(uintptr_t)&mark;
    size_t index = 0, count;
    pp_thread_areas(&count);
    while (index < count && areas[index].mark != &mark)
        index++;
    if (index == count && (index = area_count++) >= MOST_AREAS)
        return;
    uintptr_t top = (uintptr_t)pthread_self() + record_size;
    areas[index] = (pp_thread_area){pthread_self(), {top - size + SLACK, top}, &mark};
}

bool pp_thread_area_stands(const pp_thread_area *area) {
    return *area->mark == ~(uintptr_t)area->mark;
}
