/* What the reference's event pool promises beyond the contract. */
#include "rig.h"

enum {
    NEVER_UNASKED = 1000000 /* a lag that no test reaches */
};

static void launch_and_release(test_rig *rig, pp_queue *queue, unsigned count) {
    while (count--)
        pp_event_release(launch_kernel(rig, queue));
}

RIG_TEST(a_launch_that_nothing_waits_for_takes_no_event) {
    pp_queue *queue = make_queue(rig, (pp_queue_options){0});
    uint64_t before = live(PP_RESOURCE_EVENT);
    pp_simulator_lag(NEVER_UNASKED);
    for (int launch = 0; launch < 100; launch++)
        SUCCEEDS(pp_queue_launch(queue, &rig->kernel, NULL, 0, NULL));
    CU_ASSERT_EQUAL(live(PP_RESOURCE_EVENT), before);
    SUCCEEDS(pp_queue_destroy(queue));
    CU_ASSERT_EQUAL(pp_simulator_count().pending, 0);
}

RIG_TEST(a_steady_load_creates_nothing) {
    pp_queue *queue = make_queue(rig, (pp_queue_options){.out_of_order = true});
    /* Around a slab's size, where a slab might be made and destroyed at each launch. */
    for (unsigned lag = 60; lag < 68; lag++) {
        pp_simulator_lag(lag);
        launch_and_release(rig, queue, 200);
        uint64_t made =
            pp_simulator_calls("create_event") + pp_simulator_calls("create_event_pool");
        launch_and_release(rig, queue, 200);
        CU_ASSERT_EQUAL(
            pp_simulator_calls("create_event") + pp_simulator_calls("create_event_pool"), made);
    }
    SUCCEEDS(pp_queue_destroy(queue));
}

RIG_TEST(a_step_that_holds_its_events_polls_none_and_is_warm_at_once) {
    static pp_event *held[1000];
    for (int out_of_order = 0; out_of_order < 2; out_of_order++) {
        pp_queue *queue = make_queue(rig, (pp_queue_options){.out_of_order = out_of_order});
        uint64_t made = 0;
        for (int step = 0; step < 2; step++) {
            made = pp_simulator_calls("create_event");
            for (int index = 0; index < 1000; index++)
                held[index] = launch_kernel(rig, queue);
            SUCCEEDS(out_of_order ? pp_queue_finish(queue) : pp_event_wait(held[999]));
            for (int index = 0; index < 1000; index++)
                pp_event_release(held[index]);
        }
        CU_ASSERT_EQUAL(pp_simulator_calls("create_event"), made);
        SUCCEEDS(pp_queue_destroy(queue));
    }
    CU_ASSERT_EQUAL(pp_simulator_calls("query"), 0);
}

RIG_TEST(bad_launches_are_refused_and_leave_the_output_alone) {
    pp_event_pool *other_pool = NULL;
    pp_queue *other_queue = NULL, *queue = make_queue(rig, (pp_queue_options){0});
    SUCCEEDS(pp_event_pool_create(rig->context, &other_pool));
    SUCCEEDS(pp_queue_create(other_pool, NULL, &other_queue));
    pp_event *foreign = launch_kernel(rig, other_queue), *none = NULL, *output = foreign;
    CU_ASSERT_EQUAL(pp_queue_launch(queue, &rig->kernel, &foreign, 1, &output), PP_INVALID);
    CU_ASSERT_EQUAL(pp_queue_launch(queue, &rig->kernel, &none, 1, &output), PP_INVALID);
    CU_ASSERT_EQUAL(pp_queue_launch(queue, &rig->kernel, NULL, 1, &output), PP_INVALID);
    CU_ASSERT_EQUAL(pp_queue_launch(queue, NULL, NULL, 0, &output), PP_INVALID);
    for (int kind = -1; kind <= PP_COMMAND_FILL; kind++)
        CU_ASSERT_EQUAL(pp_queue_launch(queue, &(pp_command){.kind = kind}, NULL, 0, &output),
                        PP_INVALID);
    CU_ASSERT_PTR_EQUAL(output, foreign);
    pp_event_pool_release(other_pool);
    SUCCEEDS(pp_queue_destroy(other_queue));
    pp_event_release(foreign);
    SUCCEEDS(pp_queue_destroy(queue));
}

RIG_TEST(the_output_may_replace_an_event_of_the_wait_list) {
    pp_queue *queue = make_queue(rig, (pp_queue_options){.out_of_order = true});
    pp_simulator_lag(NEVER_UNASKED);
    pp_event *first = launch_kernel(rig, queue), *latest = first;
    SUCCEEDS(pp_queue_launch(queue, &rig->fill, &latest, 1, &latest));
    CU_ASSERT_PTR_NOT_EQUAL(latest, first);
    pp_event_release(first);
    SUCCEEDS(pp_event_wait(latest));
    CU_ASSERT_EQUAL(pp_simulator_count().pending, 0);
    pp_event_release(latest);
    SUCCEEDS(pp_queue_destroy(queue));
}

