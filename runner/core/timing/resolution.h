/* Measures the resolution of a card's clock: its tick, and the error that no number of samples
 * removes. Both differ from card to card. */
#ifndef GPUBENCH_RESOLUTION_H
#define GPUBENCH_RESOLUTION_H

#include "bindings/base/element_math.h"
#include "runner/core/timing/sample.h"

/* Sampling to below this would gain nothing on any card. A tick of up to twice this does not count
 * as coarse. */
#define FINEST_SECONDS 35e-9

typedef struct {
    double tick; /* readings are multiples of this; 0 if they show no steps */
    /* The card notices the end of work only now and then, at moments that are fixed within a
     * process. So however many samples are taken, 95% of estimates are off by up to this much.
     *
     * On Hopper no pause before the work moves those moments. A pause that is a dependent launch
     * does, but then the reading gains or loses up to 1 us with the state of L2. A last stamp on
     * another stream does only on a warm cache, and kernels on several streams cost 0.18 us more.
     */
    double seconds;
} Resolution;

/* Where nothing could be measured. */
#define FINEST_RESOLUTION ((Resolution){0, FINEST_SECONDS})

static inline bool resolution_is_coarse(Resolution resolution) {
    return resolution.tick > 2 * FINEST_SECONDS;
}

/* On a coarse clock, puts a random pause before the sample, so that it begins at a random point of
 * a tick. Does nothing for a timer that cannot idle. */
void resolution_dither(Resolution resolution, Bits *draws, Sample *sample);

/* Times work of several lengths, in samples with the settings of `like`, which must be held.
 * Unavailable where the gate does not hold. */
Status resolution_measure(Sample like, Resolution *resolution);

/* The longest step of which most readings are multiples, or 0. Sorts the readings in place. */
double resolution_find_tick(double *readings, size_t count);

#endif
