/* Legal uses, which must not be reported, and the controls, which are the same for either face. */
#include "level_zero_rig.h"

#include "probe/fault.h"

static bool is_signalled(ze_event_handle_t handle) {
    return pp_simulator_signalled((uintptr_t)handle);
}

static void tear_down(void) {
    OK(PP_ZE(zeCommandListDestroy, list));
    OK(PP_ZE(zeEventDestroy, event));
    OK(PP_ZE(zeEventPoolDestroy, pool));
    OK(PP_ZE(zeMemFree, context, memory));
    OK(PP_ZE(zeContextDestroy, context));
}

static uint64_t live_objects(void) {
    uint64_t count = 0;
    for (int resource = PP_RESOURCE_CONTEXT; resource < PP_RESOURCE_COUNT; resource++)
        count += live(resource);
    return count;
}

LEGAL(objects_are_in_the_ledger_until_destroyed) {
    for (int resource = PP_RESOURCE_CONTEXT; resource < PP_RESOURCE_COUNT; resource++)
        EXPECT(live(resource) == 1);
    tear_down();
    EXPECT(live_objects() == 0);
}

LEGAL(the_simulators_own_memory_is_not_the_backends) {
    uint64_t before = live(PP_RESOURCE_BLOCK);
    pp_simulator_lag(4);
    fill(list, 0, new_event(pool, 1), NULL);
    EXPECT(live(PP_RESOURCE_BLOCK) == before);
}

LEGAL(an_index_is_free_again_after_destroy) {
    OK(PP_ZE(zeEventDestroy, event));
    EXPECT(new_event(pool, 0) != event);
}

LEGAL(handles_are_reused_on_request) {
    pp_driver_facts before, after;
    EXPECT(pp_simulator_inspect(PP_RESOURCE_STREAM, (uintptr_t)list, &before));
    pp_simulator_reuse_handles(true);
    OK(PP_ZE(zeCommandListDestroy, list));
    EXPECT(!pp_simulator_inspect(PP_RESOURCE_STREAM, (uintptr_t)list, &after));
    EXPECT(new_list(context, 1, 0) == list);
    EXPECT(pp_simulator_inspect(PP_RESOURCE_STREAM, (uintptr_t)list, &after));
    EXPECT(after.id != before.id && after.device == 1);
}

LEGAL(a_reset_with_no_signal_to_lose_is_harmless) {
    fill(list, 0, NULL, event);
    OK(PP_ZE(zeEventHostReset, event));
    EXPECT(!memory[0]);
    OK(PP_ZE(zeEventHostSignal, event));
    EXPECT(memory[0]);
    OK(PP_ZE(zeEventHostReset, event));
}

LEGAL(an_in_order_list_may_signal_wait_and_reset_again_and_again) {
    ze_command_list_handle_t ordered = new_list(context, 0, IN_ORDER);
    pp_simulator_pause();
    for (int round = 0; round < 3; round++) {
        fill(ordered, 0, event, NULL);
        fill(ordered, 1, NULL, event);
        OK(PP_ZE(zeCommandListAppendEventReset, ordered, event));
    }
    pp_simulator_resume();
    EXPECT(pending() == 0 && !is_signalled(event));
}

LEGAL(lag_keeps_the_newest_commands_pending) {
    pp_simulator_lag(3);
    for (int index = 0; index < 10; index++)
        fill(list, index, NULL, NULL);
    EXPECT(pending() == 3 && memory[6] && !memory[7]);
}

LEGAL(a_wait_completes_what_it_depends_on_and_nothing_else) {
    pp_simulator_lag(100);
    ze_event_handle_t first = new_event(pool, 1);
    fill(list, 0, NULL, NULL);
    fill(list, 1, first, NULL);
    fill(new_list(context, 1, 0), 2, event, first);
    OK(PP_ZE(zeEventHostSynchronize, event, UINT64_MAX));
    EXPECT(!memory[0] && memory[1] && memory[2]);
}

