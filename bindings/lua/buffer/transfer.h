/* Moves a buffer's bytes: the methods copy_from, download and memset, and their C counterparts. */
#ifndef GPUBENCH_BUFFER_TRANSFER_H
#define GPUBENCH_BUFFER_TRANSFER_H

#include "bindings/lua/buffer/buffer.h"

/* Waits until the host may use the buffer's contents. `call` names the binding that asks. */
void buffer_settle(lua_State *L, const Buffer *buffer, const char *call);

/* Copies elements to pageable memory. The buffer must be in C order, and settled. */
Status buffer_read(const Buffer *buffer, size_t first, size_t count, void *to);

/* Sets each element of `to` to the value nearest that of `from`, whatever their types and strides.
 * It is asynchronous only where both are on one device, and its back end has `assign`. */
void buffer_assign(lua_State *L, const Buffer *to, const Buffer *from, Queue *queue);

/* Returns `index` if the buffer there is in C order. Otherwise it pushes a copy in C order, and
 * returns the copy's index. */
int buffer_in_c_order(lua_State *L, int index);

int buffer_copy_from(lua_State *L);
int buffer_download(lua_State *L);
int buffer_memset(lua_State *L);

#endif
