/* buffer:save: a NumPy .npy file of version 1.0, written a piece at a time. */
#ifndef GPUBENCH_BUFFER_SAVE_H
#define GPUBENCH_BUFFER_SAVE_H

#include "bindings/lua/buffer/buffer.h"

int buffer_save(lua_State *L);

#endif
