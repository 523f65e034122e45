/* Lua makes an error in a finalizer a warning, which it then drops, and runs no finalizer of a
 * state that is never closed. Either would let a check in one pass unseen. */
#ifndef POOLPROOF_LUA_FINALIZERS_H
#define POOLPROOF_LUA_FINALIZERS_H

#include <lua.h>
#include <stdbool.h>

/* Makes such an error end the case, and has `warn` write to standard error. */
void pp_finalizers_install(lua_State *L);

/* Notes that objects of this state may have finalizers that C code gave them. */
void pp_finalizers_expect(lua_State *L);

/* Whether that is so, or Lua code has given any object one. */
bool pp_finalizers_used(lua_State *L);

/* Finalizes what is garbage by now. With no case to end, raises the error of any finalizer so far.
 */
void pp_finalizers_collect(lua_State *L);

/* Closes a state of a process that runs no case. The cases report what its finalizers do wrong. */
void pp_finalizers_close_quietly(lua_State *L);

#endif
