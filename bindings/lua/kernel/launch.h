/* Bound launches: a kernel with its shape and arguments, checked once and then called cheaply. */
#ifndef GPUBENCH_LAUNCH_H
#define GPUBENCH_LAUNCH_H

#include <lua.h>

enum { LAUNCH_DEFAULT_BLOCK = 256 };

/* kernel:bind { ... } and kernel:launch { ... }. */
int launch_bind(lua_State *L);
int launch_now(lua_State *L);

/* The __call of any class that has a `call`: work(stream). */
int launch_call(lua_State *L);

#endif
