/* Lets the runner's Lua run a program and read what it prints. */
#ifndef GPUBENCH_LUA_PROGRAM_H
#define GPUBENCH_LUA_PROGRAM_H

#include <lua.h>

/* The Lua module gpubench.program. */
int program_open(lua_State *L);

#endif
