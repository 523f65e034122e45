/* The reference's device layer, where the scenarios do not reach. */
#include "rig.h"

#include <string.h>

RIG_TEST(bad_arguments_are_refused_and_leave_outputs_alone) {
    pp_context *context = NULL;
    pp_kernel *kernel = NULL;
    void *memory = NULL;
    unsigned count = 7;
    CU_ASSERT_EQUAL(pp_context_open(rig->api, PP_SIMULATOR_DEVICES, &context), PP_INVALID);
    CU_ASSERT_EQUAL(pp_context_open((pp_api)9, 0, &context), PP_INVALID);
    CU_ASSERT_EQUAL(pp_context_open(rig->api, 0, NULL), PP_INVALID);
    CU_ASSERT_EQUAL(pp_context_open_green(0, NULL, &context), PP_INVALID);
    CU_ASSERT_EQUAL(pp_device_count((pp_api)9, &count), PP_INVALID);
    CU_ASSERT_EQUAL(pp_memory_allocate(rig->context, 0, &memory), PP_INVALID);
    CU_ASSERT_EQUAL(pp_kernel_load(rig->context, "x", 2, "nop", 0, &kernel), PP_INVALID);
    CU_ASSERT(!context && !kernel && !memory && count == 7);
}

RIG_TEST(work_on_another_device_leaves_the_current_one_alone) {
    pp_context *second = NULL;
    void *memory = NULL;
    unsigned current = 7;
    SUCCEEDS(pp_context_open(rig->api, 1, &second));
    SUCCEEDS(pp_memory_allocate(second, 16, &memory));
    CU_ASSERT_PTR_NOT_EQUAL(pp_context_native(second), pp_context_native(rig->context));
    pp_memory_free(second, memory);
    SUCCEEDS(pp_device_current(rig->api, &current));
    CU_ASSERT_EQUAL(current, 0);
    pp_context_release(second);
}

RIG_TEST(asking_whether_a_context_is_alive_is_two_driver_calls) {
    bool alive = false;
    uint64_t before = pp_simulator_calls(NULL);
    SUCCEEDS(pp_context_alive(rig->context, &alive));
    CU_ASSERT(alive);
    CU_ASSERT(pp_simulator_calls(NULL) - before <= 2);
}

/* The simulator's device memory is the host's. */
RIG_TEST(a_fill_writes_its_value) {
    pp_queue *queue = make_queue(rig, (pp_queue_options){0});
    rig->fill.fill.value = 'x';
    SUCCEEDS(pp_queue_launch(queue, &rig->fill, NULL, 0, NULL));
    rig->fill.fill.value = 'y';
    rig->fill.fill.size = 4;
    SUCCEEDS(pp_queue_launch(queue, &rig->fill, NULL, 0, NULL));
    SUCCEEDS(pp_queue_destroy(queue));
    CU_ASSERT_EQUAL(memcmp(rig->fill.fill.memory, "yyyyxxxxxxxxxxxx", 16), 0);
}

RIG_TEST(a_kernel_is_given_each_of_its_arguments) {
    pp_queue *queue = make_queue(rig, (pp_queue_options){0});
    uint32_t count = 4;
    rig->kernel.kernel.argument_count = 2;
    CU_ASSERT_EQUAL(pp_queue_launch(queue, &rig->kernel, NULL, 0, NULL), PP_INVALID);
    rig->kernel.kernel.arguments = (void *[]){&rig->fill.fill.memory, &count};
    rig->kernel.kernel.argument_sizes = (size_t[]){sizeof(void *), sizeof count};
    SUCCEEDS(pp_queue_launch(queue, &rig->kernel, NULL, 0, NULL));
    if (rig->api == PP_API_LEVEL_ZERO)
        CU_ASSERT_EQUAL(pp_simulator_calls("zeKernelSetArgumentValue"), 2);
    SUCCEEDS(pp_queue_destroy(queue));
}
