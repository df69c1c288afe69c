#include "bindings/lua/keys.h"

#include <ctype.h>
#include <lauxlib.h>
#include <stdbool.h>
#include <string.h>

enum { LONGEST_KEY = 64, MOST_KEYS = 64 };

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Edits between two names, ignoring case; swapping two neighbours is one edit. */
static size_t distance(const char *a, const char *b) {
    size_t rows = least(strlen(a), LONGEST_KEY), columns = least(strlen(b), LONGEST_KEY);
    size_t cost[LONGEST_KEY + 1][LONGEST_KEY + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            size_t best =
                least(least(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differ);
            bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
            cost[i][j] = swapped ? least(best, cost[i - 2][j - 2] + 1) : best;
        }
    }
    return cost[rows][columns];
}

static const char *nearest(const char *name, const char *const known[]) {
    const char *best = known[0];
    for (size_t i = 0; known[i]; i++) {
        if (distance(name, known[i]) < distance(name, best))
            best = known[i];
    }
    return best;
}

static bool is_known(const char *name, const char *const known[]) {
    for (size_t i = 0; known[i]; i++) {
        if (strcmp(name, known[i]) == 0)
            return true;
    }
    return false;
}

/* Pushes the first unknown key and a message about it, or nothing. */
static bool find_unknown(lua_State *L, int index, const char *const known[], const char *what) {
    for (lua_pushnil(L); lua_next(L, index);) {
        lua_pop(L, 1);
        if (lua_type(L, -1) != LUA_TSTRING) {
            lua_pushfstring(L, "%s has a value without a key; write key = value", what);
            return true;
        }
        const char *name = lua_tostring(L, -1);
        if (!is_known(name, known)) {
            lua_pushfstring(L, "unknown key '%s' in %s; did you mean '%s'?", name, what,
                            nearest(name, known));
            return true;
        }
    }
    return false;
}

void keys_check(lua_State *L, int index, const char *const known[], const char *what) {
    if (!lua_istable(L, index))
        luaL_error(L, "%s takes a table, not %s", what, luaL_typename(L, index));
    if (find_unknown(L, lua_absindex(L, index), known, what))
        luaL_error(L, "%s", lua_tostring(L, -1));
}

static void read_known(lua_State *L, int index, const char *known[MOST_KEYS + 1]) {
    luaL_checktype(L, index, LUA_TTABLE);
    size_t count = lua_rawlen(L, index);
    luaL_argcheck(L, count > 0 && count <= MOST_KEYS, index, "too few or too many keys");
    for (size_t i = 0; i < count; i++) {
        luaL_argcheck(L, lua_rawgeti(L, index, (lua_Integer)i + 1) == LUA_TSTRING, index,
                      "keys are strings");
        known[i] = lua_tostring(L, -1); /* the list keeps it alive */
        lua_pop(L, 1);
    }
    known[count] = NULL;
}

static int unknown(lua_State *L) {
    const char *known[MOST_KEYS + 1];
    luaL_checktype(L, 1, LUA_TTABLE);
    read_known(L, 2, known);
    return find_unknown(L, 1, known, luaL_checkstring(L, 3)) ? 2 : 0;
}

static int edits(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)distance(luaL_checkstring(L, 1), luaL_checkstring(L, 2)));
    return 1;
}

int keys_open(lua_State *L) {
    static const luaL_Reg functions[] = {{"unknown", unknown}, {"distance", edits}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
