#include "bindings/sources/cache/api.h"

#include "bindings/sources/cache/cache.h"
#include "bindings/system/scratch.h"

#include <lauxlib.h>

static int open_folder(lua_State *L) {
    cache_open(luaL_checkstring(L, 1), (size_t)luaL_checkinteger(L, 2), luaL_checkstring(L, 3));
    return 0;
}

static int set_manner(lua_State *L) {
    static const char *const names[] = {
        [CACHE_WAIT] = "wait", [CACHE_GO_ON] = "go on", [CACHE_GIVE_UP] = "give up", NULL};
    cache_set_manner((CacheManner)luaL_checkoption(L, 1, NULL, names));
    return 0;
}

static int was_busy(lua_State *L) {
    lua_pushboolean(L, cache_was_busy());
    return 1;
}

static int temporary_folder(lua_State *L) {
    const Scratch *scratch = NULL;
    lua_pushstring(L, scratch_of_process(&scratch) == STATUS_OK ? scratch->path : NULL);
    return 1;
}

int cache_api_open(lua_State *L) {
    static const luaL_Reg functions[] = {{"open", open_folder},
                                         {"set_manner", set_manner},
                                         {"was_busy", was_busy},
                                         {"temporary_folder", temporary_folder},
                                         {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
