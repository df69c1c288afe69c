/* buffer:fill, with a number, a function of the index or random numbers. */
#ifndef GPUBENCH_BUFFER_FILL_H
#define GPUBENCH_BUFFER_FILL_H

#include "bindings/lua/buffer/buffer.h"

int buffer_fill(lua_State *L);

/* Fills all of the buffer's memory, on the current queue. */
void buffer_fill_with(lua_State *L, Buffer *buffer, const Pattern *pattern);

/* Restarts the sequence of random fills, as a case begins. */
void buffer_seed_fills(lua_State *L, Bits seed);

#endif
