#include "reports/cause.h"
#include "reports/frame.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

static bool is_called(const char *function, const char *expected) {
    json_t *frame = json_pack("{ss ss}", "function", function, "module", "libx.so");
    char *name = pp_frame_lasting_name(frame);
    bool same = strcmp(name, expected) == 0;
    if (!same)
        fprintf(stderr, "%s is called %s\n", function, name);
    free(name);
    json_decref(frame);
    return same;
}

PP_TEST(a_name_leaves_out_what_a_compiler_adds) {
    CU_ASSERT(is_called("grow.part.0", "grow"));
    CU_ASSERT(is_called("ns::Pool<ns::Env>::Loop(int) [clone .cold]", "Pool::Loop"));
    CU_ASSERT(is_called("std::pair<int, int> ns::get<char const*>(int (*)()) const", "ns::get"));
    CU_ASSERT(is_called("(anonymous namespace)::destroy(void*)", "destroy"));
    CU_ASSERT(is_called("ns::(anonymous namespace)::name[abi:cxx11]()", "ns::name"));
    CU_ASSERT(is_called("Cache<int>::operator[](int)", "Cache::operator[]"));
    CU_ASSERT(is_called("Key::operator<(Key const&) const", "Key::operator<"));
    CU_ASSERT(is_called("Pool::~Pool()", "Pool::~Pool"));
}

/* `text` is JSON with single quotes, in which ` stands for one. */
static bool is_named(const char *expected, const char *text) {
    char *json = strdup(text);
    for (char *at = json; *at; at++)
        *at = (char)(*at == '\'' ? '"' : *at == '`' ? '\'' : *at);
    json_t *finding = json_loads(json, 0, NULL);
    char *name = pp_cause_find(finding, "file/a case[n=1]", false).name;
    bool same = finding && strcmp(name, expected) == 0;
    if (!same)
        fprintf(stderr, "expected %s, got %s\n", expected, name);
    free(name);
    json_decref(finding);
    free(json);
    return same;
}

#define FRAME(name) "{'function': '" name "', 'module': 'libx.so'}"
#define ADAPTER "{'function': 'call', 'module': 'x.so', 'adapter': true, 'entry': true}"
#define DRIVER "{'function': 'zeEventPoolDestroy', 'module': 'libze_simulator.so'}"
#define NOTE(text, frames) "{'text': '" text "', 'stack': [" frames "]}"
#define IDLE NOTE("thread 1 waits for a futex", FRAME("idle") "," FRAME("work"))

PP_TEST(a_hang_is_named_by_the_call_that_does_not_return) {
    CU_ASSERT(is_named("hang/finish",
                       "{'kind': 'deadlock', 'clause': 'a', 'notes': [" IDLE
                       "," NOTE("thread 2 waits for a futex",
                                FRAME("park") "," FRAME("finish") "," ADAPTER) "]}"));
    CU_ASSERT(is_named("hang/finish",
                       "{'kind': 'timeout', 'clause': 'b', 'notes': [" NOTE(
                           "thread 1 (job)", FRAME("poll") "," FRAME("finish") "," ADAPTER) "]}"));
    CU_ASSERT(is_named("hang/a", "{'kind': 'timeout', 'clause': 'a', 'notes': [" IDLE
                                 ", {'text': 'thread 2 (job)', 'in_scenario': true}]}"));
}

#define STALE_READ(function)                                                                       \
    NOTE("thread 1 made a stale read, which C11 allows, at", FRAME("load") "," FRAME(function))

PP_TEST(a_lost_wake_up_is_one_fault_whatever_waits) {
    CU_ASSERT(is_named("hang/is_empty/stale-read",
                       "{'kind': 'deadlock', 'clause': 'a', 'stale': true, 'notes': [" IDLE
                       "," STALE_READ("is_empty") "]}"));
    CU_ASSERT(is_named(
        "hang/is_empty/stale-read",
        "{'kind': 'deadlock', 'clause': 'b', 'stale': true, 'notes': [" NOTE(
            "thread 0",
            FRAME("finish") "," ADAPTER) "," STALE_READ("steal") "," STALE_READ("is_empty") "]}"));
}

PP_TEST(a_race_is_the_same_fault_after_a_stale_read) {
    CU_ASSERT(is_named("race/get,put",
                       "{'kind': 'race', 'stale': true, 'notes': [" NOTE(
                           "a read", FRAME("get")) "," NOTE("a write", FRAME("put")) "]}"));
}

