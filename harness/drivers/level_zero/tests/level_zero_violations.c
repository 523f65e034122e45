#include "level_zero_rig.h"

static const ze_group_count_t one_group = {1, 1, 1};

VIOLATION(event_used_after_destroy, "zeEventQueryStatus: event 0x") {
    OK(PP_ZE(zeEventDestroy, event));
    PP_ZE(zeEventQueryStatus, event);
}

VIOLATION(event_used_after_its_slot_is_taken_again, "is no longer alive") {
    OK(PP_ZE(zeEventDestroy, event));
    new_event(pool, 0);
    PP_ZE(zeEventQueryStatus, event);
}

VIOLATION(list_destroyed_twice, "has been destroyed") {
    OK(PP_ZE(zeCommandListDestroy, list));
    PP_ZE(zeCommandListDestroy, list);
}

VIOLATION(null_pool_destroyed, "the event pool is null") {
    PP_ZE(zeEventPoolDestroy, NULL);
}

VIOLATION(handle_of_another_kind, "never gave out this event handle") {
    PP_ZE(zeEventHostReset, (ze_event_handle_t)list);
}

VIOLATION(made_up_device, "never gave out this device handle") {
    PP_ZE(zeDeviceGetStatus, (ze_device_handle_t)context);
}

VIOLATION(made_up_driver, "never gave out this driver handle") {
    PP_ZE(zeDeviceGet, (ze_driver_handle_t)context, &(uint32_t){0}, NULL);
}

VIOLATION(index_out_of_range, "index 8 is outside a pool of 8") {
    new_event(pool, POOL_SIZE);
}

VIOLATION(index_in_use, "index 0 belongs to an event") {
    new_event(pool, 0);
}

VIOLATION(pool_before_its_events, "event at index 0 has not been destroyed") {
    PP_ZE(zeEventPoolDestroy, pool);
}

VIOLATION(context_before_its_list, "still has a command list") {
    PP_ZE(zeContextDestroy, context);
}

VIOLATION(context_before_its_pool, "still has an event pool") {
    OK(PP_ZE(zeCommandListDestroy, list));
    PP_ZE(zeContextDestroy, context);
}

VIOLATION(pending_event_reset, "zeEventHostReset: a command that will signal") {
    pp_simulator_lag(1);
    fill(list, 0, event, NULL);
    PP_ZE(zeEventHostReset, event);
}

VIOLATION(pending_event_destroyed, "zeEventDestroy: a command that will signal") {
    pp_simulator_lag(1);
    fill(list, 0, event, NULL);
    PP_ZE(zeEventDestroy, event);
}

static void leave_a_waiter_behind(void) {
    fill(list, 0, event, NULL);
    ze_command_list_handle_t consumer = new_list(context, 1, 0);
    pp_simulator_hold_stream((uintptr_t)consumer);
    fill(consumer, 1, NULL, event);
    OK(PP_ZE(zeEventQueryStatus, event));
}

VIOLATION(waited_event_reset, "zeEventHostReset: a command that waits") {
    leave_a_waiter_behind();
    PP_ZE(zeEventHostReset, event);
}

VIOLATION(waited_event_destroyed, "zeEventDestroy: a command that waits") {
    leave_a_waiter_behind();
    PP_ZE(zeEventDestroy, event);
}

VIOLATION(waited_event_reset_by_a_command, "an earlier command still waits on") {
    leave_a_waiter_behind();
    PP_ZE(zeCommandListAppendEventReset, list, event);
}

VIOLATION(event_destroyed_before_its_reset_runs, "a command that will reset") {
    pp_simulator_pause();
    OK(PP_ZE(zeCommandListAppendEventReset, list, event));
    PP_ZE(zeEventDestroy, event);
}

static void *wait_for_event(void *unused) {
    PP_ZE(zeEventHostSynchronize, event, UINT64_MAX);
    return unused;
}

VIOLATION(event_destroyed_under_a_waiting_thread, "another thread is waiting") {
    start_thread(wait_for_event);
    pp_simulator_await_blocked(1);
    PP_ZE(zeEventDestroy, event);
}

VIOLATION(busy_list_destroyed, "has commands that have not completed") {
    pp_simulator_lag(1);
    fill(list, 0, NULL, NULL);
    PP_ZE(zeCommandListDestroy, list);
}

VIOLATION(event_of_another_context, "different contexts") {
    fill(new_list(new_context(), 0, 0), 0, event, NULL);
}

VIOLATION(event_of_another_device, "not created for the list's device, 0") {
    fill(list, 0, new_event(new_pool(context, 1, 0), 0), NULL);
}

VIOLATION(device_outside_the_context, "not created for device 1") {
    ze_context_desc_t description = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    OK(PP_ZE(zeContextCreateEx, platform.driver, &description, 1, platform.devices, &context));
    new_list(context, 1, 0);
}

