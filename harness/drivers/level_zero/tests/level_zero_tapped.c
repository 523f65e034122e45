/* What the tap counts, in front of the simulator. */
#include "level_zero_rig.h"

static uint64_t left_by_the_context(void) {
    OK(PP_ZE(zeContextDestroy, context));
    return live(PP_RESOURCE_STREAM) + live(PP_RESOURCE_EVENT_POOL) + live(PP_RESOURCE_EVENT) +
           live(PP_RESOURCE_DEVICE_OBJECT);
}

LEGAL(what_is_left_to_a_working_context_stays_charged) {
    EXPECT(left_by_the_context() == 4);
}

LEGAL(what_is_left_to_a_context_after_a_reset_does_not) {
    pp_simulator_lose_device(0);
    EXPECT(left_by_the_context() == 0);
}

LEGAL(nor_after_a_hang) {
    pp_simulator_stop_device(0, true);
    EXPECT(left_by_the_context() == 0);
}
