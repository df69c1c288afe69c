/* expect(buffer, number | buffer | function, tolerances): the check of a result. */
#ifndef GPUBENCH_EXPECT_H
#define GPUBENCH_EXPECT_H

#include <lua.h>

int expect_buffer(lua_State *L);

#endif
