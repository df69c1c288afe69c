/* The module gpubench.toolkit: where the CUDA toolkit's programs and libraries are. */
#ifndef GPUBENCH_CUDA_LUA_TOOLKIT_H
#define GPUBENCH_CUDA_LUA_TOOLKIT_H

#include <lua.h>

int toolkit_open(lua_State *L);

#endif
