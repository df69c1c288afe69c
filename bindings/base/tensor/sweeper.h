/* Sweeps ranges of any size, alignment and place, with as few trips to a device as it can. */
#ifndef GPUBENCH_VERIFY_SWEEPER_H
#define GPUBENCH_VERIFY_SWEEPER_H

#include "bindings/base/backend.h"

/* Memory, and whose it is. `backend` is NULL for pageable host memory. */
typedef struct {
    const Backend *backend;
    Memory memory;
} Region;

static inline Region region_part(Region region, size_t first, size_t bytes) {
    region.memory.offset += first;
    region.memory.bytes = bytes;
    return region;
}

/* Where it lies. Regions of different spaces never overlap. */
uintptr_t region_space(Region region);
uintptr_t region_start(Region region);

/* These need the devices idle, or their work on the current queue. */
Status region_read(Region region, void *to);
Status region_set(Region region, unsigned char byte);

/* Begin with all zeros. */
typedef struct {
    Status status; /* the first failure */
    const Backend *backend;
    size_t count;
    SweepRange ranges[SWEEP_MOST_RANGES];
    Swept *into[SWEEP_MOST_RANGES];
    size_t heads[SWEEP_MOST_RANGES];
} Sweeper;

/* `into`, unless NULL, is complete after sweeper_finish, and counts bytes where a back end counts
 * words. Marked bytes are those of marked words, and those outside any whole word. */
void sweeper_add(Sweeper *sweeper, Region region, SweepAction action, unsigned char mark,
                 Swept *into);
Status sweeper_finish(Sweeper *sweeper);

#endif
