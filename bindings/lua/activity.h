/* The record in which the bindings note the running script's activity, and whether that activity
 * is being captured in a graph. */
#ifndef GPUBENCH_LUA_ACTIVITY_H
#define GPUBENCH_LUA_ACTIVITY_H

#include "bindings/base/activity.h"

#include <lua.h>

extern Activity activity;

/* Starts the record afresh, under the shut gate of `holder` unless that is NULL. */
static inline void activity_begin(const Timer *holder) {
    activity = (Activity){.holder = holder};
}

/* Call this before enqueuing work. */
static inline void activity_enqueue(const Backend *backend, Queue *queue, WorkKind kind) {
    activity_note_work(&activity, backend, queue, kind);
}

/* Call this before anything that may wait for the device. Raises while a graph is captured. */
void activity_block(lua_State *L, const Backend *backend, const char *call);

/* The same where there is no script line to name, and no way to refuse. */
static inline void activity_stall(const char *reason) {
    activity_note_stall(&activity, reason);
}

/* While a graph is captured, work is recorded rather than run. `index` is the graph's resource. */
void activity_capture_begin(lua_State *L, int index);
void activity_capture_end(lua_State *L);
bool activity_capturing(void);

/* Pushes the graph that is being captured. */
void activity_push_graph(lua_State *L);

#endif
