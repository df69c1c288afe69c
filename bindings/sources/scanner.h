/* Lua's wrapper of directives.h. */
#ifndef GPUBENCH_SCANNER_H
#define GPUBENCH_SCANNER_H

#include <lua.h>

/* The Lua module gpubench.scanner. */
int scanner_open(lua_State *L);

#endif
