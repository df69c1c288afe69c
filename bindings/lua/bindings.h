/* Assembles the bindings into the globals of a script. */
#ifndef GPUBENCH_BINDINGS_H
#define GPUBENCH_BINDINGS_H

#include <lua.h>

/* The Lua module gpubench.bindings. */
int bindings_open(lua_State *L);

#endif
