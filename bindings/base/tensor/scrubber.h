/* Scrubs ranges of any size, alignment and place, with as few trips to a device as it can. The
 * devices must be idle. */
#ifndef GPUBENCH_SCRUBER_H
#define GPUBENCH_SCRUBER_H

#include "bindings/base/tensor/tensor.h"

/* Begin with all zeros. */
typedef struct {
    Status status; /* the first failure */
    const Backend *backend;
    size_t count;
    ScrubRange ranges[SCRUB_MOST_RANGES];
    Scrubbed *into[SCRUB_MOST_RANGES];
    size_t heads[SCRUB_MOST_RANGES];
} Scrubber;

/* `into`, unless NULL, is complete after scrubber_finish, and counts bytes where a back end counts
 * words. Marked bytes are those of marked words, and those outside any whole word. */
void scrubber_add(Scrubber *scrubber, Region region, ScrubAction action, unsigned char mark,
                  Scrubbed *into);

/* Reads a tensor's elements, and not the gaps between them. */
void scrubber_read(Scrubber *scrubber, const Tensor *tensor, unsigned char mark, Scrubbed *into);

/* Sets every byte to `mark`, but those whose byte in `keep` is 0xFF. `keep` is all zeros for none,
 * or else is what region_allocate gave for this region on its own device. */
void scrubber_poison(Scrubber *scrubber, Region region, unsigned char mark, Region keep);

Status scrubber_finish(Scrubber *scrubber);

/* One read, from start to finish. */
Status scrub_tensor(const Tensor *tensor, unsigned char mark, Scrubbed *found);

#endif
