#include "lua/handle.h"

#include "lua/fields.h"

#include <stdalign.h>
#include <stdlib.h>

enum {
    MEMORY_MIB = 1024
};

typedef struct box {
    const void *mark;
    pp_handle *handle;
} box;

static const char box_mark;

typedef struct block {
    alignas(max_align_t) struct block *older;
} block;

/* The list only keeps the blocks reachable, for LeakSanitizer. */
static _Atomic(block *) newest_block;
static _Atomic size_t bytes; /* taken in this run */

void *pp_handle_memory(lua_State *L, size_t count, size_t size) {
    const size_t limit = (size_t)MEMORY_MIB << 20;
    if ((size && count > limit / size) ||
        atomic_fetch_add_explicit(&bytes, count * size, memory_order_relaxed) > limit)
        pp_raise(L, "the scenario's handles use more than the limit of %d MiB", MEMORY_MIB);
    block *memory = calloc(1, sizeof *memory + count * size);
    if (!memory)
        pp_raise(L, "no memory for a handle");
    memory->older = atomic_exchange_explicit(&newest_block, memory, memory_order_relaxed);
    return memory + 1;
}

void pp_handle_renew_limit(void) {
    atomic_store(&bytes, 0);
}

void pp_handle_box(lua_State *L, pp_handle *handle) {
    *(box *)lua_newuserdatauv(L, sizeof(box), 0) = (box){&box_mark, handle};
}

void *pp_handle_test(lua_State *L, int index, const pp_handle_type *type) {
    if (lua_type(L, index) != LUA_TUSERDATA || lua_rawlen(L, index) != sizeof(box))
        return NULL;
    const box *value = lua_touserdata(L, index);
    if (value->mark != &box_mark || (type && value->handle->type != type))
        return NULL;
    return value->handle;
}

void *pp_handle_check(lua_State *L, int index, const pp_handle_type *type) {
    pp_handle *handle = pp_handle_test(L, index, type);
    if (handle)
        return handle;
    const char *name = type ? type->name : "handle";
    const pp_handle *other = pp_handle_test(L, index, NULL);
    if (index == 1)
        pp_raise(L, "expected a %s first, not a %s: call methods with ':'", name,
                 other ? other->type->name : luaL_typename(L, index));
    luaL_typeerror(L, index, name);
    __builtin_unreachable();
}
