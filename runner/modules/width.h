/* How many columns of a terminal a text takes: the Lua module gpubench.width. */
#ifndef GPUBENCH_WIDTH_H
#define GPUBENCH_WIDTH_H

#include <lua.h>

int width_open(lua_State *L);

#endif
