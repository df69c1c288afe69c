#include "runner/json.h"

#include "bindings/json_value.h"

#include <float.h>
#include <lauxlib.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

enum { DEEPEST = 64 };

/* Text that is not UTF-8 keeps its ASCII, and has a question mark for each other byte. */
static json_t *from_string(lua_State *L, int index) {
    size_t length = 0;
    const char *text = lua_tolstring(L, index, &length);
    json_t *valid = json_stringn(text, length);
    char *plain = valid ? NULL : malloc(length + 1);
    if (!plain)
        return valid;
    for (size_t i = 0; i < length; i++)
        plain[i] = (char)(text[i] & 0x80 ? '?' : text[i]);
    valid = json_stringn(plain, length);
    free(plain);
    return valid;
}

static bool is_array(lua_State *L, int index) {
    if (lua_rawlen(L, index) > 0)
        return true;
    if (!lua_getmetatable(L, index))
        return false;
    luaL_getmetatable(L, JSON_ARRAY_TYPE);
    bool marked = lua_rawequal(L, -1, -2);
    lua_pop(L, 2);
    return marked;
}

/* A table comes back empty; `fill` completes it once something owns it. */
static json_t *create(lua_State *L, int index) {
    switch (lua_type(L, index)) {
    case LUA_TNIL: return json_null();
    case LUA_TBOOLEAN: return json_boolean(lua_toboolean(L, index));
    case LUA_TSTRING: return from_string(L, index);
    case LUA_TTABLE: return is_array(L, index) ? json_array() : json_object();
    case LUA_TNUMBER:
        if (lua_isinteger(L, index))
            return json_integer(lua_tointeger(L, index));
        return isfinite(lua_tonumber(L, index)) ? json_real(lua_tonumber(L, index)) : json_null();
    default: luaL_error(L, "JSON cannot hold a %s", luaL_typename(L, index)); return NULL;
    }
}

static void fill(lua_State *L, json_t *container, int depth);

static void fill_array(lua_State *L, json_t *array, int depth) {
    lua_Integer count = (lua_Integer)lua_rawlen(L, -1);
    for (lua_Integer i = 1; i <= count; i++) {
        lua_rawgeti(L, -1, i);
        json_t *item = create(L, -1);
        if (json_array_append_new(array, item) != 0)
            luaL_error(L, "out of host memory");
        fill(L, item, depth + 1);
        lua_pop(L, 1);
    }
}

static void fill_object(lua_State *L, json_t *object, int depth) {
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
        if (lua_type(L, -2) != LUA_TSTRING)
            luaL_error(L, "a JSON object cannot have a %s as a key", luaL_typename(L, -2));
        json_t *key = from_string(L, -2);
        const char *name = lua_pushstring(L, json_string_value(key));
        json_decref(key);
        json_t *item = create(L, -2);
        if (json_object_set_new(object, name, item) != 0)
            luaL_error(L, "out of host memory");
        lua_pop(L, 1);
        fill(L, item, depth + 1);
    }
}

/* Copies the contents of the table on top of the stack, if it is one. */
static void fill(lua_State *L, json_t *container, int depth) {
    if (depth > DEEPEST)
        luaL_error(L, "a table is nested too deeply for JSON, or holds itself");
    luaL_checkstack(L, 5, NULL);
    if (json_is_array(container))
        fill_array(L, container, depth);
    else if (json_is_object(container))
        fill_object(L, container, depth);
}

static int append(const char *text, size_t size, void *buffer) {
    luaL_addlstring(buffer, text, size);
    return 0;
}

/* Whether every real in `value` reads back the same from DBL_DIG digits. Jansson has one precision
 * for a whole document, and at the 17 digits that always suffice 0.1 is 0.10000000000000001. */
static bool has_short_reals(json_t *value) {
    if (json_is_real(value)) {
        char text[32];
        snprintf(text, sizeof text, "%.*g", DBL_DIG, json_real_value(value));
        return strtod(text, NULL) == json_real_value(value);
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!has_short_reals(json_array_get(value, i)))
            return false;
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        if (!has_short_reals(json_object_iter_value(at)))
            return false;
    return true;
}

static int encode(lua_State *L) {
    size_t flags =
        JSON_ENCODE_ANY | JSON_SORT_KEYS | (lua_toboolean(L, 2) ? JSON_INDENT(2) : JSON_COMPACT);
    lua_Integer digits = luaL_optinteger(L, 3, 0);
    lua_settop(L, 1);
    json_t *root = json_value_anchor(L, create(L, 1));
    lua_pushvalue(L, 1);
    fill(L, root, 0);
    if (digits == 0)
        digits = has_short_reals(root) ? DBL_DIG : DBL_DECIMAL_DIG;
    flags |= JSON_REAL_PRECISION(digits);
    luaL_Buffer buffer;
    luaL_buffinit(L, &buffer);
    if (json_dump_callback(root, append, &buffer, flags) != 0)
        return luaL_error(L, "out of host memory");
    luaL_pushresult(&buffer);
    json_value_drop(L, 2);
    return 1;
}

static int decode(lua_State *L) {
    size_t length = 0;
    const char *text = luaL_checklstring(L, 1, &length);
    lua_settop(L, 1);
    json_error_t error;
    json_t *root = json_loadb(text, length, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
    if (!root) {
        lua_pushnil(L);
        lua_pushfstring(L, "line %d, column %d: %s", error.line, error.column, error.text);
        lua_pushboolean(L, json_error_code(&error) == json_error_premature_end_of_input);
        return 3;
    }
    json_value_push(L, json_value_anchor(L, root));
    json_value_drop(L, 2);
    return 1;
}

static int array(lua_State *L) {
    if (lua_isnoneornil(L, 1))
        lua_newtable(L);
    luaL_checktype(L, -1, LUA_TTABLE);
    luaL_setmetatable(L, JSON_ARRAY_TYPE);
    return 1;
}

int json_open(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"encode", encode}, {"decode", decode}, {"array", array}, {NULL, NULL}};
    luaL_newmetatable(L, JSON_ARRAY_TYPE);
    luaL_newlib(L, functions);
    return 1;
}
