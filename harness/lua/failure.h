/* Turns what goes wrong in Lua into the process's finding, with the scenario's file and line. */
#ifndef POOLPROOF_LUA_FAILURE_H
#define POOLPROOF_LUA_FAILURE_H

#include "probe/finding.h"

#include <lua.h>

/* In the name of each chunk that is the harness's own, and so is never a failure's place. */
#define PP_OWN_SOURCE "=(poolproof) "

/* Ends the case. Any thread may call it, inside a backend's frames too. `clause` may be null, for
 * the scenario's first, and `L` within a case. While the file first loads there is no case, and it
 * raises an error in `L`. */
_Noreturn void pp_failure_now(lua_State *L, pp_finding_kind kind, const char *clause,
                              const char *format, ...) __attribute__((format(printf, 4, 5)));

#define pp_fail(clause, ...) pp_failure_now(NULL, PP_FINDING_CHECK, clause, __VA_ARGS__)
#define pp_skip(...) pp_failure_now(NULL, PP_FINDING_SKIP, NULL, __VA_ARGS__)

/* The scenario is broken, in a way that pcall must not turn into a pass. */
#define pp_slip(L, ...) pp_failure_now(L, PP_FINDING_ERROR, NULL, __VA_ARGS__)

/* Begins a finding at the line that `L` is running; the caller may add notes and must end it with
 * pp_failure_end. A null `L` stands for the state that this thread is running, if any. */
void pp_failure_begin(lua_State *L, pp_finding_kind kind, const char *clause, const char *message);
_Noreturn void pp_failure_end(lua_State *L);

/* Calls `function` with `context` as light userdata, as this thread's running state. An error ends
 * the case. */
void pp_failure_protect(lua_State *L, lua_CFunction function, void *context);

/* The message handler that pp_failure_protect uses. It does not return. */
int pp_failure_handle(lua_State *L);

/* Whether the function at `level` of `thread` is `error` or `assert`, which pass a verdict. Errors
 * from Lua or the API mean that the scenario is broken. Leaves values on the stack of `L`. */
bool pp_failure_on_purpose(lua_State *L, lua_State *thread, int level);

/* Writes the file:line that this thread is running, or an empty string. */
void pp_failure_locate(char *text, unsigned size);

#endif
