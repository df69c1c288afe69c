/* Takes samples on one of the three clocks until the estimate is steady and as
 * precise as was asked. docs/measuring.md gives the method and its reasons. */
#ifndef GPUBENCH_MEASURE_H
#define GPUBENCH_MEASURE_H

#include "runner/core/timing/audit.h"
#include "runner/core/timing/host.h"
#include "runner/core/timing/work.h"

/* MEASURE_LOOP is on the host's clock too, and gives the pace of calls in a row. */
typedef enum { MEASURE_GPU, MEASURE_HOST, MEASURE_MANUAL, MEASURE_LOOP } MeasureClock;

enum { MEASURE_QUANTILES = 21 };

typedef struct {
    MeasureClock clock;
    bool cold;
    double dirty;     /* of a cold cache, as in Eviction */
    double precision; /* the interval's half-width, as a fraction of the estimate */
    double finest;    /* a half-width in seconds that is narrow enough on the GPU clock; or 0 */
    double min_time, max_time;
    /* If `brief_calls` is above 0, the time is also up after both so many calls and so long. */
    double brief_calls, brief_time;
    Bits seed;
    bool is_rough; /* do not wait for the card's clocks to settle */
    double cutoff; /* if above 0, sampling stops once a few samples are all longer */
    /* If above 0, what the work took once it had settled. Readings that agree need not settle. */
    double expected;
    Series *kept; /* optional: its values are replaced by the readings that count, in order */
} MeasureRequest;

typedef struct {
    Activity activity;
    double seconds; /* how long the call took on the host */
} FirstCall;

/* What lasts from one measurement to the next. */
typedef struct {
    Host host;
    double last_busy;  /* when a device was last known to be working, on the host's clock */
    double idle_watts; /* of the card; 0 until it is known */
    KnownTimer timers[MOST_TIMERS];
} Meter;

/* Times are per call of `run`, less the offset. */
typedef struct {
    double estimate, half_width, stdev, offset;
    double quantiles[MEASURE_QUANTILES];
    Resolution resolution; /* zeros for what does not apply */
    double issuing;        /* what the host spends on a call; 0 where it is not known */
    size_t samples, calls;
    double elapsed;
    const char *stop;
    bool precise, drifting;
    char ungated[ACTIVITY_REASON_SIZE];
    bool on_host; /* foreign code that could not be gated was timed there */
    Audit audit;
    Sample retake; /* for measure_again */
} Measurement;

/* How long a call may take behind the gate before it counts as stuck, given how long a call took
 * with no gate. */
double measure_patience(double call_seconds);

/* Calls the work once, untimed, and leaves the devices idle. Fails if `clock` cannot time it. */
Status measure_first_call(const Meter *meter, const Work *work, MeasureClock clock,
                          FirstCall *first);

/* The devices must be idle. */
Status measure(Meter *meter, const Work *work, const FirstCall *first,
               const MeasureRequest *request, Measurement *result);

/* Times one more call in the way that a measurement did, and leaves the devices idle. The offset is
 * not subtracted. */
Status measure_again(Sample retake, const Work *work, double *seconds);

#endif
