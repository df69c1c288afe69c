/* All that the bindings remember between calls. It hangs from the lua_State, so two Lua states in
 * one process share nothing here. Code that runs without a lua_State, such as a launch that C
 * replays, reaches it through its Resource. */
#ifndef GPUBENCH_LUA_STATE_H
#define GPUBENCH_LUA_STATE_H

#include "bindings/base/activity.h"
#include "bindings/lua/buffer/storage.h"
#include "bindings/lua/kernel/tally.h"

#include <lua.h>

enum {
    MOST_APIS = 4,
    /* Bounds the memory that is kept for a `run` which uploads from a new buffer each time. */
    MOST_UPLOADS = 16,
};

typedef struct {
    bool active;             /* a case is running */
    uint64_t epoch;          /* advances whenever a resource is released */
    struct Resource *newest; /* the head of the list of the case's open resources */
    size_t bytes, bytes_after_collection;
} Scope;

typedef struct {
    const Backend *items[MOST_APIS];
    size_t count;
} Backends;

typedef struct {
    int index;       /* of the device that this worker was given */
    Backends opened; /* stay open from case to case */
    Backends used;   /* by the running case */
} Devices;

typedef struct {
    Storage *sources[MOST_UPLOADS];
    size_t count;
} Uploads;

typedef struct {
    bool in_run;   /* an allocation is being timed, so it gets neither poison nor guards */
    bool may_save; /* the script is trusted */
    lua_Integer allocations; /* how many were made outside `run` */
    size_t most_host_bytes;  /* for one buffer */
    Bits seed, fills_made;   /* a random fill's seed is made from these two */
} Buffers;

typedef struct {
    Scope scope;
    Devices devices;
    Buffers buffers;
    Uploads uploads;
    Activity activity;
    bool capturing;   /* work is being recorded in a graph, and does not run */
    Tally *launches;  /* where launches are being counted; NULL in every timed call */
    Tally first_call; /* the launches of the case's first call */
    const struct ExpectListener *expect_listener; /* or NULL */
} BindingsState;

/* Call this once, before any binding and before any coroutine is made. The state lasts until
 * lua_close has run every finalizer. */
void state_create(lua_State *L);

/* Lua copies its extra space to each coroutine, and reading it costs one load. */
static inline BindingsState *state_of(lua_State *L) {
    return *(BindingsState **)lua_getextraspace(L);
}

#endif