LEGAL(polling_ends_but_one_look_hurries_nothing) {
    pp_simulator_lag(100);
    fill(list, 0, event, NULL);
    for (int round = 0; round < 50; round++) {
        EXPECT(PP_ZE(zeEventQueryStatus, event) == ZE_RESULT_NOT_READY);
        fill(list, 1, NULL, NULL);
    }
    for (int polls = 0; PP_ZE(zeEventQueryStatus, event) != ZE_RESULT_SUCCESS; polls++)
        EXPECT(polls < 100);
}

static void *wait_for_event(void *unused) {
    OK(PP_ZE(zeEventHostSynchronize, event, UINT64_MAX));
    EXPECT(memory[0]);
    return unused;
}

LEGAL(a_wait_on_held_work_blocks_until_it_is_released) {
    pp_simulator_lag(100);
    void *hold = pp_simulator_hold_next();
    fill(list, 0, event, NULL);
    EXPECT(PP_ZE(zeEventHostSynchronize, event, 1000) == ZE_RESULT_NOT_READY);
    pthread_t waiter = start_thread(wait_for_event);
    pp_simulator_await_blocked(1);
    pp_simulator_release(hold);
    OK(pthread_join(waiter, NULL));
}

LEGAL(a_wait_may_come_before_the_command_that_signals) {
    pp_simulator_lag(100);
    pthread_t waiter = start_thread(wait_for_event);
    pp_simulator_await_blocked(1);
    fill(list, 0, event, NULL);
    OK(pthread_join(waiter, NULL));
}

LEGAL(commands_overtake_a_held_one_but_a_barrier_does_not) {
    void *hold = pp_simulator_hold_next();
    fill(list, 0, NULL, NULL);
    fill(list, 1, NULL, NULL);
    OK(PP_ZE(zeCommandListAppendBarrier, list, event, 0, NULL));
    fill(list, 2, NULL, NULL);
    EXPECT(!memory[0] && memory[1] && !memory[2] && !is_signalled(event));
    pp_simulator_release(hold);
    static const uint64_t order[] = {2, 1, 3, 4};
    pp_simulator_completion completion;
    for (size_t index = 0; index < 4; index++)
        EXPECT(pp_simulator_history(index, &completion) && completion.command == order[index]);
    EXPECT(!pp_simulator_history(4, &completion));
}

LEGAL(a_barrier_with_a_wait_list_waits_only_for_that) {
    void *hold = pp_simulator_hold_next();
    fill(list, 0, NULL, NULL);
    ze_event_handle_t gate = new_event(pool, 1);
    OK(PP_ZE(zeCommandListAppendBarrier, list, event, 1, &gate));
    OK(PP_ZE(zeEventHostSignal, gate));
    EXPECT(is_signalled(event) && !memory[0]);
    pp_simulator_release(hold);
}

LEGAL(a_paused_device_can_be_stepped) {
    pp_simulator_pause();
    for (int index = 0; index < 3; index++)
        fill(list, index, NULL, NULL);
    EXPECT(pp_simulator_step(2) == 2 && memory[1] && !memory[2]);
    EXPECT(pp_simulator_step(2) == 1);
}

static uint64_t order_for_seed(uint64_t seed) {
    pp_simulator_restore();
    pp_simulator_choose(seed);
    for (int index = 0; index < 40; index++)
        fill(list, 0, NULL, NULL);
    uint64_t hash = 0;
    pp_simulator_completion completion;
    for (size_t index = 0; pp_simulator_history(index, &completion); index++)
        hash = hash * 41 + completion.command;
    return hash;
}

LEGAL(chosen_completion_follows_the_seed) {
    uint64_t first = order_for_seed(1);
    EXPECT(order_for_seed(2) != first && order_for_seed(1) == first);
}

static ze_result_t try_event(uint32_t index, ze_event_handle_t *made) {
    ze_event_desc_t description = {.stype = ZE_STRUCTURE_TYPE_EVENT_DESC, .index = index};
    return PP_ZE(zeEventCreate, pool, &description, made);
}

