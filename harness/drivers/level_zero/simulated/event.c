#include "drivers/level_zero/level_zero_api.h"
#include "drivers/level_zero/simulated/face.h"
#include "drivers/model/timeline.h"

enum {
    LARGEST_POOL = 1 << 24
};

static bool is_counter_based(const ze_event_pool_desc_t *description) {
#if PP_ZE_RECENT
    return pp_ze_extension(description->pNext, ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC);
#else
    (void)description;
    return false;
#endif
}

ze_result_t zeEventPoolCreate(ze_context_handle_t context_handle,
                              const ze_event_pool_desc_t *description, uint32_t device_count,
                              ze_device_handle_t *devices, ze_event_pool_handle_t *handle) {
    PP_ZE_CALL();
    pp_sim_object *context = pp_sim_get(PP_SIM_CONTEXT, context_handle);
    PP_ZE_REQUIRE(description && handle, INVALID_NULL_POINTER);
    PP_ZE_REQUIRE(description->count > 0 && (devices || device_count == 0), INVALID_SIZE);
    PP_ZE_REQUIRE(!(is_counter_based(description) && pp_ze_is_old()), UNSUPPORTED_FEATURE);
    PP_ZE_REQUIRE(description->count <= LARGEST_POOL, OUT_OF_DEVICE_MEMORY);
    uint32_t mask = device_count == 0 ? context->devices : 0;
    for (uint32_t index = 0; index < device_count; index++)
        mask |= 1U << pp_ze_device_in(context, devices[index]);
    PP_ZE_REQUIRE(mask & ~context->lost_devices, DEVICE_LOST);
    pp_ze_event_pool *pool =
        pp_sim_create(PP_SIM_EVENT_POOL, sizeof *pool + (description->count + 7) / 8, context);
    PP_ZE_REQUIRE(pool, OUT_OF_DEVICE_MEMORY);
    pool->object.devices = mask;
    pool->object.facts.device = __builtin_popcount(mask) == 1 ? __builtin_ctz(mask) : -1;
    pool->flags = description->flags;
    pool->size = description->count;
    pool->counter_based = is_counter_based(description);
    *handle = (ze_event_pool_handle_t)pool->object.handle;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventPoolDestroy(ze_event_pool_handle_t handle) {
    PP_ZE_CALL();
    pp_sim_object *pool = pp_sim_get(PP_SIM_EVENT_POOL, handle), *event;
    if (pp_ze_is_left_to_context(pool))
        return ZE_RESULT_SUCCESS;
    TAILQ_FOREACH(event, &pool->children, siblings) {
        if (!event->abandoned)
            pp_sim_violation("the pool's event at index %u has not been destroyed",
                             event->facts.index);
    }
    return pp_ze_result(pp_sim_destroy(pool));
}

ze_result_t zeEventCreate(ze_event_pool_handle_t pool_handle, const ze_event_desc_t *description,
                          ze_event_handle_t *handle) {
    PP_ZE_CALL();
    pp_ze_event_pool *pool = pp_sim_get_exclusive(PP_SIM_EVENT_POOL, pool_handle);
    PP_ZE_REQUIRE(description && handle, INVALID_NULL_POINTER);
    PP_ZE_REQUIRE(!pool->object.lost, DEVICE_LOST);
    uint32_t index = description->index;
    if (index >= pool->size)
        pp_sim_violation("index %u is outside a pool of %u", index, pool->size);
    if (pool->taken[index / 8] & 1U << index % 8)
        pp_sim_violation("index %u belongs to an event that is still alive", index);
    pp_sim_event *event = pp_sim_event_create(&pool->object, pool->counter_based);
    PP_ZE_REQUIRE(event, OUT_OF_DEVICE_MEMORY);
    pool->taken[index / 8] |= 1U << index % 8;
    pp_driver_facts *facts = &event->object.facts;
    facts->pool = pool->object.handle;
    facts->index = index;
    facts->host_visible = pool->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE;
    facts->profiling = pool->flags & PP_ZE_TIMESTAMP_FLAGS;
    *handle = (ze_event_handle_t)event->object.handle;
    return ZE_RESULT_SUCCESS;
}

static void check_unreferenced(const pp_sim_flag *flag) {
    if (flag->setters > 0)
        pp_sim_violation("a command that will signal the event has not completed");
    if (flag->waiters > 0)
        pp_sim_violation("a command that waits on the event has not completed");
    if (flag->host_waiters > 0)
        pp_sim_violation("another thread is waiting on the event");
}

ze_result_t zeEventDestroy(ze_event_handle_t handle) {
    PP_ZE_CALL();
    pp_sim_event *event = pp_sim_get(PP_SIM_EVENT, handle);
    pp_ze_event_pool *pool = pp_ze_pool_of(event);
    /* Commands refer to a counter-based event's list, and not to the event. */
    if (!pool->counter_based)
        check_unreferenced(event->flag);
    if (event->flag->resetters > 0)
        pp_sim_violation("a command that will reset the event has not completed");
    uint32_t index = event->object.facts.index;
    if (!event->object.abandoned)
        pool->taken[index / 8] &= ~(1U << index % 8);
    return pp_ze_result(pp_sim_destroy(&event->object));
}

ze_result_t zeEventHostReset(ze_event_handle_t handle) {
    PP_ZE_CALL();
    pp_sim_event *event = pp_sim_get(PP_SIM_EVENT, handle);
    PP_ZE_REQUIRE(!event->object.lost, DEVICE_LOST);
    PP_ZE_REQUIRE(!pp_ze_pool_of(event)->counter_based, UNSUPPORTED_FEATURE);
    /* With no signal to lose, a reset changes nothing for those who wait. */
    if (event->flag->set || event->flag->setters > 0)
        check_unreferenced(event->flag);
    pp_sim_flag_clear(event->flag);
    return ZE_RESULT_SUCCESS;
}

/* Only host-visible events are promised to the host. Real drivers answer for the others all the
 * same, and runtimes in use rely on it, so this is no violation. */
static pp_sim_event *get_for_host(ze_event_handle_t handle) {
    static _Atomic bool said;
    pp_sim_event *event = pp_sim_get(PP_SIM_EVENT, handle);
    if (!event->object.facts.host_visible)
        pp_sim_remark(&said, pp_sim_current.name, "was given an event that is not host-visible");
    return event;
}

ze_result_t zeEventHostSignal(ze_event_handle_t handle) {
    PP_ZE_CALL();
    pp_sim_event *event = get_for_host(handle);
    PP_ZE_REQUIRE(!event->object.lost, DEVICE_LOST);
    PP_ZE_REQUIRE(!pp_ze_pool_of(event)->counter_based, UNSUPPORTED_FEATURE);
    pp_sim_flag_set(event->flag);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t await(const pp_sim_event *event, uint64_t nanoseconds) {
    PP_ZE_REQUIRE(!event->object.lost, DEVICE_LOST);
    return pp_ze_result(pp_sim_await(event->flag, nanoseconds));
}

ze_result_t zeEventHostSynchronize(ze_event_handle_t handle, uint64_t nanoseconds) {
    PP_ZE_CALL();
    return await(get_for_host(handle), nanoseconds);
}

ze_result_t zeEventQueryStatus(ze_event_handle_t handle) {
    PP_ZE_CALL();
    return await(get_for_host(handle), 0);
}

ze_result_t zeEventQueryKernelTimestamp(ze_event_handle_t handle,
                                        ze_kernel_timestamp_result_t *result) {
    PP_ZE_CALL();
    const pp_sim_event *event = pp_sim_get(PP_SIM_EVENT, handle);
    PP_ZE_REQUIRE(result, INVALID_NULL_POINTER);
    if (!event->object.facts.profiling)
        pp_sim_violation("the event's pool was not created for kernel timestamps");
    ze_result_t status = await(event, 0);
    if (status == ZE_RESULT_SUCCESS) {
        uint64_t end = event->flag->timestamp;
        result->global = result->context =
            (ze_kernel_timestamp_data_t){pp_sim_counter_at(end - 1), pp_sim_counter_at(end)};
    }
    return status;
}
