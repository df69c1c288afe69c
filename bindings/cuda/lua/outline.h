/* gpubench.outline: what kernels a source has, and what they take. It needs no device. */
#ifndef GPUBENCH_CUDA_OUTLINE_H
#define GPUBENCH_CUDA_OUTLINE_H

#include <lua.h>

int outline_open(lua_State *L);

#endif
