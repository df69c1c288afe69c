#include "runner/modules/stats.h"

#include "runner/core/statistics/stats.h"

#include <lauxlib.h>
#include <math.h>

static double check_degrees(lua_State *L) {
    double degrees = luaL_checknumber(L, 2);
    luaL_argcheck(L, degrees > 0 && isfinite(degrees), 2, "degrees of freedom must be positive");
    return degrees;
}

static int t_tail(lua_State *L) {
    lua_pushnumber(L, stats_t_tail(luaL_checknumber(L, 1), check_degrees(L)));
    return 1;
}

static int t_critical(lua_State *L) {
    double tail = luaL_checknumber(L, 1);
    luaL_argcheck(L, tail > 0 && tail <= 0.5, 1, "a tail is above 0 and at most 0.5");
    lua_pushnumber(L, stats_t_critical(tail, check_degrees(L)));
    return 1;
}

int stats_open(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"t_tail", t_tail}, {"t_critical", t_critical}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
