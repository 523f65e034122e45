#include "components/session/session_callbacks.h"

#include "probe/lock.h"
#include "probe/schedule.h"

#include <stdlib.h>
#include <string.h>

typedef enum step {
    ENQUEUED,
    STARTED,
    STOPPED,
    ABANDONED,
    STEPS
} step;

static const char *const callback_names[] = {"on_enqueue", "on_start", "on_stop", "on_abandon"};
static const char *const step_names[] = {"enqueued", "started", "stopped", "abandoned"};

struct pp_lua_callbacks {
    pp_handle handle;
    pp_backend_work_callbacks table;
    bool given[STEPS];
    bool claimed, sealed;
    lua_Integer counts[STEPS];
    struct pp_lua_callbacks *older;
};

typedef struct token {
    const pp_lua_callbacks *owner;
    step last;
    const void *thread; /* that started it */
    uintptr_t outer;    /* the token that its thread was working for until then */
} token;

/* A token is its position in `tokens`, counted from 1, and a context is looked up before it is
 * used: whatever a backend passes is safe. The lock guards these and the callbacks' fields. */
static pp_lock lock;
static token *tokens;
static size_t token_count, token_capacity;
static pp_lua_callbacks *newest;
static _Thread_local uintptr_t current_token;

static _Noreturn void refuse(const char *clause, step call, const char *problem) {
    pp_lock_release(&lock);
    pp_fail(clause, "%s %s", callback_names[call], problem);
}

/* Takes the lock. */
static pp_lua_callbacks *begin_call(const void *context, step call) {
    pp_schedule_point(context, true, "runs a work callback");
    pp_lock_acquire(&lock);
    pp_lua_callbacks *self = newest;
    while (self && self != context && (const void *)&self->table != context)
        self = self->older;
    if (!self)
        refuse("callbacks.scope", call, "was given a context that is no session's");
    if (self != context)
        refuse("callbacks.optional", call, "was read from the user's struct, not from a copy");
    if (self->sealed)
        refuse("callbacks.scope", call, "fired after its session was released");
    self->counts[call]++;
    return self;
}

static void make_room_for_token(void) {
    if (token_count < token_capacity)
        return;
    token_capacity = token_capacity ? token_capacity * 2 : 64;
    pp_owner owner = pp_owner_swap(PP_OWNER_HARNESS);
    token *larger = reallocarray(tokens, token_capacity, sizeof *tokens);
    pp_owner_swap(owner);
    if (!larger)
        pp_slip(NULL, "no memory to follow another token");
    tokens = larger;
}

static void *on_enqueue(void *context) {
    const pp_lua_callbacks *self = begin_call(context, ENQUEUED);
    make_room_for_token();
    tokens[token_count] = (token){.owner = self, .last = ENQUEUED};
    uintptr_t number = ++token_count;
    pp_lock_release(&lock);
    return (void *)number;
}

static void follow_token(const pp_lua_callbacks *self, uintptr_t number, step call) {
    static const char *const too_late[] = {
        [ENQUEUED] = "was given a token that had not started",
        [STARTED] = "was given a token that had already started",
        [STOPPED] = "was given a token that had already stopped",
        [ABANDONED] = "was given a token that had already been abandoned",
    };
    if (number == 0 || number > token_count)
        refuse("callbacks.paired", call, "was given a token that on_enqueue never returned");
    token *item = &tokens[number - 1];
    if (item->owner != self)
        refuse("callbacks.scope", call, "was given another session's token");
    bool ends_work = call == STOPPED && self->given[STARTED];
    if (item->last != (ends_work ? STARTED : ENQUEUED))
        refuse("callbacks.paired", call, too_late[item->last]);
    if (ends_work && item->thread != &current_token)
        refuse("callbacks.paired", call, "ran on another thread than on_start");

    item->last = call;
    if (call == STARTED && self->given[STOPPED]) {
        item->thread = &current_token;
        item->outer = current_token;
        current_token = number;
    } else if (ends_work) {
        current_token = item->outer;
    }
}

static void advance(const void *context, const void *number, step call) {
    const pp_lua_callbacks *self = begin_call(context, call);
    if (self->given[ENQUEUED])
        follow_token(self, (uintptr_t)number, call);
    pp_lock_release(&lock);
}

static void on_start(void *context, void *number) {
    advance(context, number, STARTED);
}

