/* Refuses a key that a table of options does not know, and suggests the nearest one. */
#ifndef GPUBENCH_KEYS_H
#define GPUBENCH_KEYS_H

#include <lua.h>

/* Raises unless the value at `index` is a table whose keys are all in `known`, which ends with
 * NULL. `what` names the table in the message. */
void keys_check(lua_State *L, int index, const char *const known[], const char *what);

/* The Lua module gpubench.keys. */
int keys_open(lua_State *L);

#endif
