/* Reads one member of a zip archive as a stream, inflating it on the way. */
#ifndef GPUBENCH_MEMBER_H
#define GPUBENCH_MEMBER_H

#include <lua.h>

/* files.open_member(from, member), as runner/lua/types/system/files.lua describes it. */
int member_open(lua_State *L);

#endif
