#include "bindings/lua/activity.h"

#include "bindings/lua/raise.h"

#include <stdio.h>

static const char graph; /* its address is the captured graph's key in the registry */

void activity_block(lua_State *L, const Backend *backend, const char *call) {
    Activity *activity = &state_of(L)->activity;
    if (state_of(L)->capturing)
        raise_error(L, "%s may wait for the device, so it cannot be captured in a graph", call);
    if (backend && !activity->backend)
        activity->touched = backend;
    /* Finding the line takes time, which the host's clock would count. */
    if (!activity->holder)
        return;
    char reason[ACTIVITY_REASON_SIZE];
    lua_Debug caller;
    if (lua_getstack(L, 1, &caller) && lua_getinfo(L, "Sl", &caller) && caller.currentline > 0)
        snprintf(reason, sizeof reason, "%s at %s:%d may wait for the device", call,
                 caller.short_src, caller.currentline);
    else
        snprintf(reason, sizeof reason, "%s may wait for the device", call);
    activity_note_stall(activity, reason);
}

void activity_capture_begin(lua_State *L, int index) {
    lua_pushvalue(L, index);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &graph);
    state_of(L)->capturing = true;
}

void activity_capture_end(lua_State *L) {
    state_of(L)->capturing = false;
    lua_pushnil(L);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &graph);
}

void activity_push_graph(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &graph);
}
