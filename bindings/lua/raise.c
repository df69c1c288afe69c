#include "bindings/lua/raise.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Noreturn void throw_top(lua_State *L) {
    lua_error(L);
    abort();
}

void raise_push_where(lua_State *L) {
    lua_Debug frame;
    int level = 1;
    while (lua_getstack(L, level, &frame) && lua_getinfo(L, "Sl", &frame) &&
           frame.source[0] == '=' && (level > 1 || frame.currentline > 0))
        level++;
    luaL_where(L, level);
}

void raise_error(lua_State *L, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    raise_push_where(L);
    lua_pushstring(L, text);
    lua_concat(L, 2);
    throw_top(L);
}

/* Counts the reason on top of the stack as a skip, and turns it into the error's text. */
static void note_skip(lua_State *L) {
    luaL_getsubtable(L, LUA_REGISTRYINDEX, RAISE_SKIPS);
    lua_pushvalue(L, -2);
    lua_pushvalue(L, -1);
    lua_rawget(L, -3);
    lua_Integer count = lua_tointeger(L, -1);
    lua_pop(L, 1);
    lua_pushinteger(L, count + 1);
    lua_rawset(L, -3);
    lua_pop(L, 1);
    lua_pushliteral(L, "skipped: ");
    lua_insert(L, -2);
    lua_concat(L, 2);
}

static void note_if_fatal(lua_State *L, Status status) {
    if (status != STATUS_FATAL)
        return;
    lua_pushvalue(L, -1);
    lua_setfield(L, LUA_REGISTRYINDEX, RAISE_FATAL);
}

void raise_push(lua_State *L, Status status) {
    lua_pushstring(L, status_message());
    luaL_checkstack(L, 3, NULL);
    if (status == STATUS_UNAVAILABLE)
        note_skip(L);
    note_if_fatal(L, status);
}

void raise_status(lua_State *L, Status status) {
    /* The message first: anything that allocates may run a finalizer, which may replace it. */
    raise_push(L, status);
    raise_push_where(L);
    lua_insert(L, -2);
    lua_concat(L, 2);
    note_if_fatal(L, status);
    throw_top(L);
}

const char *value_text(lua_State *L, int index) {
    index = lua_absindex(L, index);
    switch (lua_type(L, index)) {
    case LUA_TNONE: return lua_pushliteral(L, "nil");
    case LUA_TSTRING:
        if (lua_rawlen(L, index) > 40 || strlen(lua_tostring(L, index)) != lua_rawlen(L, index))
            return lua_pushfstring(L, "a string of %I bytes", (lua_Integer)lua_rawlen(L, index));
        return lua_pushfstring(L, "the string '%s'", lua_tostring(L, index));
    case LUA_TNIL:
    case LUA_TNUMBER:
    case LUA_TBOOLEAN: return luaL_tolstring(L, index, NULL);
    case LUA_TUSERDATA:
        if (luaL_getmetafield(L, index, "__name") == LUA_TSTRING)
            return lua_pushfstring(L, "a %s", lua_tostring(L, -1));
        return lua_pushliteral(L, "a userdata");
    default: return lua_pushfstring(L, "a %s", luaL_typename(L, index));
    }
}

lua_Integer value_integer(lua_State *L, int index, const char *what, lua_Integer low,
                          lua_Integer high) {
    int whole = 0;
    lua_Integer value = lua_type(L, index) == LUA_TNUMBER ? lua_tointegerx(L, index, &whole) : 0;
    if (whole && value >= low && value <= high)
        return value;
    if (high == LUA_MAXINTEGER)
        raise_error(L, "%s must be a whole number of at least %lld, not %s", what, low,
                    value_text(L, index));
    raise_error(L, "%s must be a whole number from %lld to %lld, not %s", what, low, high,
                value_text(L, index));
}

bool option_push(lua_State *L, int index, const char *key) {
    index = lua_absindex(L, index);
    lua_pushstring(L, key);
    return lua_rawget(L, index) != LUA_TNIL;
}

lua_Integer option_integer(lua_State *L, int index, const char *key, lua_Integer low,
                           lua_Integer high, lua_Integer otherwise) {
    lua_Integer value =
        option_push(L, index, key) ? value_integer(L, -1, key, low, high) : otherwise;
    lua_pop(L, 1);
    return value;
}

static bool push_typed(lua_State *L, int index, const char *key, int type) {
    bool present = option_push(L, index, key);
    if (present && lua_type(L, -1) != type)
        raise_error(L, "%s must be a %s, not %s", key, lua_typename(L, type), value_text(L, -1));
    return present;
}

double option_number(lua_State *L, int index, const char *key, double otherwise) {
    bool present = push_typed(L, index, key, LUA_TNUMBER);
    double value = present ? lua_tonumber(L, -1) : otherwise;
    if (present && !isfinite(value))
        raise_error(L, "%s must be a finite number", key);
    lua_pop(L, 1);
    return value;
}

bool option_boolean(lua_State *L, int index, const char *key) {
    bool value = push_typed(L, index, key, LUA_TBOOLEAN) && lua_toboolean(L, -1);
    lua_pop(L, 1);
    return value;
}

const char *option_string(lua_State *L, int index, const char *key) {
    const char *value = push_typed(L, index, key, LUA_TSTRING) ? lua_tostring(L, -1) : NULL;
    lua_pop(L, 1);
    return value;
}

int option_choice(lua_State *L, int index, const char *key, const char *const choices[]) {
    const char *value = option_string(L, index, key);
    for (int i = 0; choices[i]; i++) {
        if (!value || strcmp(value, choices[i]) == 0)
            return i;
    }
    luaL_Buffer list;
    luaL_buffinit(L, &list);
    for (int i = 0; choices[i]; i++) {
        luaL_addstring(&list, i == 0 ? "" : choices[i + 1] ? ", " : " or ");
        luaL_addstring(&list, choices[i]);
    }
    luaL_pushresult(&list);
    raise_error(L, "%s must be %s, not '%s'", key, lua_tostring(L, -1), value);
}
