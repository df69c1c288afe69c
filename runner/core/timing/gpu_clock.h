/* Takes samples on the device's own clock: each behind a gate, so that the host's delays are not in
 * it, and mixed with "calibrations": samples of the least work of the same kind, such as an empty
 * kernel. The calibrations give the timer's own cost, the "offset", which is subtracted. Foreign
 * code that cannot be gated is timed on the host, whose wait covers every queue. */
#ifndef GPUBENCH_GPU_CLOCK_H
#define GPUBENCH_GPU_CLOCK_H

#include "runner/core/timing/method.h"
#include "runner/core/timing/resolution.h"
#include "runner/core/timing/sample.h"
#include "runner/core/timing/series.h"

typedef struct {
    const Work *work;
    const Host *host;
    Method method;
    bool cold;
    bool may_rest;   /* before the first sample, if earlier work has slowed the card */
    double dirty;    /* as in Eviction */
    double patience; /* how long `run` may take to enqueue before it counts as stuck */
    Bits shuffle;
    Resolution resolution;

    char ungated[ACTIVITY_REASON_SIZE]; /* why the gate was given up; empty while it holds */
    bool foreign;                       /* the work has called foreign code */
    size_t spoiled;
    Series calibrations;
    double calibration_cost;
} GpuClock;

/* A timer's resolution with a warm and with a cold cache. Each is measured once in a process. */
enum { MOST_TIMERS = 4 };
typedef struct {
    const Timer *timer;
    Resolution resolutions[2];
    double idling; /* for recovery_await */
} KnownTimer;

/* Call this once `method` is chosen. It sets `resolution`, from `known` or by measuring. */
Status gpu_clock_prepare(GpuClock *clock, KnownTimer known[MOST_TIMERS], Series *readings);

/* The error of an estimate that no number of samples removes. */
double gpu_clock_resolution(const GpuClock *clock, double offset);

/* How the work, or anything to be compared with it, is now sampled between the timer's stamps. */
Sample gpu_clock_device_sample(const GpuClock *clock, const Work *work);

/* The same, but on the host's clock once foreign work has lost the gate. */
Sample gpu_clock_next_sample(const GpuClock *clock, const Work *work);

void gpu_clock_give_up_gate(GpuClock *clock, const char *reason);

static inline bool gpu_clock_is_on_host(const GpuClock *clock) {
    return clock->foreign && clock->ungated[0];
}

/* Adds one reading to `readings`; first empties it if the way of timing has just changed.
 * `issuing` gains the host's seconds in that call. */
Status gpu_clock_sample(GpuClock *clock, Series *readings, Series *issuing);

/* The timer's own cost in those readings, and its interval; zeros where none is known. */
Status gpu_clock_offset(GpuClock *clock, double *offset, double *half_width);

#endif