VIOLATION(timestamps_of_a_plain_event, "not created for kernel timestamps") {
    PP_ZE(zeEventQueryKernelTimestamp, event, &(ze_kernel_timestamp_result_t){0});
}

VIOLATION(kernel_on_a_copy_engine, "does not support compute") {
    ze_command_queue_desc_t copying = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, .ordinal = 1};
    ze_module_handle_t module;
    OK(PP_ZE(zeCommandListCreateImmediate, context, platform.devices[0], &copying, &list));
    PP_ZE(zeCommandListAppendLaunchKernel, list, new_kernel(0, &module),
          &(ze_group_count_t){1, 1, 1}, NULL, 0, NULL);
}

VIOLATION(memory_of_another_context, "the allocation and the list belong to different contexts") {
    fill(new_list(new_context(), 0, 0), 0, NULL, NULL);
}

VIOLATION(event_used_after_its_lost_context, "died in a device reset") {
    pp_simulator_lose_device(0);
    OK(PP_ZE(zeContextDestroy, context));
    PP_ZE(zeEventDestroy, event);
}

VIOLATION(memory_freed_in_use, "zeMemFree: a command that uses it") {
    pp_simulator_lag(1);
    fill(list, 0, NULL, NULL);
    PP_ZE(zeMemFree, context, memory);
}

VIOLATION(memory_freed_twice, "not the start of a live allocation") {
    OK(PP_ZE(zeMemFree, context, memory));
    PP_ZE(zeMemFree, context, memory);
}

VIOLATION(memory_freed_through_another_context, "belongs to another context") {
    PP_ZE(zeMemFree, new_context(), memory);
}

VIOLATION(freed_memory_filled, "not in a live allocation") {
    OK(PP_ZE(zeMemFree, context, memory));
    fill(list, 0, NULL, NULL);
}

VIOLATION(fill_past_the_end, "run past the end") {
    PP_ZE(zeCommandListAppendMemoryFill, list, memory + 1, "", 1, 16, NULL, 0, NULL);
}

VIOLATION(kernel_destroyed_in_use, "zeKernelDestroy: a command that uses it") {
    ze_module_handle_t module;
    ze_kernel_handle_t kernel = new_kernel(0, &module);
    pp_simulator_lag(1);
    OK(PP_ZE(zeCommandListAppendLaunchKernel, list, kernel, &one_group, NULL, 0, NULL));
    PP_ZE(zeKernelDestroy, kernel);
}

VIOLATION(module_before_its_kernel, "still has a kernel") {
    ze_module_handle_t module;
    new_kernel(0, &module);
    PP_ZE(zeModuleDestroy, module);
}

VIOLATION(kernel_of_another_device, "built for another context or device") {
    ze_module_handle_t module;
    PP_ZE(zeCommandListAppendLaunchKernel, list, new_kernel(1, &module), &one_group, NULL, 0, NULL);
}

/* These loop until the overlap is reported, which ends the process. */
static void *create_events(void *unused) {
    static _Atomic uint32_t last_index;
    for (uint32_t index = ++last_index; index < POOL_SIZE;)
        OK(PP_ZE(zeEventDestroy, new_event(pool, index)));
    return unused;
}

VIOLATION(overlapping_event_creation, "inside zeEventCreate on the same event pool") {
    start_thread(create_events);
    create_events(NULL);
}

static void *append_commands(void *unused) {
    while (list)
        fill(list, 0, NULL, NULL);
    return unused;
}

VIOLATION(overlapping_appends, "must be serialised") {
    start_thread(append_commands);
    append_commands(NULL);
}

static ze_kernel_handle_t shared_kernel;

static void *set_arguments(void *unused) {
    while (shared_kernel)
        OK(PP_ZE(zeKernelSetArgumentValue, shared_kernel, 0, sizeof unused, &unused));
    return unused;
}

VIOLATION(overlapping_arguments, "inside zeKernelSetArgumentValue on the same kernel") {
    ze_module_handle_t module;
    shared_kernel = new_kernel(0, &module);
    start_thread(set_arguments);
    set_arguments(NULL);
}

#ifdef ZE_EVENT_POOL_COUNTER_BASED_EXP_NAME
VIOLATION(counter_event_on_an_out_of_order_list, "only an in-order list") {
    ze_event_pool_counter_based_exp_desc_t counters = {
        .stype = ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC};
    ze_event_pool_desc_t description = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, &counters, 0, 1};
    OK(PP_ZE(zeEventPoolCreate, context, &description, 0, NULL, &pool));
    event = new_event(pool, 0);
    fill(new_list(context, 0, IN_ORDER), 0, event, event);
    fill(list, 0, event, NULL);
}
#endif
