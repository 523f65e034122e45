/* Immediate command lists. Unless one is in order, a command waits only for its wait list and for
 * earlier barriers and waits: no more than the specification promises. */
#include "drivers/level_zero/level_zero_api.h"
#include "drivers/level_zero/simulated/face.h"
#include "drivers/model/memory.h"

#include <stdlib.h>

enum {
    SHORT_WAIT_LIST = 8,
    IN_ORDER_FLAG = 2, /* ZE_COMMAND_QUEUE_FLAG_IN_ORDER, which older headers lack */
    LONGEST_PATTERN = 128
};

typedef struct event_arguments {
    ze_event_handle_t signal;
    uint32_t wait_count;
    ze_event_handle_t *waits;
} event_arguments;

ze_result_t zeCommandListCreateImmediate(ze_context_handle_t context_handle,
                                         ze_device_handle_t device_handle,
                                         const ze_command_queue_desc_t *description,
                                         ze_command_list_handle_t *handle) {
    PP_ZE_CALL();
    pp_sim_object *context = pp_sim_get(PP_SIM_CONTEXT, context_handle);
    int device = pp_ze_device_in(context, device_handle);
    PP_ZE_REQUIRE(description && handle, INVALID_NULL_POINTER);
    PP_ZE_REQUIRE(description->priority <= ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH &&
                      description->mode <= ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
                  INVALID_ENUMERATION);
    PP_ZE_REQUIRE(!(description->flags & IN_ORDER_FLAG && pp_ze_is_old()), INVALID_ENUMERATION);
    PP_ZE_REQUIRE(description->ordinal < pp_sim_trait(PP_TRAIT_QUEUE_GROUPS) &&
                      description->index < PP_ZE_QUEUES,
                  INVALID_ARGUMENT);
    PP_ZE_REQUIRE(!(context->lost_devices & 1U << device), DEVICE_LOST);
    pp_sim_stream *list = pp_sim_stream_create(context, false);
    PP_ZE_REQUIRE(list, OUT_OF_DEVICE_MEMORY);
    list->synchronous = description->mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
    list->copies_only = !pp_ze_group_computes(description->ordinal);
    pp_driver_facts *facts = &list->object.facts;
    facts->device = device;
    facts->non_blocking = true;
    facts->in_order = description->flags & IN_ORDER_FLAG;
    facts->priority = pp_ze_priority(description->priority);
    *handle = (ze_command_list_handle_t)list->object.handle;
    return ZE_RESULT_SUCCESS;
}

static pp_sim_stream *get_list(ze_command_list_handle_t handle) {
    return pp_sim_get_exclusive(PP_SIM_STREAM, handle);
}

static void check_idle(const pp_sim_stream *list) {
    const pp_sim_command *command;
    TAILQ_FOREACH(command, &list->pending, in_stream) {
        if (command->request.action != PP_SIM_BOOKKEEPING)
            pp_sim_violation("the list has commands that have not completed");
    }
}

ze_result_t zeCommandListDestroy(ze_command_list_handle_t handle) {
    PP_ZE_CALL();
    pp_sim_stream *list = get_list(handle);
    check_idle(list);
    return pp_ze_result(pp_sim_destroy(&list->object));
}

ze_result_t zeCommandListReset(ze_command_list_handle_t handle) {
    PP_ZE_CALL();
    check_idle(get_list(handle));
    return ZE_RESULT_SUCCESS;
}

#if PP_ZE_RECENT
ze_result_t zeCommandListHostSynchronize(ze_command_list_handle_t handle, uint64_t nanoseconds) {
    PP_ZE_CALL();
    PP_ZE_REQUIRE(!pp_ze_is_old(), UNSUPPORTED_FEATURE);
    return pp_ze_result(pp_sim_await_stream(pp_sim_get(PP_SIM_STREAM, handle), nanoseconds));
}
#endif

static pp_sim_event *get_event_for(const pp_sim_stream *list, ze_event_handle_t handle) {
    pp_sim_event *event = pp_sim_get(PP_SIM_EVENT, handle);
    if (event->object.facts.context != list->object.facts.context)
        pp_sim_violation("the event and the list belong to different contexts");
    if (!(pp_ze_pool_of(event)->object.devices & 1U << list->object.facts.device))
        pp_sim_violation("the event's pool was not created for the list's device, %d",
                         list->object.facts.device);
    return event;
}

static pp_sim_flag *flag_to_signal(const pp_sim_stream *list, pp_sim_event *event) {
    if (!pp_ze_pool_of(event)->counter_based)
        return event->flag;
    if (!list->object.facts.in_order)
        pp_sim_violation("only an in-order list may signal a counter-based event");
    return pp_sim_event_renew(event);
}

static ze_result_t append(pp_sim_stream *list, pp_sim_request request, event_arguments events) {
    PP_ZE_REQUIRE(events.waits || events.wait_count == 0, INVALID_SIZE);
    PP_ZE_REQUIRE(!list->object.lost, DEVICE_LOST);
    pp_sim_flag *few[SHORT_WAIT_LIST] = {0}, **waits = few;
    if (events.wait_count > SHORT_WAIT_LIST)
        waits = pp_sim_allocate(events.wait_count * sizeof *waits);
    /* Kept, since signalling a counter-based event that is also waited on replaces its flag. */
    for (uint32_t index = 0; index < events.wait_count; index++)
        waits[index] = pp_sim_flag_keep(get_event_for(list, events.waits[index])->flag);
    if (events.signal)
        request.signal = flag_to_signal(list, get_event_for(list, events.signal));
    pp_sim_status status = pp_sim_submit(list, &request, waits, events.wait_count);
    for (uint32_t index = 0; index < events.wait_count; index++)
        pp_sim_flag_drop(waits[index]);
    if (waits != few)
        free(waits);
    return pp_ze_result(list->synchronous ? pp_sim_await_stream(list, PP_SIM_FOREVER) : status);
}

