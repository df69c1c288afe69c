/* cuda.library: host functions, from source or from a built library. */
#ifndef GPUBENCH_LIBRARY_H
#define GPUBENCH_LIBRARY_H

#include <lua.h>

/* Its upvalue is the script's resolver. */
int cuda_library(lua_State *L);

#endif
