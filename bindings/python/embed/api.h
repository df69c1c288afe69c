/* The native module gpubench.python, on which init.lua builds python.module. */
#ifndef GPUBENCH_PYTHON_API_H
#define GPUBENCH_PYTHON_API_H

#include <lua.h>

int python_open(lua_State *L);

#endif
