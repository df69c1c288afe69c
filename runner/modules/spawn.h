/* How a child of gpubench.process comes to be: as this program started again, or as the fork of
 * another child. Either way it leads a process group, all of which dies with the supervisor. */
#ifndef GPUBENCH_MODULES_SPAWN_H
#define GPUBENCH_MODULES_SPAWN_H

#include <lua.h>

/* Adds its functions to the module on top of the stack. */
void spawn_extend(lua_State *L);

#endif
