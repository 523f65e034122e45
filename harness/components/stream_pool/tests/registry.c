/* What the reference's registry promises beyond the contract, which the scenarios cover. */
#include "drivers/model/simulator.h"
#include "unit.h"

#include <level_zero/ze_api.h>
#include <limits.h>
#include <poolproof/stream_pool.h>

enum {
    COMPUTE_STREAMS = 3
};

static const pp_stream_request plain;

static uint64_t live_streams(void) {
    return pp_simulator_count().live[PP_RESOURCE_STREAM];
}

/* Gives `test` a registry to release, and checks that nothing is left. */
static void run_on(pp_api api, void (*test)(pp_stream_registry *registry)) {
    unsigned devices = 0;
    /* First on the harness's account: a driver keeps what it allocates as it starts. */
    CU_ASSERT_EQUAL_FATAL(pp_device_count(api, &devices), PP_OK);
    pp_owner outer = pp_owner_swap(PP_OWNER_STREAM_POOL);
    const pp_stream_options options = {
        .api = api, .compute_streams = COMPUTE_STREAMS, .transfer_streams = 1};
    pp_stream_registry *registry = NULL;
    CU_ASSERT_EQUAL_FATAL(pp_stream_registry_create(&options, &registry), PP_OK);
    test(registry);
    pp_owner_swap(outer);
    for (pp_resource resource = PP_RESOURCE_CONTEXT; resource < PP_RESOURCE_COUNT; resource++)
        CU_ASSERT_EQUAL(pp_simulator_count().live[resource], 0);
    pp_simulator_restore();
}

static void on_each_api(void (*test)(pp_stream_registry *registry)) {
#ifdef PP_HAVE_CUDA
    run_on(PP_API_CUDA, test);
#endif
    run_on(PP_API_LEVEL_ZERO, test);
}

static pp_stream pick(pp_stream_registry *registry, pp_stream_request request) {
    pp_stream stream = {0};
    CU_ASSERT_EQUAL(pp_stream_registry_pick(registry, &request, &stream), PP_OK);
    return stream;
}

static pp_driver_facts facts_of(pp_stream stream) {
    pp_driver_facts facts = {0};
    CU_ASSERT(pp_simulator_inspect(PP_RESOURCE_STREAM, (uintptr_t)stream.native, &facts));
    return facts;
}

PP_TEST(bad_options_are_refused) {
    const pp_stream_options bad[] = {
        {PP_API_LEVEL_ZERO, 0, 1, false},
        {PP_API_LEVEL_ZERO, 1, 0, false},
        {PP_API_LEVEL_ZERO, PP_STREAM_POOL_MOST + 1, 1, false},
        {(pp_api)7, 1, 1, false},
    };
    pp_stream_registry *registry = NULL;
    for (size_t index = 0; index < sizeof bad / sizeof *bad; index++)
        CU_ASSERT_EQUAL(pp_stream_registry_create(&bad[index], &registry), PP_INVALID);
    CU_ASSERT_EQUAL(pp_stream_registry_create(NULL, &registry), PP_INVALID);
    CU_ASSERT_PTR_NULL(registry);
    pp_stream_registry_release(NULL);
    pp_stream_loan_return(NULL);
}

static void refuse_requests(pp_stream_registry *registry) {
    const pp_stream_request bad[] = {
        {.place.device = PP_SIMULATOR_DEVICES},
        {.place.kind = (pp_place_kind)9},
        {.place.kind = PP_PLACE_GREEN},
        {.use = (pp_stream_use)2},
    };
    const pp_stream_request own = {.place = {PP_PLACE_USER_STREAM, 0, registry}};
    pp_stream stream = {0};
    pp_stream_loan *loan = NULL;
    for (size_t index = 0; index < sizeof bad / sizeof *bad; index++) {
        CU_ASSERT_NOT_EQUAL(pp_stream_registry_pick(registry, &bad[index], &stream), PP_OK);
        CU_ASSERT_NOT_EQUAL(pp_stream_registry_lend(registry, &bad[index], &stream, &loan), PP_OK);
    }
    CU_ASSERT_EQUAL(pp_stream_registry_lend(registry, &own, &stream, &loan), PP_INVALID);
    CU_ASSERT(!stream.native && !loan && live_streams() == 0);
    pp_stream_registry_release(registry);
}

PP_TEST(bad_requests_are_refused) {
    on_each_api(refuse_requests);
}

static void fail_between_picks(pp_stream_registry *registry) {
    void *first[COMPUTE_STREAMS];
    for (size_t turn = 0; turn < COMPUTE_STREAMS; turn++) {
        pp_stream stream = {0};
        pp_simulator_fail("create_stream", 0, 1, false);
        CU_ASSERT_NOT_EQUAL(pp_stream_registry_pick(registry, &plain, &stream), PP_OK);
        CU_ASSERT_PTR_NULL(stream.native);
        first[turn] = pick(registry, plain).native;
        CU_ASSERT_EQUAL(live_streams(), turn + 1);
    }
    for (size_t turn = 0; turn < COMPUTE_STREAMS; turn++)
        CU_ASSERT_PTR_EQUAL(pick(registry, plain).native, first[turn]);
    pp_stream_registry_release(registry);
}

