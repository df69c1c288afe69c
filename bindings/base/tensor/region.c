#include "bindings/base/tensor/region.h"

#include <stdlib.h>

enum { WORD = 4 };

static bool has_address(Region region) {
    return !region_device(region) || region.backend->has_addresses;
}

uintptr_t region_space(Region region) {
    return has_address(region) ? 0 : (uintptr_t)region.memory.handle;
}

uintptr_t region_start(Region region) {
    return has_address(region) ? (uintptr_t)memory_address(region.memory) : region.memory.offset;
}

bool regions_overlap(Region a, Region b) {
    uintptr_t first = region_start(a), second = region_start(b);
    return region_space(a) == region_space(b) && first < second + b.memory.bytes &&
           second < first + a.memory.bytes;
}

Status region_allocate(const Backend *device, Region like, Region *region) {
    size_t lead = region_start(like) % WORD, bytes = lead + like.memory.bytes;
    Region made = {device, {PLACE_HOST, NULL, 0, bytes}};
    *region = (Region){0};
    if (device)
        TRY(device->alloc(device->state, PLACE_DEVICE, bytes, &made.memory));
    else if (!(made.memory.handle = malloc(bytes)))
        return status_no_memory();
    *region = region_part(made, lead, like.memory.bytes);
    return STATUS_OK;
}

void region_free(Region *region) {
    if (region->backend)
        region->backend->free(region->backend->state, region->memory);
    else
        free(region->memory.handle);
    *region = (Region){0};
}

/* Pinned memory is taken for pageable, as it may be another API's. */
static Memory memory_of(Region region) {
    Memory memory = region.memory;
    memory.place = region_device(region) ? PLACE_DEVICE : PLACE_HOST;
    return memory;
}

static Status copy_between_apis(Region to, Region from) {
    Region between;
    TRY(region_clone(NULL, from, &between));
    Status status = region_copy(to, between);
    region_free(&between);
    return status;
}

Status region_copy(Region to, Region from) {
    const Backend *target = region_device(to), *source = region_device(from);
    if (target && source && target != source)
        return copy_between_apis(to, from);
    if (!target && !source) {
        memmove(memory_address(to.memory), memory_address(from.memory), to.memory.bytes);
        return STATUS_OK;
    }
    const Backend *copier = target ? target : source;
    TRY(copier->copy(copier->state, memory_of(to), memory_of(from), NULL));
    return target ? target->wait(target->state) : STATUS_OK;
}

Status region_clone(const Backend *device, Region from, Region *copy) {
    TRY(region_allocate(device, from, copy));
    Status status = region_copy(*copy, from);
    if (status != STATUS_OK)
        region_free(copy);
    return status;
}

Status region_set(Region region, unsigned char byte) {
    if (region_device(region))
        return region.backend->memset(region.backend->state, region.memory, byte, NULL);
    memset(memory_address(region.memory), byte, region.memory.bytes);
    return STATUS_OK;
}
