/* Reads a table of options. The value at `index` may be nil, which gives every default. A wrong
 * type or value raises an error that names the field. */
#ifndef POOLPROOF_LUA_FIELDS_H
#define POOLPROOF_LUA_FIELDS_H

#include <lauxlib.h>
#include <stdbool.h>

/* Refuses anything but nil or a table whose keys are among `names`, and suggests the nearest.
 * `what` is as in "thread pool option". `names` ends with null. */
void pp_fields_check(lua_State *L, int index, const char *what, const char *const *names);

/* Pushes the field and returns true, or pushes nothing if it is absent. `type` may be LUA_TNONE,
 * for any. */
bool pp_field_push(lua_State *L, int index, const char *name, int type);

lua_Integer pp_field_integer(lua_State *L, int index, const char *name, lua_Integer absent,
                             lua_Integer least, lua_Integer most);
lua_Number pp_field_number(lua_State *L, int index, const char *name, lua_Number absent,
                           lua_Number least, lua_Number most);
bool pp_field_boolean(lua_State *L, int index, const char *name, bool absent);

/* The string lasts as long as the table holds it. One with a NUL in it is refused. */
const char *pp_field_string(lua_State *L, int index, const char *name, const char *absent);

/* Returns the position of the field's value in `choices`, which ends with null. */
int pp_field_choice(lua_State *L, int index, const char *name, int absent,
                    const char *const *choices);

/* Set a field of the table on top of the stack. */
void pp_field_set_integer(lua_State *L, const char *name, lua_Integer value);
void pp_field_set_boolean(lua_State *L, const char *name, bool value);

/* Copies every field of the table at `from` into the one on top of the stack. */
void pp_fields_copy(lua_State *L, int from);

/* Returns the position in `choices` of the string at `index`, or raises an error that suggests the
 * nearest. `what` is as in "resource". */
int pp_check_choice(lua_State *L, int index, const char *what, const char *const *choices);

/* Returns the integer argument at `index`, or raises an error if it is out of range. */
lua_Integer pp_check_range(lua_State *L, int index, lua_Integer least, lua_Integer most);

/* Returns the length of the list at `index`, or -1 if it is not a table with keys from 1 to that.
 */
lua_Integer pp_list_length(lua_State *L, int index);

/* Raises "unknown `what` 'name'", with `nearest` as the suggestion unless that is null. */
_Noreturn void pp_raise_unknown(lua_State *L, const char *what, const char *name,
                                const char *nearest);

/* luaL_error, for compilers that should know that it does not return. */
_Noreturn void pp_raise(lua_State *L, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
