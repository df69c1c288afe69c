/* An allocation and the count of those that hold it: its buffer, and any array that foreign code
 * made of it. Nothing here touches Lua, so a hold may outlast its case and the Lua state. */
#ifndef GPUBENCH_STORAGE_H
#define GPUBENCH_STORAGE_H

#include "bindings/base/backend.h"

typedef struct Storage Storage;

/* How memory that foreign code owns is given back. */
typedef struct {
    void (*release)(void *context);
    void *context;
} Lender;

/* Both give a storage that is held once. `backend` is NULL for pageable host memory. A borrow
 * that fails has given the memory back. */
Status storage_allocate(const Backend *backend, Place place, size_t bytes, Storage **storage);
Status storage_borrow(const Backend *backend, Memory memory, Lender lender, Storage **storage);

/* The whole allocation, including any guards around the buffer. */
Memory storage_memory(const Storage *storage);

/* Its `release` is NULL unless the memory is borrowed. */
Lender storage_lender(const Storage *storage);

/* Any thread may call these two, at any time, and neither waits for a device. When the last hold
 * goes, pageable memory is released at once, and a back end's at the next storage_free_unheld. */
void storage_hold(Storage *storage);
void storage_let_go(Storage *storage);

/* Releases the back ends' memory that nobody holds, which waits for their devices. It is for the
 * script's thread. Buffers call it as a case begins, and as they get or free such memory. */
void storage_free_unheld(void);

#endif
