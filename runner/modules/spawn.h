/* The functions of gpubench.process that start a child, and that a child calls as it begins. */
#ifndef GPUBENCH_MODULES_SPAWN_H
#define GPUBENCH_MODULES_SPAWN_H

#include <lua.h>

/* Adds its functions to the module on top of the stack. */
void spawn_extend(lua_State *L);

#endif
