#include "bindings/lua/json_value.h"

#include <lauxlib.h>

void json_value_drop(lua_State *L, int index) {
    json_t **slot = lua_touserdata(L, index);
    json_decref(*slot);
    *slot = NULL;
}

static int collect(lua_State *L) {
    json_value_drop(L, 1);
    return 0;
}

json_t *json_value_anchor(lua_State *L, json_t *value) {
    json_t **slot = lua_newuserdatauv(L, sizeof(json_t *), 0);
    *slot = value;
    if (luaL_newmetatable(L, "gpubench.json.anchor")) {
        lua_pushcfunction(L, collect);
        lua_setfield(L, -2, "__gc");
    }
    lua_setmetatable(L, -2);
    if (!value)
        luaL_error(L, "out of host memory");
    return value;
}

static void push_array(lua_State *L, json_t *array) {
    size_t count = json_array_size(array);
    lua_createtable(L, (int)count, 0);
    for (size_t i = 0; i < count; i++) {
        json_t *item = json_array_get(array, i);
        json_value_push(L, json_typeof(item) == JSON_NULL ? json_false() : item);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    if (count == 0) {
        luaL_newmetatable(L, JSON_ARRAY_TYPE);
        lua_setmetatable(L, -2);
    }
}

static void push_object(lua_State *L, json_t *object) {
    const char *key = NULL;
    json_t *item = NULL;
    lua_createtable(L, 0, (int)json_object_size(object));
    json_object_foreach(object, key, item) {
        json_value_push(L, item);
        lua_setfield(L, -2, key);
    }
}

void json_value_push(lua_State *L, json_t *value) {
    luaL_checkstack(L, 3, "JSON is nested too deeply");
    switch (json_typeof(value)) {
    case JSON_OBJECT: push_object(L, value); break;
    case JSON_ARRAY: push_array(L, value); break;
    case JSON_STRING:
        lua_pushlstring(L, json_string_value(value), json_string_length(value));
        break;
    case JSON_INTEGER: lua_pushinteger(L, json_integer_value(value)); break;
    case JSON_REAL: lua_pushnumber(L, json_real_value(value)); break;
    case JSON_NULL: lua_pushnil(L); break;
    default: lua_pushboolean(L, json_is_true(value));
    }
}
