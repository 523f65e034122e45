/* The compiler's OpenMP, with its default wait policy. The variant names the schedule. */
#include "library.h"

#include <omp.h>
#include <string.h>

static void static_loop(size_t count, pp_item item, void *context) {
#pragma omp parallel for schedule(static) firstprivate(item, context)
    for (size_t index = 0; index < count; index++)
        item(context, index);
}

/* Chunks of 8 spare most of the atomic operations, and still balance the uneven loop. */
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

pp_library pp_library_start(const pp_setting *setting) {
    omp_set_num_threads((int)setting->threads);
    if (strcmp(setting->variant, "dynamic") == 0)
        return (pp_library){.loop = dynamic_loop};
    if (strcmp(setting->variant, "guided") == 0)
        return (pp_library){.loop = guided_loop};
    return (pp_library){.loop = static_loop};
}
