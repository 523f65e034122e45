#include "lua/written_arguments.h"

#include "lua/failure.h"
#include "lua/show.h"

#include <stdint.h>

/* Only the calling instruction says how its arguments were written, and Lua's API does not give it.
 * What follows is from lstate.h and lopcodes.h, and is the same in every release of 5.4. */
_Static_assert(LUA_VERSION_NUM == 504, "check the layout of CallInfo and of instructions");

typedef struct call_info {
    void *function, *top, *previous, *next;
    const uint32_t *next_instruction;
} call_info;

enum {
    OP_CALL = 68,
    OP_TAILCALL = 69
};

#define OPCODE(instruction) ((instruction)&0x7f)
#define OPERAND_A(instruction) ((int)((instruction) >> 7 & 0xff))
#define OPERAND_B(instruction) ((instruction) >> 16 & 0xff)

int pp_arguments_written(lua_State *L) {
    lua_Debug frame;
    for (int level = 1; lua_getstack(L, level, &frame); level++) {
        lua_getinfo(L, "S", &frame);
        if (frame.what[0] == 'C')
            continue; /* as pcall and t:fails do, it passed on its own last arguments */
        const uint32_t *call = ((const call_info *)frame.i_ci)->next_instruction - 1;
        if (OPCODE(*call) != OP_CALL && OPCODE(*call) != OP_TAILCALL)
            return 0; /* Lua chose them, for an iterator or a metamethod */
        /* A is the function's register, and with a B of 0 the instruction before it has put an open
         * list of values at its own A. */
        if (OPERAND_B(*call) == 0)
            return level == 1 ? OPERAND_A(call[-1]) - OPERAND_A(*call) : 0;
        break;
    }
    return lua_gettop(L);
}

void pp_arguments_limit(lua_State *L, const char *name, bool method, int most) {
    int given = lua_gettop(L);
    if (given - method <= most)
        return;
    for (int index = method + most + 1; index <= given; index++)
        if (!lua_isnil(L, index) && index <= pp_arguments_written(L))
            pp_slip(L, "'%s' takes at most %d argument%s, and would ignore argument %d, %s", name,
                    most, most == 1 ? "" : "s", index - method, pp_show_value(L, index));
    lua_settop(L, method + most);
}