RIG_TEST(elapsed_needs_two_complete_profiling_events) {
    pp_queue *timed = make_queue(rig, (pp_queue_options){.profiling = true});
    pp_queue *plain = make_queue(rig, (pp_queue_options){0});
    void *hold = pp_simulator_hold_next();
    pp_event *start = launch_kernel(rig, timed), *end = launch_kernel(rig, timed);
    pp_event *untimed = launch_kernel(rig, plain);
    int64_t forwards = 0, backwards = 0;
    CU_ASSERT_EQUAL(pp_event_elapsed(start, end, &forwards), PP_BUSY);
    pp_simulator_release(hold);
    CU_ASSERT_EQUAL(pp_event_elapsed(start, untimed, &forwards), PP_INVALID);
    CU_ASSERT_EQUAL(pp_event_elapsed(untimed, untimed, &forwards), PP_INVALID);
    SUCCEEDS(pp_event_wait(end));
    SUCCEEDS(pp_event_elapsed(start, end, &forwards));
    SUCCEEDS(pp_event_elapsed(end, start, &backwards));
    CU_ASSERT(forwards > 0 && backwards == -forwards);
    pp_event_release(start);
    pp_event_release(end);
    pp_event_release(untimed);
    SUCCEEDS(pp_queue_destroy(timed));
    SUCCEEDS(pp_queue_destroy(plain));
}

RIG_TEST(at_the_limit_a_launch_takes_room_from_other_queues_and_kinds) {
    pp_queue *plain = make_queue(rig, (pp_queue_options){0});
    pp_queue *timed = make_queue(rig, (pp_queue_options){.profiling = true});
    pp_simulator_lag(NEVER_UNASKED);
    launch_and_release(rig, plain, 20);
    pp_simulator_limit(PP_RESOURCE_EVENT, live(PP_RESOURCE_EVENT));
    pp_event *held[20], *extra = NULL;
    for (int index = 0; index < 20; index++)
        held[index] = launch_kernel(rig, timed);
    CU_ASSERT_EQUAL(pp_queue_launch(timed, &rig->kernel, NULL, 0, &extra), PP_EXHAUSTED);
    SUCCEEDS(pp_queue_finish(timed));
    for (int index = 0; index < 20; index++)
        pp_event_release(held[index]);
    /* This one needs an event of its own, and the cache has them all. */
    SUCCEEDS(pp_queue_destroy(make_queue(rig, (pp_queue_options){.out_of_order = true})));
    SUCCEEDS(pp_queue_destroy(timed));
    SUCCEEDS(pp_queue_destroy(plain));
}

RIG_TEST(a_quiet_queue_is_swept_before_the_pool_grows) {
    pp_queue *quiet = make_queue(rig, (pp_queue_options){0});
    pp_queue *busy = make_queue(rig, (pp_queue_options){0});
    pp_simulator_lag(NEVER_UNASKED);
    launch_and_release(rig, quiet, 500);
    pp_simulator_lag(0);
    pp_simulator_lag(NEVER_UNASKED);
    launch_and_release(rig, busy, 500);
    CU_ASSERT(live(PP_RESOURCE_EVENT) <= 500 + PP_EVENT_POOL_SLACK);
    SUCCEEDS(pp_queue_destroy(quiet));
    SUCCEEDS(pp_queue_destroy(busy));
}

RIG_TEST(scattered_held_events_keep_only_their_slabs) {
    static pp_event *held[1000];
    pp_queue *queue = make_queue(rig, (pp_queue_options){0});
    for (int index = 0; index < 1000; index++)
        held[index] = launch_kernel(rig, queue);
    SUCCEEDS(pp_queue_destroy(queue));
    for (int index = 0; index < 1000; index++)
        if (index % 50 != 0)
            pp_event_release(held[index]);
    queue = make_queue(rig, (pp_queue_options){0});
    launch_and_release(rig, queue, 1);
    SUCCEEDS(pp_queue_finish(queue));
    SUCCEEDS(pp_queue_destroy(queue));
    CU_ASSERT(live(PP_RESOURCE_EVENT) <= 20 + PP_EVENT_POOL_SLACK);
    pp_event_pool_trim(rig->pool);
    CU_ASSERT_EQUAL(live(PP_RESOURCE_EVENT), 20);
    for (int index = 0; index < 1000; index += 50)
        pp_event_release(held[index]);
    pp_event_pool_trim(rig->pool);
    CU_ASSERT_EQUAL(live(PP_RESOURCE_EVENT) + live(PP_RESOURCE_EVENT_POOL), 0);
}

RIG_TEST(a_destroy_that_cannot_wait_leaves_the_queue_usable) {
    pp_queue *queue = make_queue(rig, (pp_queue_options){0});
    pp_simulator_fail("synchronize", 0, 1, false);
    CU_ASSERT_EQUAL_FATAL(pp_queue_destroy(queue), PP_EXHAUSTED);
    launch_and_release(rig, queue, 1);
    SUCCEEDS(pp_queue_destroy(queue));
}

RIG_TEST(after_shutdown_work_fails_and_release_succeeds) {
    pp_queue *queue = make_queue(rig, (pp_queue_options){0});
    pp_simulator_lag(NEVER_UNASKED);
    pp_event *event = launch_kernel(rig, queue);
    bool alive = true;
    pp_simulator_shut_down();
    SUCCEEDS(pp_context_alive(rig->context, &alive));
    CU_ASSERT_FALSE(alive);
    CU_ASSERT_EQUAL(pp_queue_launch(queue, &rig->kernel, &event, 1, NULL), PP_DRIVER);
    CU_ASSERT_EQUAL(pp_event_wait(event), PP_DRIVER);
    CU_ASSERT_EQUAL(pp_queue_finish(queue), PP_DRIVER);
    SUCCEEDS(pp_queue_destroy(queue));
    pp_event_release(event);
    CU_ASSERT_EQUAL(pp_simulator_count().late_calls, 1);
}
