/* What the dynamic loader has loaded for a library: the Lua module gpubench.loaded. */
#ifndef GPUBENCH_LIBRARY_LOADED_H
#define GPUBENCH_LIBRARY_LOADED_H

#include <lua.h>

int loaded_open(lua_State *L);

#endif
