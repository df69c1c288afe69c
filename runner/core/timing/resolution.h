/* Measures how finely a card's clock reads. Both figures differ from card to card. */
#ifndef GPUBENCH_GRAIN_H
#define GPUBENCH_GRAIN_H

#include "bindings/base/element_math.h"
#include "runner/core/timing/sample.h"

/* Sampling to below this would gain nothing on any card, and a tick of this length is fine. */
#define FINEST_SECONDS 35e-9

typedef struct {
    double tick; /* of which readings are multiples; 0 where none shows */
    /* The card notices the end of work only now and then, at moments that are fixed within a
     * process. So however many samples are taken, 95% of estimates are off by up to this much.
     *
     * On Hopper no pause before the work moves those moments. A pause that is a dependent launch
     * does, but then the reading gains or loses up to 1 us with the state of L2. A last stamp on
     * another stream does only on a warm cache, and kernels on several streams cost 0.18 us more.
     */
    double resolution;
} Grain;

/* Where nothing could be measured. */
#define FINEST_GRAIN ((Grain){0, FINEST_SECONDS})

static inline bool grain_is_coarse(Grain grain) {
    return grain.tick > 2 * FINEST_SECONDS;
}

/* Has a sample begin at no particular point of a coarse tick, where its timer can. */
void grain_dither(Grain grain, Bits *draws, Sample *sample);

/* Takes samples like `like`, which is held, of work of several lengths. Unavailable where the gate
 * does not hold. */
Status grain_measure(Sample like, Grain *grain);

/* The longest step of which most readings are multiples, or 0. It sorts them. */
double grain_find_tick(double *readings, size_t count);

#endif
