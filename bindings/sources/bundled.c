#include "bindings/sources/bundled.h"

#include "bindings/sources/embedded.h"

#include <lauxlib.h>
#include <string.h>

static int read_file(lua_State *L) {
    const EmbeddedFile *file = embedded_find(luaL_checkstring(L, 1));
    if (file)
        lua_pushlstring(L, file->text, (size_t)(file->end - file->text));
    else
        lua_pushnil(L);
    return 1;
}

static int list_files(lua_State *L) {
    size_t length = 0;
    const char *prefix = luaL_checklstring(L, 1, &length);
    lua_Integer found = 0;
    lua_newtable(L);
    for (size_t i = 0; i < embedded_count; i++) {
        if (strncmp(embedded_files[i].name, prefix, length) == 0) {
            lua_pushstring(L, embedded_files[i].name);
            lua_rawseti(L, -2, ++found);
        }
    }
    return 1;
}

int bundled_open(lua_State *L) {
    static const luaL_Reg functions[] = {{"read", read_file}, {"list", list_files}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
