/* Reads a stored array straight into a host buffer, so that it is held once, outside Lua's heap. */
#ifndef GPUBENCH_ARRAY_H
#define GPUBENCH_ARRAY_H

#include <lua.h>

/* read_array(type, from, layout), as runner/lua/types/bindings.lua describes it. */
int array_read(lua_State *L);

#endif
