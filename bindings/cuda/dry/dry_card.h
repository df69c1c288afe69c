/* The card that the dry driver pretends to be. There is one for each process, since the driver's
 * functions take no argument that could carry it. */
#ifndef GPUBENCH_CUDA_DRY_CARD_H
#define GPUBENCH_CUDA_DRY_CARD_H

#include "bindings/cuda/device/architecture.h"

#include <stdbool.h>

enum { DRY_SM_COUNT = 132 };

typedef struct {
    int cc;
    bool loads_any; /* code that was compiled for any other architecture loads too */
} DryCard;

extern DryCard dry_card;

/* Its limits. An architecture that is not known gets the roomiest, so that nothing is refused. */
const Architecture *dry_architecture(void);

#endif