#define STARTING NOTE("failed at", FRAME("start") "," FRAME("create") "," ADAPTER)
#define NO_THREAD "'refusal': {'kind': 'thread_start', 'note': 1}"

PP_TEST(a_failed_start_is_one_fault_unless_another_call_hangs) {
    CU_ASSERT(is_named("failed-start/create",
                       "{'kind': 'crash', " NO_THREAD ", 'notes': [" IDLE "," STARTING "]}"));
    CU_ASSERT(is_named("failed-start/create",
                       "{'kind': 'deadlock', " NO_THREAD ", 'notes': [" NOTE(
                           "thread 0", FRAME("create") "," ADAPTER) "," STARTING "]}"));
    CU_ASSERT(is_named("hang/no-thread/finish",
                       "{'kind': 'deadlock', " NO_THREAD ", 'notes': [" NOTE(
                           "thread 0", FRAME("finish") "," ADAPTER) "," STARTING "]}"));
}

PP_TEST(a_programs_deadlock_is_named_by_who_holds_the_locks) {
    CU_ASSERT(is_named("hang/get,put",
                       "{'kind': 'deadlock', 'notes': [" IDLE
                       "," NOTE("  held by thread 3, which took it at",
                                FRAME("Mutex::lock") "," FRAME(
                                    "put")) "," NOTE("  held by thread 2, which took it at",
                                                     FRAME("Mutex::lock") "," FRAME("get")) "]}"));
}

PP_TEST(freed_memory_is_named_by_who_freed_it) {
    CU_ASSERT(is_named("crash/close",
                       "{'kind': 'violation', 'notes': [" NOTE("read at", FRAME("work")) "," NOTE(
                           "freed at", FRAME("x_free") "," FRAME("close")) "]}"));
}

PP_TEST(a_race_is_named_by_its_two_places_in_either_order) {
    CU_ASSERT(
        is_named("race/get,put", "{'kind': 'race', 'notes': [" NOTE("a", FRAME("put")) "," NOTE(
                                     "b", FRAME("get")) "," NOTE("c", FRAME("make")) "]}"));
    CU_ASSERT(is_named("race/get,put", "{'kind': 'race', 'notes': [" NOTE(
                                           "a", FRAME("get")) "," NOTE("b", FRAME("put")) "]}"));
}

PP_TEST(what_a_driver_finds_left_over_is_a_leak_of_whoever_met_the_error) {
    CU_ASSERT(is_named(
        "leak/failed-zeEventCreate/make",
        "{'kind': 'violation', 'message': 'zeEventPoolDestroy: its event has not been destroyed',"
        "'refusal': {'kind': 'driver', 'call': 'zeEventCreate', 'note': 1}, 'notes': [" NOTE(
            "called at", DRIVER "," FRAME("finalize")) "," NOTE("failed at",
                                                                DRIVER "," FRAME("make")) "]}"));
    CU_ASSERT(is_named(
        "misuse/finalize/zeEventPoolDestroy",
        "{'kind': 'violation', 'message': 'zeEventPoolDestroy: it is null', 'notes': [" NOTE(
            "called at", DRIVER "," FRAME("finalize")) "]}"));
}

PP_TEST(a_check_is_named_by_its_clause_its_case_or_the_librarys_words) {
    CU_ASSERT(is_named(
        "excess/a",
        "{'kind': 'check', 'clause': 'a', 'message': 'bytes: expected at most 2, got 3'}"));
    CU_ASSERT(is_named("fail/a", "{'kind': 'check', 'clause': 'a', 'message': 'got 3'}"));
    CU_ASSERT(is_named("fail/preempted/a", "{'kind': 'check', 'clause': 'a', 'notes': [{'text': "
                                           "'thread 0 is preempted', 'lane': 0}]}"));
    CU_ASSERT(is_named("fail/file/a-case", "{'kind': 'check', 'message': 'exited with status 1'}"));
    CU_ASSERT(is_named("fail/the-domain-is-taken",
                       "{'kind': 'check', 'clause': 'a', 'builtin': true,"
                       "'message': 'create returned the error `failed`: /src/a.cc:12 The domain "
                       "0x7f is taken (twice)'}"));
}
