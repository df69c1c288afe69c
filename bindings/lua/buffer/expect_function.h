/* Compares a buffer with a Lua function of the index, which is asked about every element. */
#ifndef GPUBENCH_EXPECT_FUNCTION_H
#define GPUBENCH_EXPECT_FUNCTION_H

#include "bindings/base/tensor/compare.h"

#include <lua.h>

/* The three are places on the stack. The mask, unless nil, is a buffer that fits the first. */
Outcome expect_function(lua_State *L, int got, int function, int mask, Tolerance tolerance);

#endif
