/* Starts the Lua state in which the runner's policy runs, for the command and for the library. */
#ifndef GPUBENCH_RUNNER_H
#define GPUBENCH_RUNNER_H

#include "bindings/base/status.h"

#include <lua.h>

/* Calls `body` in a new Lua state that has the native and embedded modules, and closes the state.
 * `body` is given `context` as a light userdata. Fails, with a traceback, if `body` raises. */
Status runner_call(lua_CFunction body, void *context);

/* Pushes what `require` gives for that name. */
void runner_push_module(lua_State *L, const char *name);

#endif
