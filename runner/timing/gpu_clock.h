/* Takes samples on the device's own clock: each behind a gate, so that the host's delays are not in
 * it, and shuffled with samples of the least work of its kind, which give the timer's own cost. */
#ifndef GPUBENCH_GPU_CLOCK_H
#define GPUBENCH_GPU_CLOCK_H

#include "runner/timing/method.h"
#include "runner/timing/sample.h"
#include "runner/timing/series.h"

typedef struct {
    const Work *work;
    const Host *host;
    Method method;
    bool cold;
    double patience; /* how long `run` may take to enqueue before it counts as stuck */
    Bits shuffle;

    char ungated[ACTIVITY_REASON_SIZE]; /* why the gate was given up; empty while it holds */
    size_t spoiled;
    Series references;
    double reference_cost;
} GpuClock;

/* Adds one reading to `readings`; first empties it if the gate has just been given up. */
Status gpu_clock_sample(GpuClock *clock, Series *readings);

/* The timer's own cost in those readings, and its interval; zeros where none is known. */
Status gpu_clock_offset(GpuClock *clock, double *offset, double *half_width);

#endif
