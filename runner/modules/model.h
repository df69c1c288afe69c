/* The module gpubench.model: kriging.h for the search. */
#ifndef GPUBENCH_MODEL_H
#define GPUBENCH_MODEL_H

#include <lua.h>

int model_open(lua_State *L);

#endif
