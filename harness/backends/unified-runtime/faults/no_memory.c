/* Usage: no_memory COUNT
 *
 * Runs out of memory after COUNT allocations in making a context. For some counts the
 * error then leaves a driver's context behind, and the program exits 3. */
#include "../../failing_malloc.h"
#include "traced_queue.h"

static int live_contexts;
ON(context_created, ze_context_create_params_t, live_contexts += !result)
ON(context_destroyed, ze_context_destroy_params_t, live_contexts -= !result)

int main(int count, char **arguments) {
    traced_queue(false);
    zel_core_callbacks_t after = {
        .Context = {.pfnCreateCb = context_created, .pfnDestroyCb = context_destroyed}};
    zel_tracer_handle_t tracer = new_tracer();
    MUST(zelTracerSetEpilogues(tracer, &after));
    MUST(zelTracerSetEnabled(tracer, true));

    ur_context_handle_t second;
    allocations_left = count > 1 ? atol(arguments[1]) : 0;
    ur_result_t result = urContextCreate(1, &device, NULL, &second);
    allocations_left = -1;
    return result && live_contexts ? 3 : 0;
}