LEGAL(capacity_refuses_until_there_is_room) {
    pp_simulator_limit(PP_RESOURCE_EVENT, 1);
    ze_event_handle_t second = NULL;
    EXPECT(try_event(1, &second) == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY && !second);
    OK(PP_ZE(zeEventDestroy, event));
    OK(try_event(1, &second));
    pp_simulator_restore();
    OK(try_event(2, &second));
}

LEGAL(a_call_fails_on_request) {
    pp_simulator_fail("create_event", 1, 1, false);
    OK(try_event(1, &event));
    EXPECT(try_event(2, &event) == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
    OK(try_event(2, &event));
    EXPECT(pp_simulator_calls("zeEventCreate") == 4 && pp_simulator_count().failed == 1);
}

LEGAL(a_failed_destroy_is_no_leak_and_blocks_no_teardown) {
    pp_simulator_fail("zeEventDestroy", 0, 1, false);
    EXPECT(PP_ZE(zeEventDestroy, event) != ZE_RESULT_SUCCESS);
    EXPECT(live(PP_RESOURCE_EVENT) == 0);
    OK(PP_ZE(zeEventPoolDestroy, pool));
}

LEGAL(a_sweep_fails_waits_after_waiting_and_spares_teardown) {
    pp_simulator_lag(1);
    fill(list, 0, event, NULL);
    pp_fault_arm(PP_FAULT_DRIVER, 1, true);
    EXPECT(try_event(1, &(ze_event_handle_t){NULL}) != ZE_RESULT_SUCCESS);
    EXPECT(PP_ZE(zeEventHostSynchronize, event, UINT64_MAX) != ZE_RESULT_SUCCESS && memory[0]);
    OK(PP_ZE(zeEventQueryStatus, event));
    OK(PP_ZE(zeEventHostReset, event));
    tear_down();
    EXPECT(pp_fault_fired() == 2 && live_objects() == 0);
}

LEGAL(a_lost_device_drops_its_work_and_can_be_torn_down) {
    ze_command_list_handle_t other = new_list(context, 1, 0);
    pp_simulator_lag(1);
    fill(list, 0, event, NULL);
    pp_simulator_lose_device(0);
    EXPECT(PP_ZE(zeEventHostSynchronize, event, UINT64_MAX) == ZE_RESULT_ERROR_DEVICE_LOST);
    EXPECT(PP_ZE(zeContextGetStatus, context) == ZE_RESULT_ERROR_DEVICE_LOST && !memory[0]);
    pp_simulator_lag(0);
    fill(other, 1, NULL, NULL);
    EXPECT(memory[1]);
    OK(PP_ZE(zeCommandListDestroy, other));
    tear_down();
}

LEGAL(a_lost_context_is_destroyed_with_all_that_it_holds) {
    ze_module_handle_t module;
    ze_kernel_handle_t kernel = new_kernel(0, &module);
    pp_simulator_lose_device(0);
    OK(PP_ZE(zeEventPoolDestroy, pool));
    OK(PP_ZE(zeEventDestroy, event));
    OK(PP_ZE(zeModuleDestroy, module));
    OK(PP_ZE(zeKernelDestroy, kernel));
    OK(PP_ZE(zeContextDestroy, context));
    EXPECT(live_objects() == 0);
}

LEGAL(a_lost_devices_events_say_so_even_if_they_were_complete) {
    ze_event_pool_handle_t own = new_pool(context, 0, ZE_EVENT_POOL_FLAG_HOST_VISIBLE);
    ze_event_handle_t complete = new_event(own, 0);
    OK(PP_ZE(zeEventHostSignal, complete));
    pp_simulator_lose_device(0);
    EXPECT(PP_ZE(zeEventQueryStatus, complete) == ZE_RESULT_ERROR_DEVICE_LOST);
    EXPECT(PP_ZE(zeEventHostReset, complete) == ZE_RESULT_ERROR_DEVICE_LOST);
    ze_event_desc_t second = {.stype = ZE_STRUCTURE_TYPE_EVENT_DESC, .index = 1};
    EXPECT(PP_ZE(zeEventCreate, own, &second, &complete) == ZE_RESULT_ERROR_DEVICE_LOST);
}

static ze_result_t create_context_on(int device, ze_context_handle_t *made) {
    ze_context_desc_t description = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    return PP_ZE(zeContextCreateEx, platform.driver, &description, 1, &platform.devices[device],
                 made);
}

LEGAL(a_new_context_needs_the_devices_status_first) {
    pp_simulator_lose_device(0);
    EXPECT(create_context_on(0, &context) == ZE_RESULT_ERROR_DEVICE_LOST);
    OK(create_context_on(1, &context));
    OK(PP_ZE(zeDeviceGetStatus, platform.devices[0]));
    new_list(new_context(), 0, 0);
}

LEGAL(a_contexts_status_misses_a_hang_and_sees_any_devices_reset) {
    ze_context_handle_t bystander, refused;
    OK(create_context_on(1, &bystander));
    pp_simulator_stop_device(0, true);
    OK(PP_ZE(zeContextGetStatus, context));
    EXPECT(PP_ZE(zeDeviceGetStatus, platform.devices[0]) == ZE_RESULT_ERROR_DEVICE_LOST);
    EXPECT(create_context_on(0, &refused) == ZE_RESULT_ERROR_DEVICE_LOST);
    pp_simulator_stop_device(0, false);
    EXPECT(PP_ZE(zeContextGetStatus, bystander) == ZE_RESULT_ERROR_DEVICE_LOST);
    OK(PP_ZE(zeDeviceGetStatus, platform.devices[1]));
    pp_simulator_lose_device(0);
    OK(PP_ZE(zeContextGetStatus, bystander));
    EXPECT(PP_ZE(zeContextGetStatus, context) == ZE_RESULT_ERROR_DEVICE_LOST);
}

LEGAL(a_pool_of_mapped_timestamps_has_kernel_timestamps) {
    ze_event_handle_t timed = new_event(new_pool(context, 0, ZE_BIT(3)), 0);
    fill(list, 0, timed, NULL);
    OK(PP_ZE(zeEventQueryKernelTimestamp, timed, &(ze_kernel_timestamp_result_t){0}));
}

LEGAL(the_lock_free_answer_ends_with_a_loss) {
    pp_owner_swap(PP_OWNER_HARNESS);
    OK(PP_ZE(zeContextGetStatus, context));
    pp_simulator_lose_device(1);
    EXPECT(PP_ZE(zeContextGetStatus, context) == ZE_RESULT_ERROR_DEVICE_LOST);
}

LEGAL(calls_after_shutdown_are_refused_and_nothing_leaks) {
    pp_simulator_shut_down();
    EXPECT(PP_ZE(zeContextDestroy, context) == ZE_RESULT_ERROR_UNINITIALIZED);
    EXPECT(pp_simulator_count().late_calls == 1 && live_objects() == 0);
}

static void *create_events_in_turn(void *unused) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    for (int round = 0; round < 200; round++) {
        pthread_mutex_lock(&mutex);
        OK(PP_ZE(zeEventDestroy, new_event(pool, 1)));
        pthread_mutex_unlock(&mutex);
        OK(PP_ZE(zeEventHostSignal, event));
    }
    return unused;
}

LEGAL(serialised_calls_may_come_from_any_thread) {
    pthread_t other = start_thread(create_events_in_turn);
    create_events_in_turn(NULL);
    OK(pthread_join(other, NULL));
}

static void poll_a_device_event(void) {
    ze_event_handle_t hidden = new_event(new_pool(context, 0, 0), 0);
    fill(list, 0, hidden, NULL);
    OK(PP_ZE(zeEventQueryStatus, hidden));
    OK(PP_ZE(zeEventQueryStatus, hidden));
}

LEGAL(polling_an_event_that_is_not_host_visible_is_only_remarked) {
    EXPECT(times_remarked(poll_a_device_event, "not host-visible") == 1);
}

static void create_a_sampler(void) {
    EXPECT(PP_ZE(zeSamplerCreate, context, platform.devices[0], NULL, NULL) ==
           ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
}

LEGAL(a_missing_call_is_unsupported_and_named) {
    EXPECT(times_remarked(create_a_sampler, "simulator: zeSamplerCreate is not simulated") == 1);
}
