#include "bindings/lua/buffer/watch.h"

#include "bindings/lua/activity.h"

static const char watcher; /* its address is the function's key in the registry */

int watch_set(lua_State *L) {
    lua_settop(L, 1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &watcher);
    return 0;
}

void watch_tell(lua_State *L, const char *event, int count) {
    /* Work that is captured in a graph has not run yet. */
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &watcher) == LUA_TNIL || state_of(L)->capturing) {
        lua_pop(L, count + 1);
        return;
    }
    lua_pushstring(L, event);
    lua_rotate(L, -count - 2, 2);
    lua_call(L, count + 1, 0);
}
