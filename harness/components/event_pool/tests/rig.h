/* What each test of the reference's device layer and event pool starts from. */
#ifndef POOLPROOF_TESTS_EVENT_POOL_RIG_H
#define POOLPROOF_TESTS_EVENT_POOL_RIG_H

#include "drivers/model/simulator.h"
#include "unit.h"

#include <poolproof/event_pool.h>

#define SUCCEEDS(call) CU_ASSERT_EQUAL_FATAL(call, PP_OK)

typedef struct test_rig {
    pp_api api;
    pp_context *context;
    pp_event_pool *pool;
    pp_command kernel, fill;
} test_rig;

/* Runs `test` on device 0 of each API that was built, and checks that it leaves nothing. */
void on_each_api(void (*test)(test_rig *rig));

/* Declares such a test: RIG_TEST(name) { ... rig ... } */
#define RIG_TEST(name)                                                                             \
    static void name##_body(test_rig *rig);                                                        \
    PP_TEST(name) {                                                                                \
        on_each_api(name##_body);                                                                  \
    }                                                                                              \
    static void name##_body(test_rig *rig)

pp_queue *make_queue(test_rig *rig, pp_queue_options options);
pp_event *launch_kernel(test_rig *rig, pp_queue *queue);
uint64_t live(pp_resource resource);

#endif
