#include "bindings/lua/facts.h"

#include <lauxlib.h>

void facts_push(lua_State *L, const Facts *facts) {
    if (facts->overflowed)
        luaL_error(L, "a description is longer than gpubench has room for");
    lua_newtable(L);
    for (const Fact *fact = facts->items; fact < facts->items + facts->count; fact++) {
        switch (fact->kind) {
        case FACT_INTEGER: lua_pushinteger(L, fact->integer); break;
        case FACT_NUMBER: lua_pushnumber(L, fact->number); break;
        case FACT_FLAG: lua_pushboolean(L, fact->integer != 0); break;
        case FACT_TEXT: lua_pushstring(L, fact->text); break;
        }
        if (fact->name)
            lua_setfield(L, -2, fact->name);
        else
            lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    }
}
