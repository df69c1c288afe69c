/* Facts as a Lua table. */
#ifndef GPUBENCH_LUA_FACTS_H
#define GPUBENCH_LUA_FACTS_H

#include "bindings/base/facts.h"

#include <lua.h>

void facts_push(lua_State *L, const Facts *facts);

#endif
