/* The memory entries of the CUDA back end; backend.h describes them. */
#ifndef GPUBENCH_CUDA_MEMORY_H
#define GPUBENCH_CUDA_MEMORY_H

#include "bindings/cuda/device/state.h"

/* With unified addressing, pinned memory has the same address on the device. */
static inline CUdeviceptr memory_device_address(Memory memory) {
    return (uintptr_t)memory.handle + memory.offset;
}

Status memory_alloc(Device *cuda, Place place, size_t bytes, Memory *memory);
void memory_free(Device *cuda, Memory memory);
Status memory_copy(Device *cuda, Memory to, Memory from, Queue *queue);
Status memory_set(Device *cuda, Memory to, unsigned char byte, Queue *queue);
Status memory_fill(Device *cuda, Memory to, const Pattern *pattern, Queue *queue);
Status memory_assign(Device *cuda, const ElementWalk *to, const ElementWalk *from, Bits count,
                     Queue *queue);
Status memory_scales(Device *cuda, const Comparison *how);
Status memory_compare(Device *cuda, const Comparison *how, Mismatches *found);

#endif
