/* The measuring loop: takes samples on one of the three clocks until the estimate is steady and as
 * precise as was asked. docs/measuring.md gives the method and its reasons. */
#ifndef GPUBENCH_MEASURE_H
#define GPUBENCH_MEASURE_H

#include "bindings/base/activity.h"
#include "runner/timing/work.h"

typedef enum { MEASURE_GPU, MEASURE_HOST, MEASURE_MANUAL } MeasureClock;

enum { MEASURE_QUANTILES = 21 };

typedef struct {
    MeasureClock clock;
    bool cold;
    double precision; /* the interval's half-width, as a fraction of the estimate */
    double min_time, max_time;
    Bits seed;
    Activity first_call;
    double first_call_seconds; /* that it took on the host */
} MeasureRequest;

/* Times are per call of `run`, less the offset. */
typedef struct {
    double estimate, half_width, stdev, offset;
    double quantiles[MEASURE_QUANTILES];
    size_t samples;
    double elapsed;
    const char *stop;
    bool precise, drifting;
    char ungated[sizeof activity.stall];
} Measurement;

/* The work has been called once, and the devices are idle. */
Status measure(const Work *work, const MeasureRequest *request, Measurement *result);

#endif
