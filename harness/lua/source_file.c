#include "lua/source_file.h"

#include "lua/current_run.h"
#include "lua/fields.h"
#include "trial/loaded_files.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_utf16(const char *path) {
    unsigned char mark[2] = {0};
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    bool whole = fread(mark, 1, sizeof mark, file) == sizeof mark;
    fclose(file);
    return whole && ((mark[0] == 0xff && mark[1] == 0xfe) || (mark[0] == 0xfe && mark[1] == 0xff));
}

void pp_source_load(lua_State *L, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        pp_raise(L, "cannot read %s: %s", path, strerror(errno));
    if (status.st_size > (off_t)PP_SOURCE_MIB << 20)
        pp_raise(L, "%s is larger than the limit of %d MiB", path, PP_SOURCE_MIB);
    /* This skips a byte-order mark and a shebang line, and takes any line ending. */
    if (luaL_loadfilex(L, path, "t") == LUA_OK)
        return;
    if (is_utf16(path))
        pp_raise(L, "%s is UTF-16 text: save it as UTF-8", path);
    lua_error(L);
}

/* package.path cannot serve: a folder's name may hold the ';' and '?' that it gives meaning to. */
static int search_beside(lua_State *L) {
    const char *name = luaL_gsub(L, luaL_checkstring(L, 1), ".", "/");
    const char *folders[] = {pp_current_run.folder, pp_current_run.settings.suite};
    const char *endings[] = {".lua", "/init.lua"};
    int top = lua_gettop(L);
    for (size_t i = 0; i < 4; i++) {
        if (lua_gettop(L) > top)
            lua_pushliteral(L, "\n\t");
        const char *path = lua_pushfstring(L, "%s/%s%s", folders[i / 2], name, endings[i % 2]);
        if (access(path, F_OK) == 0) {
            pp_loaded_note(path);
            pp_source_load(L, path);
            lua_insert(L, -2);
            return 2;
        }
        lua_pushfstring(L, "no file '%s'", path);
        lua_remove(L, -2);
    }
    lua_concat(L, lua_gettop(L) - top);
    return 1;
}

/* A continuation lets the file yield, as dofile does. */
static int all_results(lua_State *L, int status, lua_KContext context) {
    (void)status;
    (void)context;
    return lua_gettop(L);
}

static int call_original(lua_State *L) {
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    lua_callk(L, lua_gettop(L) - 1, LUA_MULTRET, 0, all_results);
    return lua_gettop(L);
}

/* Stands in for dofile and loadfile. */
static int note_and_load(lua_State *L) {
    if (lua_type(L, 1) == LUA_TSTRING)
        pp_loaded_note(lua_tostring(L, 1));
    return call_original(L);
}

/* Stands in for the searcher of package.path, which returns a loader and the file's name. */
static int search_and_note(lua_State *L) {
    if (call_original(L) == 2 && lua_type(L, 2) == LUA_TSTRING)
        pp_loaded_note(lua_tostring(L, 2));
    return lua_gettop(L);
}

static void wrap_global(lua_State *L, const char *name) {
    lua_getglobal(L, name);
    lua_pushcclosure(L, note_and_load, 1);
    lua_setglobal(L, name);
}

void pp_source_install(lua_State *L) {
    wrap_global(L, "dofile");
    wrap_global(L, "loadfile");
    lua_getglobal(L, "package");
    lua_getfield(L, -1, "searchers");
    lua_rawgeti(L, -1, 2);
    lua_pushcclosure(L, search_and_note, 1);
    lua_rawseti(L, -2, 2);
    for (lua_Integer i = (lua_Integer)lua_rawlen(L, -1); i >= 2; i--) {
        lua_rawgeti(L, -1, i);
        lua_rawseti(L, -2, i + 1);
    }
    lua_pushcfunction(L, search_beside);
    lua_rawseti(L, -2, 2);
    lua_pop(L, 2);
}
