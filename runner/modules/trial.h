/* Puts what a case's setup returned through its first call, its check and the measuring loop. */
#ifndef GPUBENCH_TRIAL_H
#define GPUBENCH_TRIAL_H

#include <lua.h>

/* The Lua module gpubench.trial. */
int trial_open(lua_State *L);

#endif
