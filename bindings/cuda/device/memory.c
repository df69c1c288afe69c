#include "bindings/cuda/device/memory.h"

#include "bindings/cuda/device/builtin.h"
#include "bindings/cuda/device/queue.h"

enum { WARP = 32, MOST_COMPARING_BLOCKS = 1024 };

Status memory_alloc(Device *cuda, Place place, size_t bytes, Memory *memory) {
    (void)cuda;
    *memory = (Memory){.place = place, .bytes = bytes};
    if (place == PLACE_PINNED) {
        CUresult result = cu.MemHostAlloc(&memory->handle, bytes, CU_MEMHOSTALLOC_DEVICEMAP);
        if (result == CUDA_ERROR_OUT_OF_MEMORY)
            return status_failed("cannot allocate %zu bytes: out of host memory to pin", bytes);
        return cuda_check(result, "cuMemHostAlloc");
    }
    CUdeviceptr address = 0;
    size_t free_bytes = 0, total_bytes = 0;
    CUresult result = cu.MemAlloc(&address, bytes);
    memory->handle = (void *)(uintptr_t)address;
    bool too_large = result == CUDA_ERROR_OUT_OF_MEMORY || result == CUDA_ERROR_INVALID_VALUE;
    if (too_large && cu.MemGetInfo(&free_bytes, &total_bytes) == CUDA_SUCCESS)
        return status_failed(
            "cannot allocate %zu bytes: out of device memory (%zu MiB of %zu are free)", bytes,
            free_bytes >> 20, total_bytes >> 20);
    return cuda_check(result, "cuMemAlloc");
}

void memory_free(Device *cuda, Memory memory) {
    (void)cuda;
    /* cuda.h does not promise that a free waits for work which still uses the memory. */
    cu.CtxSynchronize();
    if (memory.place == PLACE_PINNED)
        cu.MemFreeHost(memory.handle);
    else
        cu.MemFree((uintptr_t)memory.handle);
}

Status memory_copy(Device *cuda, Memory to, Memory from, Queue *queue) {
    CUstream stream = NULL;
    TRY(queue_enter(cuda, queue, &stream));
    CUdeviceptr target = memory_device_address(to), source = memory_device_address(from);
    cuda->latest_was_download = to.place != PLACE_DEVICE;
    if (from.place != PLACE_DEVICE)
        TRY(CU(MemcpyHtoDAsync, target, memory_address(from), to.bytes, stream));
    else if (to.place == PLACE_DEVICE)
        TRY(CU(MemcpyDtoDAsync, target, source, to.bytes, stream));
    else
        TRY(CU(MemcpyDtoHAsync, memory_address(to), source, to.bytes, stream));
    /* The driver may be done with pageable memory when it returns, but does not promise that. */
    bool is_pageable = from.place == PLACE_HOST || to.place == PLACE_HOST;
    return is_pageable ? CU(StreamSynchronize, stream) : STATUS_OK;
}

Status memory_set(Device *cuda, Memory to, unsigned char byte, Queue *queue) {
    CUstream stream = NULL;
    TRY(queue_enter(cuda, queue, &stream));
    return CU(MemsetD8Async, memory_device_address(to), byte, to.bytes, stream);
}

Status memory_fill(Device *cuda, Memory to, const Pattern *pattern, Queue *queue) {
    CUstream stream = NULL;
    CUdeviceptr data = memory_device_address(to);
    Bits count = to.bytes / element_size(pattern->element);
    TRY(queue_enter(cuda, queue, &stream));
    Builtin kernel = pattern->kind == PATTERN_NORMAL   ? BUILTIN_NORMAL
                     : pattern->element == ELEMENT_F32 ? BUILTIN_FILL_F32
                                                       : BUILTIN_FILL;
    return builtin_launch(cuda, kernel, count, stream, (void *[]){&data, &count, (void *)pattern});
}

Status memory_assign(Device *cuda, const ElementWalk *to, const ElementWalk *from, Bits count,
                     Queue *queue) {
    CUstream stream = NULL;
    TRY(queue_enter(cuda, queue, &stream));
    return builtin_launch(cuda, BUILTIN_ASSIGN, count, stream,
                          (void *[]){(void *)to, (void *)from, &count});
}

Status memory_scales(Device *cuda, const Comparison *how) {
    CUstream stream = NULL;
    TRY(queue_enter(cuda, NULL, &stream));
    return builtin_launch(cuda, BUILTIN_SCALES, (how->rows + 1) * WARP, stream,
                          (void *[]){(void *)how});
}

/* The launch may have fewer blocks than there are parts, and the others then stay empty. */
static Status compare_into(Device *cuda, Memory parts, const Comparison *how, Mismatches *found) {
    CUstream stream = NULL;
    CUdeviceptr address = memory_device_address(parts);
    Mismatches fetched[MOST_COMPARING_BLOCKS];
    size_t blocks = parts.bytes / sizeof *fetched;
    bool f32 = how->got.element == ELEMENT_F32 && how->wanted.element == ELEMENT_F32;
    TRY(memory_set(cuda, parts, 0, NULL));
    TRY(queue_enter(cuda, NULL, &stream));
    TRY(builtin_launch(cuda, f32 ? BUILTIN_COMPARE_F32 : BUILTIN_COMPARE, blocks * BUILTIN_BLOCK,
                       stream, (void *[]){(void *)how, &address}));
    memset(fetched, 0, parts.bytes);
    TRY(memory_copy(cuda, (Memory){PLACE_HOST, fetched, 0, parts.bytes}, parts, NULL));
    *found = (Mismatches){0};
    for (size_t block = 0; block < blocks; block++)
        mismatches_add(found, &fetched[block]);
    return STATUS_OK;
}

Status memory_compare(Device *cuda, const Comparison *how, Mismatches *found) {
    size_t blocks = (how->count + BUILTIN_BLOCK - 1) / BUILTIN_BLOCK;
    blocks = blocks < MOST_COMPARING_BLOCKS ? blocks : MOST_COMPARING_BLOCKS;
    Memory parts;
    TRY(memory_alloc(cuda, PLACE_DEVICE, blocks * sizeof *found, &parts));
    Status status = compare_into(cuda, parts, how, found);
    memory_free(cuda, parts);
    return status;
}
