#include "bindings/cuda/lua/toolkit.h"

#include "bindings/cuda/compile/toolkit.h"
#include "bindings/cuda/compile/tools.h"
#include "bindings/cuda/device/driver.h"
#include "bindings/lua/raise.h"

#include <lauxlib.h>

static int find_program(lua_State *L) {
    const char *name = luaL_checkstring(L, 1);
    char path[PATH_MAX];
    lua_pushstring(L, program_find_on_path(name, path) || tool_find(name, path) ? path : NULL);
    return 1;
}

static int share_with_python(lua_State *L) {
    toolkit_pin_nvrtc();
    for (int i = 1; i <= lua_gettop(L); i++)
        raise_unless_ok(L, toolkit_prefer(luaL_checkstring(L, i)));
    return 0;
}

static int driver_is_started(lua_State *L) {
    lua_pushboolean(L, cuda_driver_is_started());
    return 1;
}

int toolkit_open(lua_State *L) {
    static const luaL_Reg functions[] = {{"find_program", find_program},
                                         {"share_with_python", share_with_python},
                                         {"driver_is_started", driver_is_started},
                                         {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
