#include "bindings/cuda/lua/toolkit.h"

#include "bindings/cuda/compile/tools.h"

#include <lauxlib.h>

static int find_program(lua_State *L) {
    const char *name = luaL_checkstring(L, 1);
    char path[PATH_MAX];
    lua_pushstring(L, tool_find_on_path(name, path) || tool_find(name, path) ? path : NULL);
    return 1;
}

int toolkit_open(lua_State *L) {
    static const luaL_Reg functions[] = {{"find_program", find_program}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