static void on_stop(void *context, void *number) {
    advance(context, number, STOPPED);
}

static void on_abandon(void *context, void *number) {
    advance(context, number, ABANDONED);
}

static int counts(lua_State *L) {
    const pp_lua_callbacks *self = pp_handle_check(L, 1, NULL);
    pp_lock_acquire(&lock);
    lua_Integer seen[STEPS];
    memcpy(seen, self->counts, sizeof seen);
    pp_lock_release(&lock);
    lua_createtable(L, 0, STEPS);
    for (step each = 0; each < STEPS; each++)
        pp_field_set_integer(L, step_names[each], seen[each]);
    return 1;
}

static int is_working(lua_State *L) {
    const pp_lua_callbacks *self = pp_handle_check(L, 1, NULL);
    pp_lock_acquire(&lock);
    bool working = current_token != 0 && tokens[current_token - 1].owner == self;
    pp_lock_release(&lock);
    lua_pushboolean(L, working);
    return 1;
}

static const pp_handle_type callbacks_type = {
    .name = "set of work callbacks",
    .methods = PP_METHODS({"counts", counts, 0}, {"is_working", is_working, 0}),
};

pp_lua_callbacks *pp_lua_callbacks_claim(lua_State *L, int index) {
    pp_lua_callbacks *self = pp_handle_test(L, index, &callbacks_type);
    if (!self)
        pp_raise(L, "'callbacks' must come from t:work_callbacks");
    pp_lock_acquire(&lock);
    bool taken = self->claimed;
    self->claimed = true;
    pp_lock_release(&lock);
    if (taken)
        pp_raise(L, "these work callbacks have been given to a session already");
    return self;
}

const pp_backend_work_callbacks *pp_lua_callbacks_table(const pp_lua_callbacks *callbacks) {
    return &callbacks->table;
}

void pp_lua_callbacks_spoil(pp_lua_callbacks *callbacks) {
    callbacks->table.context = &callbacks->table;
}

void pp_lua_callbacks_seal(pp_lua_callbacks *callbacks) {
    pp_lock_acquire(&lock);
    callbacks->sealed = true;
    pp_lock_release(&lock);

    /* No call changes the counts from here on. */
    const bool *given = callbacks->given;
    const lua_Integer *count = callbacks->counts;
    if (given[STARTED] && given[STOPPED] && count[STARTED] != count[STOPPED])
        pp_fail("callbacks.paired", "at release, work had started %lld times and stopped %lld",
                count[STARTED], count[STOPPED]);
    step worked = given[STARTED] ? STARTED : STOPPED;
    lua_Integer lost = count[ENQUEUED] - count[worked] - count[ABANDONED];
    if (given[ENQUEUED] && given[worked] && given[ABANDONED] && lost != 0)
        pp_fail("callbacks.abandon",
                "at release, %lld of %lld tokens had been neither %s nor abandoned", lost,
                count[ENQUEUED], step_names[worked]);
}

static int new_callbacks(lua_State *L) {
    static const char *const names[] = {"on_enqueue", "on_start", "on_stop",
                                        "on_abandon", "version",  NULL};
    lua_settop(L, 2);
    pp_fields_check(L, 2, "work callback option", names);
    pp_lua_callbacks *self = pp_handle_new(L, &callbacks_type, sizeof *self);
    for (step each = 0; each < STEPS; each++)
        self->given[each] = pp_field_boolean(L, 2, callback_names[each], true);
    self->table = (pp_backend_work_callbacks){
        .size = sizeof self->table,
        .version = (uint32_t)pp_field_integer(L, 2, "version", PP_BACKEND_CALLBACKS_VERSION, 0,
                                              UINT32_MAX),
        .on_enqueue = self->given[ENQUEUED] ? on_enqueue : NULL,
        .on_start = self->given[STARTED] ? on_start : NULL,
        .on_stop = self->given[STOPPED] ? on_stop : NULL,
        .on_abandon = self->given[ABANDONED] ? on_abandon : NULL,
        .context = self,
    };
    pp_lock_acquire(&lock);
    self->older = newest;
    newest = self;
    pp_lock_release(&lock);
    return 1;
}

PP_LUA_EXTENSION(.methods = PP_METHODS({"work_callbacks", new_callbacks, 1}))
