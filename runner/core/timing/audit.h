/* Checks that the readings of foreign code (a library or a Python function) left none of its work
 * out. Work "strays" when it runs outside the timer's two stamps, on another stream for example.
 * The audit comes after the readings, so it also finds work that began to stray while they were
 * taken. */
#ifndef GPUBENCH_AUDIT_H
#define GPUBENCH_AUDIT_H

#include "runner/core/timing/gpu_clock.h"

/* Times are per call. */
typedef struct {
    double busy;   /* of the device, for work that is timed on the host; 0 if unknown */
    double unseen; /* the most that the readings may have left out; 0 after a trace */
    bool lacks_kernel;
    char untraced[ACTIVITY_REASON_SIZE]; /* why there is no trace; empty if there is one */
} Audit;

/* Audits readings that were taken behind the gate and gave `estimate`. Gives up the gate unless
 * they covered all the work. Fails if the code gave the device no work. */
Status audit_gated(GpuClock *clock, double estimate, Audit *audit);

/* Audits readings that were taken on the host's clock. Fails if work arrives after the wait that
 * ends a reading, or if the code gave the device no work. */
Status audit_ungated(const GpuClock *clock, double estimate, Audit *audit);

#endif