PP_TEST(a_failed_pick_uses_no_turn) {
    on_each_api(fail_between_picks);
}

static void count_warm_calls(pp_stream_registry *registry) {
    for (size_t turn = 0; turn < COMPUTE_STREAMS; turn++)
        pick(registry, plain);
    uint64_t calls = pp_simulator_calls(NULL);
    pick(registry, plain);
    CU_ASSERT_EQUAL(pp_simulator_calls(NULL), calls + 2);
    pp_stream_registry_release(registry);
}

PP_TEST(a_warm_pick_makes_two_driver_calls) {
    on_each_api(count_warm_calls);
}

static void describe_stream(pp_stream_registry *registry) {
    pp_stream stream = pick(registry, (pp_stream_request){.place.device = 1});
    CU_ASSERT_EQUAL(stream.device, 1);
    CU_ASSERT_EQUAL(facts_of(stream).context, (uintptr_t)pp_context_native(stream.context));
    stream = pick(registry, (pp_stream_request){.place = {PP_PLACE_HOST, 99, NULL}});
    CU_ASSERT_EQUAL(stream.device, 0);
    pp_stream_registry_release(registry);
}

PP_TEST(a_stream_comes_with_its_device_and_context) {
    on_each_api(describe_stream);
}

static void ask_absurd_priorities(pp_stream_registry *registry) {
    pp_stream_request request = {.use = PP_STREAM_TRANSFER};
    for (int step = 0; step < 50; step++) {
        request.priority = INT_MIN + step;
        CU_ASSERT(facts_of(pick(registry, request)).priority < 0);
        request.priority = INT_MAX - step;
        CU_ASSERT(facts_of(pick(registry, request)).priority >= 0);
    }
    CU_ASSERT_EQUAL(live_streams(), 2);
    pp_stream_registry_release(registry);
}

PP_TEST(absurd_priorities_share_a_pool) {
    on_each_api(ask_absurd_priorities);
}

static void outlive_owner(pp_stream_registry *registry) {
    pp_stream_registry *borrowed = pp_stream_registry_borrow(registry);
    pp_stream_registry *promoted = pp_stream_registry_retain(borrowed);
    pp_stream stream = {0};
    pp_stream_loan *loan = NULL;
    CU_ASSERT_EQUAL(pp_stream_registry_lend(borrowed, &plain, &stream, &loan), PP_OK);
    pp_stream_registry_release(borrowed);
    pp_stream_registry_release(registry);
    pick(promoted, plain);
    pp_stream_registry_release(promoted);
    CU_ASSERT_EQUAL(live_streams(), 2);
    pp_stream_loan_return(loan);
}

PP_TEST(a_loan_or_a_retained_borrow_keeps_the_registry) {
    on_each_api(outlive_owner);
}

static void recover(pp_stream_registry *registry) {
    for (int reset = 0; reset < 3; reset++) {
        for (size_t turn = 0; turn < COMPUTE_STREAMS; turn++)
            facts_of(pick(registry, plain));
        pp_simulator_lose_device(0);
    }
    pp_stream_registry_release(registry);
    CU_ASSERT_EQUAL(pp_simulator_calls("zeContextDestroy"), 3);
    CU_ASSERT_EQUAL(pp_simulator_calls("destroy"), 3);
}

PP_TEST(a_lost_context_is_destroyed_and_none_of_its_handles) {
    run_on(PP_API_LEVEL_ZERO, recover);
}

static void check_order_of_list(pp_stream_registry *registry) {
    ze_driver_handle_t driver = NULL;
    ze_api_version_t version = ZE_API_VERSION_1_0;
    CU_ASSERT_EQUAL(zeDriverGet(&(uint32_t){1}, &driver), ZE_RESULT_SUCCESS);
    CU_ASSERT_EQUAL(zeDriverGetApiVersion(driver, &version), ZE_RESULT_SUCCESS);
    pp_stream stream = {0};
    pp_driver_facts facts = {0};
    CU_ASSERT_EQUAL(pp_stream_registry_pick(registry, &plain, &stream), PP_OK);
    CU_ASSERT(pp_simulator_inspect(PP_RESOURCE_STREAM, (uintptr_t)stream.native, &facts));
    CU_ASSERT_EQUAL(facts.in_order, version >= ZE_MAKE_VERSION(1, 7));
    pp_stream_registry_release(registry);
}

PP_TEST(a_list_is_in_order_if_the_driver_has_such_lists) {
    run_on(PP_API_LEVEL_ZERO, check_order_of_list);
}

static void release_with_no_room_for_a_wait(pp_stream_registry *registry) {
    pp_simulator_lag(100);
    pp_stream stream = pick(registry, plain);
    CU_ASSERT_EQUAL(zeCommandListAppendBarrier(stream.native, NULL, 0, NULL), ZE_RESULT_SUCCESS);
    pp_simulator_fail("zeCommandListAppendBarrier", 0, 1, false);
    pp_stream_registry_release(registry);
    CU_ASSERT_EQUAL(pp_simulator_count().failed, 1);
    CU_ASSERT_EQUAL(pp_simulator_count().pending, 0);
}

PP_TEST(a_list_is_drained_although_its_first_wait_is_refused) {
    run_on(PP_API_LEVEL_ZERO, release_with_no_room_for_a_wait);
}
