/* Sweeps ranges of any size, alignment and place, with as few trips to a device as it can. The
 * devices must be idle. */
#ifndef GPUBENCH_SWEEPER_H
#define GPUBENCH_SWEEPER_H

#include "bindings/base/tensor/tensor.h"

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

/* Reads a tensor's elements, and not the gaps between them. */
void sweeper_read(Sweeper *sweeper, const Tensor *tensor, unsigned char mark, Swept *into);

/* Sets every byte to `mark`, but those whose byte in `keep` is 0xFF. `keep` is all zeros for none,
 * or else is what region_allocate gave for this region on its own device. */
void sweeper_poison(Sweeper *sweeper, Region region, unsigned char mark, Region keep);

Status sweeper_finish(Sweeper *sweeper);

/* One read, from start to finish. */
Status sweep_tensor(const Tensor *tensor, unsigned char mark, Swept *found);

#endif
