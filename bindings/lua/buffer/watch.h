/* Tells a Lua function how a `setup` makes its data, so that it can be made again from another
 * seed. runner/lua/types/verify.lua lists the events. */
#ifndef GPUBENCH_WATCH_H
#define GPUBENCH_WATCH_H

#include <lua.h>

/* watch(fn): from now on, or no longer for nil. */
int watch_set(lua_State *L);

/* Pops `count` values, and calls the function, if there is one, with the event and those. */
void watch_tell(lua_State *L, const char *event, int count);

#endif
