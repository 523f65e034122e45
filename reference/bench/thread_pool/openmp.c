/* OpenMP with its default wait policy, linked once with libgomp and once with libomp. The variant
 * names the schedule. */
#include "library.h"

#include <omp.h>
#include <string.h>

static void static_loop(size_t count, pp_item item, void *context) {
#pragma omp parallel for schedule(static) firstprivate(item, context)
    for (size_t index = 0; index < count; index++)
        item(context, index);
}

/* Chunks of 8 spare most of the atomic operations, and still balance an uneven loop. */
static void dynamic_loop(size_t count, pp_item item, void *context) {
#pragma omp parallel for schedule(dynamic, 8) firstprivate(item, context)
    for (size_t index = 0; index < count; index++)
        item(context, index);
}

static void guided_loop(size_t count, pp_item item, void *context) {
#pragma omp parallel for schedule(guided) firstprivate(item, context)
    for (size_t index = 0; index < count; index++)
        item(context, index);
}

static void with_tasks(pp_step produce, void *context) {
#pragma omp parallel
#pragma omp master
    produce(context);
}

static void submit(pp_step task, void *context) {
#pragma omp task firstprivate(task, context)
    task(context);
}

static void branch(pp_step task, void *left, void *right) {
    submit(task, left);
    submit(task, right);
}

pp_library pp_library_start(const pp_setting *setting) {
    omp_set_num_threads((int)setting->threads);
    pp_library library = {static_loop, with_tasks, submit, branch};
    if (strcmp(setting->variant, "dynamic") == 0)
        library.loop = dynamic_loop;
    if (strcmp(setting->variant, "guided") == 0)
        library.loop = guided_loop;
    return library;
}
