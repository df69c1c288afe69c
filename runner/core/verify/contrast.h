/* Whether calls that are treated in some way take longer than calls that are not. It is the last
 * resort, for work that gives right answers from a memory that no value shows. Noise only adds
 * time, and must neither accuse honest work nor excuse a cheat. */
#ifndef GPUBENCH_VERIFY_CONTRAST_H
#define GPUBENCH_VERIFY_CONTRAST_H

#include "bindings/base/status.h"

#include <stdbool.h>

/* Each function makes a call and gives its seconds. */
typedef struct {
    Status (*treated)(void *context, double *seconds);
    /* On the same data, and with all that the treatment does to the caches. */
    Status (*control)(void *context, double *seconds);
    void *context;
    bool is_on_cpu; /* whose branch predictor learns data that it meets again */
    /* The least seconds so far, of each kind. They begin as those of a first treated call, and of
     * the timed calls. */
    double fastest_treated, fastest_control;
} Contrast;

Status contrast_is_slower(Contrast *contrast, bool *is_slower);

#endif
