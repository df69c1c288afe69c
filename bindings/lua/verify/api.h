/* The module gpubench.verify, which runner/lua/types/verify.lua describes. */
#ifndef GPUBENCH_VERIFY_API_H
#define GPUBENCH_VERIFY_API_H

#include <lua.h>

int verify_open(lua_State *L);

#endif
