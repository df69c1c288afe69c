/* Remembers a case's random fills, so that an input can be given new data of the same kind. */
#ifndef GPUBENCH_VERIFY_REFILL_H
#define GPUBENCH_VERIFY_REFILL_H

#include "bindings/base/tensor/sweeper.h"

enum { MOST_FILLS = 64 };

/* A part of what one fill made. */
typedef struct {
    Region region;
    Pattern pattern;
    size_t first; /* of the fill's elements */
} Refill;

/* No two of them overlap. */
typedef struct {
    Refill items[MOST_FILLS];
    size_t count;
} Refills;

void refills_forget(void);

/* It ignores a pattern that is not random. */
void refills_note(Region region, const Pattern *pattern);

/* Adds the parts of `input` that still hold exactly what a random fill put there. What has been
 * sorted or patched since is no longer of that kind, and is left out. */
Status refills_find(Region input, Refills *found);

/* Fills them with the n-th set of data, and waits. Set 0 is the script's own. */
Status refills_apply(const Refills *refills, Bits set);

#endif
