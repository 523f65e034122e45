#include "drivers/lua/driver_capture.h"

#include "drivers/model/simulator.h"

typedef struct capture_handle {
    pp_handle handle;
    const pp_driver_face *face;
    uintptr_t stream, graph;
    uint64_t stream_id;
    bool owns_stream, is_under_way;
} capture_handle;

static const char *const modes[] = {"global", "thread_local", "relaxed", NULL};

static const pp_driver_face *face_with_capture(lua_State *L) {
    const pp_driver_face *face = pp_driver_face_get(L);
    if (!face->capture)
        pp_raise(L, "only CUDA has stream capture");
    return face;
}

static bool is_stream_alive(const capture_handle *capture) {
    pp_driver_facts facts;
    return pp_driver_inspect(PP_RESOURCE_STREAM, capture->stream, &facts) &&
           facts.id == capture->stream_id;
}

/* Errors mean that the capture was broken or the device reset, and there is nothing to give back.
 */
static pp_backend_status close_capture(pp_handle *handle) {
    capture_handle *capture = (capture_handle *)handle;
    const pp_driver_capture_calls *calls = capture->face->capture;
    if (!is_stream_alive(capture))
        return PP_BACKEND_OK;
    if (capture->is_under_way)
        calls->end(capture->stream, &capture->graph, &(size_t){0});
    if (capture->graph)
        calls->destroy(capture->graph);
    if (capture->owns_stream)
        capture->face->destroy_stream(capture->stream);
    return PP_BACKEND_OK;
}

static capture_handle *check_capture(lua_State *L) {
    capture_handle *capture = pp_handle_check(L, 1, NULL);
    pp_handle_use(L, &capture->handle);
    pp_handle_leave(&capture->handle);
    if (!is_stream_alive(capture))
        pp_fail(NULL, "the captured stream has been destroyed");
    return capture;
}

static int stream(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)check_capture(L)->stream);
    return 1;
}

static int finish(lua_State *L) {
    capture_handle *capture = check_capture(L);
    if (!capture->is_under_way)
        pp_raise(L, "the capture has been finished already");
    pp_simulator_culprit culprit = {0};
    if (!pp_current_run.settings.system_driver)
        culprit = pp_simulator_capture_culprit(capture->stream);
    if (culprit.function) {
        pp_failure_begin(L, PP_FINDING_CHECK, NULL,
                         lua_pushfstring(L, "%s broke the capture", culprit.function));
        pp_finding_note(culprit.stack, "called at");
        pp_failure_end(L);
    }
    size_t nodes = 0;
    capture->is_under_way = false;
    int result = capture->face->capture->end(capture->stream, &capture->graph, &nodes);
    if (result != 0)
        pp_fail(NULL, "the capture is broken: %s", capture->face->result_name(result));
    lua_pushinteger(L, (lua_Integer)nodes);
    return 1;
}

static int launch(lua_State *L) {
    const capture_handle *capture = check_capture(L);
    if (!capture->graph)
        pp_raise(L, "the capture has not been finished");
    pp_driver_raise(L, capture->face->capture->launch(capture->graph, capture->stream), "launch");
    return 0;
}

/* Closed first, since closing anything else may break it. */
static const pp_handle_type capture_type = {
    .name = "capture",
    .methods = PP_METHODS({"stream", stream, 0}, {"finish", finish, 0}, {"launch", launch, 0}),
    .close = close_capture,
    .stage = PP_CLOSE_THREADS};

int pp_driver_capture(lua_State *L) {
    const pp_driver_face *face = face_with_capture(L);
    pp_fields_check(L, 2, "capture option", (const char *const[]){"mode", "stream", NULL});
    int mode = pp_field_choice(L, 2, "mode", 0, modes);
    uintptr_t given = (uintptr_t)pp_field_integer(L, 2, "stream", 0, 1, LUA_MAXINTEGER);
    capture_handle *capture = pp_handle_new(L, &capture_type, sizeof *capture);
    capture->face = face;
    capture->stream = given;
    capture->owns_stream = !given;
    if (!given)
        pp_driver_raise(L, face->capture->create_blocking_stream(0, &capture->stream),
                        "creating a stream");
    pp_driver_facts facts;
    if (!pp_driver_inspect(PP_RESOURCE_STREAM, capture->stream, &facts))
        pp_fail(NULL, "stream %p is not alive", (void *)capture->stream);
    capture->stream_id = facts.id;
    pp_handle_open(&capture->handle, NULL);
    pp_driver_raise(L, face->capture->begin(capture->stream, mode), "capture");
    capture->is_under_way = true;
    return 1;
}

int pp_driver_capture_mode(lua_State *L) {
    const pp_driver_capture_calls *calls = face_with_capture(L)->capture;
    bool only_reads = lua_isnoneornil(L, 2);
    int mode = only_reads ? 0 : pp_check_choice(L, 2, "capture mode", modes);
    pp_driver_raise(L, calls->exchange_mode(&mode), "capture_mode");
    lua_pushstring(L, modes[mode]);
    if (only_reads)
        calls->exchange_mode(&mode);
    return 1;
}
