/* What may stand in a case's `inputs` and `outputs`. */
#ifndef GPUBENCH_VERIFY_OPERAND_H
#define GPUBENCH_VERIFY_OPERAND_H

#include <lua.h>

/* describe_operand(value), which runner/lua/types/bindings.lua types. */
int operand_describe(lua_State *L);

#endif
