/* Makes sure that the readings of foreign code left none of its work out. It follows the readings,
 * so that it also finds work which began to stray while they were taken. */
#ifndef GPUBENCH_AUDIT_H
#define GPUBENCH_AUDIT_H

#include "runner/core/timing/gpu_clock.h"

/* Times are per call. */
typedef struct {
    double busy;   /* of the device, for work that is timed on the host; 0 if unknown */
    double unseen; /* the most that the readings may have left out; 0 after a trace */
    bool lacks_kernel;
    char untraced[ACTIVITY_REASON_SIZE]; /* why there was no trace; empty if there was */
} Audit;

/* For readings behind the gate, which gave `estimate`. Gives up the gate unless they held all the
 * work. Fails if there was none. */
Status audit_gated(GpuClock *clock, double estimate, Audit *audit);

/* For readings on the host. Fails if work comes after the wait that ends them, or there is none. */
Status audit_ungated(const GpuClock *clock, double estimate, Audit *audit);

#endif
