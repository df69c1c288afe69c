/* The buffer methods that give or change a shape and strides. */
#ifndef GPUBENCH_BUFFER_SHAPE_H
#define GPUBENCH_BUFFER_SHAPE_H

#include "bindings/lua/buffer/buffer.h"

/* Reads the list of dimensions at `index`, and raises unless they make `count` elements. */
Shape shape_check(lua_State *L, int index, size_t count);

int buffer_reshape(lua_State *L);
int buffer_permute(lua_State *L);
int buffer_list_shape(lua_State *L);
int buffer_list_strides(lua_State *L);

#endif
