#include "bindings/lua/state.h"

#include <unistd.h>

static int collect(lua_State *L) {
    tally_clear(&state_of(L)->first_call);
    return 0;
}

void state_create(lua_State *L) {
    size_t host_bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    BindingsState *state = lua_newuserdatauv(L, sizeof *state, 0);
    *state = (BindingsState){.scope.epoch = 1, .buffers.most_host_bytes = host_bytes};
    *(BindingsState **)lua_getextraspace(L) = state;
    lua_createtable(L, 0, 1);
    lua_pushcfunction(L, collect);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    lua_setfield(L, LUA_REGISTRYINDEX, "gpubench.state");
}
