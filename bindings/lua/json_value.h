/* Jansson values as Lua values. Back ends describe themselves in these, having no lua_State. */
#ifndef GPUBENCH_JSON_VALUE_H
#define GPUBENCH_JSON_VALUE_H

#include <jansson.h>
#include <lua.h>

/* The metatable of a table that is a JSON array even when it is empty. */
#define JSON_ARRAY_TYPE "gpubench.json.array"

/* Hands `value` to a new userdata on the stack, so that an error cannot leak it. */
json_t *json_value_anchor(lua_State *L, json_t *value);

/* Frees the value anchored at `index` now: the collector cannot see how large it is. */
void json_value_drop(lua_State *L, int index);

/* Pushes a copy of `value`. A null becomes nil in an object, and false in an array. */
void json_value_push(lua_State *L, json_t *value);

#endif
