/* The module gpubench.verify, which runner/lua/types/verify.lua describes. */
#ifndef GPUBENCH_MODULE_VERIFY_H
#define GPUBENCH_MODULE_VERIFY_H

#include <lua.h>

int verify_open(lua_State *L);

#endif
