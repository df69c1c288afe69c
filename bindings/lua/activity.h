/* Notes what the running script asks of the devices, and whether a graph is capturing it. */
#ifndef GPUBENCH_LUA_ACTIVITY_H
#define GPUBENCH_LUA_ACTIVITY_H

#include "bindings/lua/state.h"

/* Call this before enqueuing work. */
static inline void activity_enqueue(BindingsState *state, const Backend *backend, Queue *queue,
                                    WorkKind kind) {
    activity_note_work(&state->activity, backend, queue, kind);
}

/* Call this before anything that may wait for the device. Raises while a graph is captured. */
void activity_block(lua_State *L, const Backend *backend, const char *call);

/* While a graph is captured, work is recorded rather than run. `index` is the graph's resource. */
void activity_capture_begin(lua_State *L, int index);
void activity_capture_end(lua_State *L);

/* Pushes the graph that is being captured. */
void activity_push_graph(lua_State *L);

#endif
