/* The Lua module gpubench.library: building, and the dynamic loader. */
#ifndef GPUBENCH_LIBRARY_NATIVE_H
#define GPUBENCH_LIBRARY_NATIVE_H

#include <lua.h>

int library_native_open(lua_State *L);

#endif
