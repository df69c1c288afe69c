/* The memory entries of the CUDA back end; backend.h describes them. */
#ifndef GPUBENCH_CUDA_MEMORY_H
#define GPUBENCH_CUDA_MEMORY_H

#include "bindings/base/backend.h"
#include "bindings/cuda/device/driver.h"

/* With unified addressing, pinned memory has the same address on the device. */
static inline CUdeviceptr memory_device_address(Memory memory) {
    return (uintptr_t)memory.handle + memory.offset;
}

Status memory_alloc(Place place, size_t bytes, Memory *memory);
void memory_free(Memory memory);
Status memory_copy(Memory to, Memory from, Queue *queue);
bool memory_latest_was_download(void);
Status memory_set(Memory to, unsigned char byte, Queue *queue);
Status memory_fill(Memory to, const Pattern *pattern, Queue *queue);
Status memory_assign(const ElementWalk *to, const ElementWalk *from, Bits count, Queue *queue);
Status memory_scales(const Comparison *how);
Status memory_compare(const Comparison *how, Mismatches *found);

#endif
