/* The calls that explain a case: traced ones, and the passes that read the card's counters. Each is
 * made as a timed one is, after `reset` and in the same state of the cache. */
#ifndef GPUBENCH_EXPLAIN_H
#define GPUBENCH_EXPLAIN_H

#include "runner/core/timing/measure.h"

typedef struct {
    const Backend *backend; /* which has a profiler */
    const Host *host;
    const Work *work;
    const FirstCall *first;
    bool cold;
    bool hold;     /* so that the gaps in a call are the device's, and not the host's */
    bool unrolled; /* graphs are launched node by node */
} Subject;

/* Traces `count` calls, after one that warms the tracer. The caller frees them, whatever the
 * status.
 */
enum { MOST_TRACED_CALLS = 7 };
Status explain_trace(const Subject *subject, Timeline *calls, size_t count);

/* `values` takes the metrics of each range in turn. */
Status explain_count(const Subject *subject, const CountRequest *request, double *values);

#endif
