/* Lua values to and from JSON text: the Lua module gpubench.json. It streams through YAJL, as a
 * tree in between would take most of the time and memory that a file of 100,000 cases costs. */
#ifndef GPUBENCH_JSON_H
#define GPUBENCH_JSON_H

#include <lua.h>

/* The metatable of a table that is a JSON array even when it is empty. */
#define JSON_ARRAY_TYPE "gpubench.json.array"

enum { JSON_DEEPEST = 64 };

int json_open(lua_State *L);
int json_decode(lua_State *L);

#endif
