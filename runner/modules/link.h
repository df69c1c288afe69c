/* The Link objects of gpubench.process, which wrap those of bindings/system/link.h. */
#ifndef GPUBENCH_MODULES_LINK_H
#define GPUBENCH_MODULES_LINK_H

#include "bindings/system/link.h"

#include <lua.h>

/* Pushes a closed link. */
Link *link_push(lua_State *L);
Link *link_check(lua_State *L, int index);

/* Adds its functions to the module on top of the stack. */
void link_extend(lua_State *L);

#endif
