/* The module gpubench.cache; runner/lua/types/cache.lua describes it. */
#ifndef GPUBENCH_CACHE_API_H
#define GPUBENCH_CACHE_API_H

#include <lua.h>

int cache_api_open(lua_State *L);

#endif
