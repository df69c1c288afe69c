/* A Verifier as a resource of its case, with Lua functions as the case's code.
 * runner/lua/types/verify.lua describes them. */
#ifndef GPUBENCH_MODULE_VERIFIER_H
#define GPUBENCH_MODULE_VERIFIER_H

#include "runner/core/verify/verifier.h"

#include <lua.h>

/* verifier(settings) */
int verifier_new(lua_State *L);

/* The one at `index`, ready to call its functions on this thread; NULL for nil. */
Verifier *verifier_at(lua_State *L, int index);

#endif
