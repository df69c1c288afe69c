#include "bindings/base/activity.h"

#include "bindings/lua/scope.h"

#include <stdio.h>

Activity activity;

static void (*stall_handler)(void);
static bool capturing; /* its address is the graph's key in the registry */

void activity_begin(void (*on_stall)(void)) {
    activity = (Activity){0};
    stall_handler = on_stall;
}

void activity_stall(const char *reason) {
    if (activity.stall[0])
        return;
    snprintf(activity.stall, sizeof activity.stall, "%s", reason);
    if (stall_handler)
        stall_handler();
}

void activity_enqueue(const Backend *backend, Queue *queue, WorkKind kind) {
    if (activity.operations++ > 0) {
        activity.several_backends |= backend != activity.backend;
        activity.several_queues |= queue != activity.queue;
    }
    activity.touched = activity.backend = backend;
    activity.queue = queue;
    activity.kinds |= 1U << kind;
    activity.uses_host_memory |= kind == WORK_HOST_COPY;
    if (activity.operations == ACTIVITY_MOST_HELD + 1)
        activity_stall("it enqueues over 500 operations, more than the driver can hold back (a "
                       "graph counts as one)");
}

void activity_block(lua_State *L, const Backend *backend, const char *call) {
    if (capturing)
        raise_error(L, "%s may wait for the device, so it cannot be captured in a graph", call);
    if (backend && !activity.backend)
        activity.touched = backend;
    if (activity.stall[0])
        return;
    char reason[sizeof activity.stall];
    lua_Debug caller;
    if (lua_getstack(L, 1, &caller) && lua_getinfo(L, "Sl", &caller) && caller.currentline > 0)
        snprintf(reason, sizeof reason, "%s at %s:%d may wait for the device", call,
                 caller.short_src, caller.currentline);
    else
        snprintf(reason, sizeof reason, "%s may wait for the device", call);
    activity_stall(reason);
}

void activity_capture_begin(lua_State *L, int index) {
    lua_pushvalue(L, index);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &capturing);
    capturing = true;
}

void activity_capture_end(lua_State *L) {
    capturing = false;
    lua_pushnil(L);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &capturing);
}

bool activity_capturing(void) {
    return capturing;
}

void activity_keep(lua_State *L, int index) {
    if (!capturing)
        return;
    index = lua_absindex(L, index);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &capturing);
    resource_need(L, -1, index);
    lua_pop(L, 1);
}

WorkKind activity_memset_kind(size_t bytes) {
    return bytes <= 4096 ? WORK_SMALL_MEMSET : bytes >= 65536 ? WORK_LARGE_MEMSET : WORK_OTHER;
}
