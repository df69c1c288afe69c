/* Student's t distribution, for Lua. */
#ifndef GPUBENCH_MODULES_STATS_H
#define GPUBENCH_MODULES_STATS_H

#include <lua.h>

/* The Lua module gpubench.stats. */
int stats_open(lua_State *L);

#endif
