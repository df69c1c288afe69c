/* CUPTI gives its times by the clock that was last registered with it. That counts nanoseconds at
 * first, but PyTorch's profiler leaves one there that counts the CPU's cycles.
 *
 * gpubench measures that clock's rate, and registers none of its own. CUPTI keeps memory for every
 * registration, and may afterwards give the first records of a trace by another clock. */
#ifndef GPUBENCH_CUDA_CUPTI_CLOCK_H
#define GPUBENCH_CUDA_CUPTI_CLOCK_H

#include "bindings/base/profile/operations.h"

/* One moment, by CUPTI's clock and by the host's. */
typedef struct {
    uint64_t count;
    double seconds;
} CuptiMoment;

CuptiMoment cupti_clock_now(void);

/* Makes nanoseconds of the times of a trace that began then, and has just ended. */
void cupti_clock_convert(CuptiMoment began, Timeline *timeline);

#endif
