/* t:channel: carries values, handles among them, from one running thread to another. */
#include "lua/binding.h"
#include "lua/parcel.h"
#include "lua/waitable.h"
#include "probe/lock.h"
#include "probe/schedule.h"

typedef struct message {
    pp_parcel parcel;
    struct message *next;
} message;

typedef struct channel {
    pp_handle handle;
    pp_waitable sent;
    pp_lock lock;
    int64_t taken; /* this and the list are under the lock */
    message *oldest, **end;
} channel;

static int send_values(lua_State *L) {
    channel *self = pp_handle_check(L, 1, NULL);
    message *sent = pp_handle_memory(L, 1, sizeof *sent);
    pp_body_verify_current();
    pp_parcel_pack(L, 2, lua_gettop(L) - 1, &sent->parcel);
    pp_schedule_release(sent);
    pp_lock_acquire(&self->lock);
    *self->end = sent;
    self->end = &sent->next;
    pp_lock_release(&self->lock);
    pp_waitable_add(&self->sent, 1);
    return 0;
}

static message *take_oldest(channel *self) {
    for (;;) {
        pp_lock_acquire(&self->lock);
        message *oldest = self->oldest;
        int64_t wanted = self->taken + 1;
        if (oldest) {
            self->taken++;
            if (!(self->oldest = oldest->next))
                self->end = &self->oldest;
        }
        pp_lock_release(&self->lock);
        if (oldest)
            return oldest;
        pp_waitable_wait(&self->sent, wanted, -1);
    }
}

static int receive_values(lua_State *L) {
    message *received = take_oldest(pp_handle_check(L, 1, NULL));
    pp_schedule_acquire(received);
    int count = pp_parcel_unpack(L, &received->parcel);
    pp_parcel_free(&received->parcel);
    return count;
}

static const pp_handle_type channel_type = {
    .name = "channel",
    .methods = PP_METHODS({"send", send_values, PP_ANY_NUMBER}, {"receive", receive_values, 0}),
};

static int new_channel(lua_State *L) {
    channel *self = pp_handle_new(L, &channel_type, sizeof *self);
    pp_waitable_init(&self->sent, 0);
    self->end = &self->oldest;
    return 1;
}

PP_LUA_EXTENSION(.methods = PP_METHODS({"channel", new_channel, 0}))
