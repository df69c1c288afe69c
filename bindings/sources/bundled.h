/* The Lua module gpubench.embedded, which reads the files that are built into the binary. */
#ifndef GPUBENCH_BUNDLED_H
#define GPUBENCH_BUNDLED_H

#include <lua.h>

int bundled_open(lua_State *L);

#endif
