/* What a back end provides for reading the card's counters, which explain a call. Using them
 * changes what work costs in the process, so nothing is timed afterwards. Whatever the machine does
 * not allow is unavailable, with the cause and the remedy. */
#ifndef GPUBENCH_PROFILER_H
#define GPUBENCH_PROFILER_H

#include "bindings/base/profile/samples.h"
#include "bindings/base/timer.h"

typedef enum { METRIC_COUNTER, METRIC_RATIO, METRIC_THROUGHPUT, METRIC_KINDS } MetricKind;

typedef struct {
    const char **items;
    size_t count;
} MetricNames;

/* The metrics that each chip has. The catalog needs no open device. The strings that it gives are
 * valid until the next `open`.
 */
typedef struct {
    Status (*chip_of)(int device, const char **chip);
    Status (*chips)(MetricNames *chips);
    Status (*open)(const char *chip);
    Status (*metrics)(MetricKind kind, MetricNames *metrics);
    /* A metric is asked for with one of these endings, such as ".sum". */
    Status (*endings)(MetricKind kind, const char *metric, MetricNames *endings);
    Status (*describe)(const char *metric, const char **description);
} Catalog;

typedef struct {
    MetricNames metrics;
    size_t kernels; /* how many a call launches */
    size_t ranges;  /* how many of the first kernels to count; 0 for the call as a whole */
    bool cold;
} CountRequest;

enum { MOST_COUNTED_KERNELS = 255 };

typedef struct {
    /* Call `prepare` before a case is set up. From then on its code stays loaded. A kernel in a
     * graph has no counters of its own, so the graphs that are made afterwards are launched node by
     * node while `unroll_graphs` is on. */
    Status (*prepare)(void);
    void (*unroll_graphs)(bool on);

    /* `counting` takes samples, none of them held, until `has_counted`. `count_end` follows a
     * `count_begin` that succeeded. It gives each range's metrics in turn, unless `values` is NULL.
     */
    Status (*count_begin)(Device *device, const CountRequest *request);
    Timer (*counting)(void);
    bool (*has_counted)(void);
    Status (*count_end)(double *values);
    /* The counters stay this process's after `count_end`, since taking them is slow. */
    void (*release_counters)(void);

    const Sampler *sampler;
    const Catalog *catalog;
} Profiler;

#endif
