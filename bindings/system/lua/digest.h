/* The Lua module gpubench.digest: the hash of a file of any size, which is never held whole. */
#ifndef GPUBENCH_DIGEST_H
#define GPUBENCH_DIGEST_H

#include <lua.h>

int digest_open(lua_State *L);

#endif
