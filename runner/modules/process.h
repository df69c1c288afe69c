/* Child processes of the runner, the socket to each, signals, and the limit on a child's heap. */
#ifndef GPUBENCH_PROCESS_H
#define GPUBENCH_PROCESS_H

#include <lua.h>

/* The Lua module gpubench.process. */
int process_open(lua_State *L);

#endif
