/* What a script asks of the devices, noted by the bindings as it goes. The measuring loop reads
 * this to choose how to time `run`, and is told before any call that would wait behind its gate. */
#ifndef GPUBENCH_ACTIVITY_H
#define GPUBENCH_ACTIVITY_H

#include "bindings/base/backend.h"

#include <lua.h>

/* The driver's queue holds about 1,000 commands; a launch into a full queue waits. */
enum { ACTIVITY_MOST_HELD = 500 };

typedef struct {
    const Backend *touched; /* by any call */
    const Backend *backend; /* that was given work */
    Queue *queue;           /* likewise */
    bool several_backends, several_queues;
    bool uses_host_memory;
    unsigned kinds; /* a bit for each WorkKind */
    size_t operations;
    char stall[256]; /* the first reason why work could not be held back; empty for none */
} Activity;

extern Activity activity;

/* Starts a new record. `on_stall`, unless NULL, is called before the first call that may wait. */
void activity_begin(void (*on_stall)(void));

/* Call this before enqueuing work. */
void activity_enqueue(const Backend *backend, Queue *queue, WorkKind kind);

/* Call this before anything that may wait for the device. Raises while a graph is captured. */
void activity_block(lua_State *L, const Backend *backend, const char *call);

/* The same where there is no script line to name, and no way to refuse. */
void activity_stall(const char *reason);

/* While a graph is captured, work is recorded rather than run. `index` is the graph's resource;
 * activity_keep makes it need another, and does nothing at other times. */
void activity_capture_begin(lua_State *L, int index);
void activity_capture_end(lua_State *L);
bool activity_capturing(void);
void activity_keep(lua_State *L, int index);

WorkKind activity_memset_kind(size_t bytes);

#endif