ze_result_t zeCommandListAppendLaunchKernel(ze_command_list_handle_t handle,
                                            ze_kernel_handle_t kernel_handle,
                                            const ze_group_count_t *groups,
                                            ze_event_handle_t signal, uint32_t wait_count,
                                            ze_event_handle_t *waits) {
    PP_ZE_CALL();
    pp_sim_stream *list = get_list(handle);
    pp_sim_object *kernel = pp_sim_get(PP_SIM_KERNEL, kernel_handle);
    PP_ZE_REQUIRE(groups, INVALID_NULL_POINTER);
    if (list->copies_only)
        pp_sim_violation("the list's queue group does not support compute");
    if (kernel->facts.context != list->object.facts.context ||
        kernel->facts.device != list->object.facts.device)
        pp_sim_violation("the kernel was built for another context or device than the list's");
    return append(list, (pp_sim_request){.action = PP_SIM_KERNEL_LAUNCH, .uses = {kernel}},
                  (event_arguments){signal, wait_count, waits});
}

static void check_context_of(const pp_sim_stream *list, const pp_sim_object *memory) {
    if (memory && memory->facts.context != list->object.facts.context)
        pp_sim_violation("the allocation and the list belong to different contexts");
}

ze_result_t zeCommandListAppendMemoryFill(ze_command_list_handle_t handle, void *target,
                                          const void *pattern, size_t pattern_size, size_t size,
                                          ze_event_handle_t signal, uint32_t wait_count,
                                          ze_event_handle_t *waits) {
    PP_ZE_CALL();
    pp_sim_stream *list = get_list(handle);
    PP_ZE_REQUIRE(target && pattern, INVALID_NULL_POINTER);
    PP_ZE_REQUIRE(__builtin_popcountl(pattern_size) == 1 && pattern_size <= LONGEST_PATTERN,
                  INVALID_SIZE);
    pp_sim_request request = {.action = PP_SIM_FILL,
                              .uses = {pp_sim_memory_operand(target, size)},
                              .target = target,
                              .size = size,
                              .source = pattern,
                              .source_size = pattern_size};
    if (!request.uses[0])
        pp_sim_violation("the target is not in a live allocation");
    check_context_of(list, request.uses[0]);
    return append(list, request, (event_arguments){signal, wait_count, waits});
}

ze_result_t zeCommandListAppendMemoryCopy(ze_command_list_handle_t handle, void *target,
                                          const void *source, size_t size, ze_event_handle_t signal,
                                          uint32_t wait_count, ze_event_handle_t *waits) {
    PP_ZE_CALL();
    pp_sim_stream *list = get_list(handle);
    PP_ZE_REQUIRE(target && source, INVALID_NULL_POINTER);
    pp_sim_request request = {
        .action = PP_SIM_COPY,
        .uses = {pp_sim_memory_operand(target, size), pp_sim_memory_operand(source, size)},
        .target = target,
        .source = source,
        .size = size};
    check_context_of(list, request.uses[0]);
    check_context_of(list, request.uses[1]);
    return append(list, request, (event_arguments){signal, wait_count, waits});
}

ze_result_t zeCommandListAppendBarrier(ze_command_list_handle_t handle, ze_event_handle_t signal,
                                       uint32_t wait_count, ze_event_handle_t *waits) {
    PP_ZE_CALL();
    pp_sim_request request = {
        .action = PP_SIM_BARRIER, .after_earlier = wait_count == 0, .before_later = true};
    return append(get_list(handle), request, (event_arguments){signal, wait_count, waits});
}

ze_result_t zeCommandListAppendWaitOnEvents(ze_command_list_handle_t handle, uint32_t wait_count,
                                            ze_event_handle_t *waits) {
    PP_ZE_CALL();
    return append(get_list(handle), (pp_sim_request){.action = PP_SIM_MARKER, .before_later = true},
                  (event_arguments){NULL, wait_count, waits});
}

ze_result_t zeCommandListAppendSignalEvent(ze_command_list_handle_t handle,
                                           ze_event_handle_t event) {
    PP_ZE_CALL();
    pp_sim_stream *list = get_list(handle);
    get_event_for(list, event);
    return append(list, (pp_sim_request){.action = PP_SIM_MARKER},
                  (event_arguments){event, 0, NULL});
}

ze_result_t zeCommandListAppendEventReset(ze_command_list_handle_t handle,
                                          ze_event_handle_t event_handle) {
    PP_ZE_CALL();
    pp_sim_stream *list = get_list(handle);
    const pp_sim_event *event = get_event_for(list, event_handle);
    PP_ZE_REQUIRE(!pp_ze_pool_of(event)->counter_based, INVALID_ARGUMENT);
    pp_sim_request request = {.action = PP_SIM_RESET, .before_later = true, .signal = event->flag};
    return append(list, request, (event_arguments){0});
}
