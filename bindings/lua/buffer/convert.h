/* buffer:convert: a new buffer in the same place, with each element rounded to another type. */
#ifndef GPUBENCH_BUFFER_CONVERT_H
#define GPUBENCH_BUFFER_CONVERT_H

#include "bindings/lua/buffer/buffer.h"

int buffer_convert(lua_State *L);

#endif
