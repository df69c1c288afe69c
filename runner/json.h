/* Lua values to and from strict JSON, through Jansson. */
#ifndef GPUBENCH_JSON_H
#define GPUBENCH_JSON_H

#include <lua.h>

/* The Lua module gpubench.json. */
int json_open(lua_State *L);

#endif
