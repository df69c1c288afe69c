/* Reads what a shared library offers and needs, without loading it: loading would run its code. */
#ifndef GPUBENCH_LIBRARY_DESCRIBE_H
#define GPUBENCH_LIBRARY_DESCRIBE_H

#include <lua.h>

/* `describe` of runner/lua/types/library.lua. */
int library_describe(lua_State *L);

#endif
