/* A range of bytes in any place, and whose it is. The functions here need the devices idle, or
 * their work on the current queue, and return when they are done. */
#ifndef GPUBENCH_REGION_H
#define GPUBENCH_REGION_H

#include "bindings/base/backend.h"

/* `backend` is NULL for pageable host memory. */
typedef struct {
    const Backend *backend;
    Memory memory;
} Region;

static inline Region region_part(Region region, size_t first, size_t bytes) {
    region.memory.offset += first;
    region.memory.bytes = bytes;
    return region;
}

static inline Region region_on_host(void *address, size_t bytes) {
    return (Region){NULL, {PLACE_HOST, address, 0, bytes}};
}

/* The back end on whose device it lies; NULL for the host, pinned or not. */
static inline const Backend *region_device(Region region) {
    return region.memory.place == PLACE_DEVICE ? region.backend : NULL;
}

/* Where it lies. Regions of different spaces never overlap. */
uintptr_t region_space(Region region);
uintptr_t region_start(Region region);
bool regions_overlap(Region a, Region b);

/* As many bytes as `like` has, on that device or the host, and as far from a word's start: only
 * then do equal contents have equal digests. */
Status region_allocate(const Backend *device, Region like, Region *region);

/* For what region_allocate gave, or for all zeros, which it leaves. */
void region_free(Region *region);

/* Between any two places. They have the same size. */
Status region_copy(Region to, Region from);

/* A new copy on that device or the host. On failure there is nothing to free. */
Status region_clone(const Backend *device, Region from, Region *copy);

/* On a device this only enqueues. */
Status region_set(Region region, unsigned char byte);

#endif
