#include "runner/core/timing/explain.h"

#include "runner/core/timing/sample.h"

#include <stdlib.h>
#include <string.h>

/* Far more than any set of metrics takes. */
enum { MOST_PASSES = 1000 };

static Status call_on(const Subject *subject, const Timer *timer, bool hold) {
    Sample sample = {.work = subject->work,
                     .calls = 1,
                     .span = SPAN_DEVICE,
                     .host = subject->host,
                     .timer = timer,
                     .flush = subject->cold ? FLUSH_QUEUED : FLUSH_NONE,
                     .hold = hold,
                     .patience = measure_patience(subject->first->seconds)};
    subject->profiler->unroll_graphs(subject->unrolled);
    Status status = sample_take(&sample, &(Reading){0});
    subject->profiler->unroll_graphs(false);
    return status;
}

/* The first call is never held, since a tracer may wait for the device when it meets a kernel. */
static Status take_traced(const Subject *subject, size_t count) {
    for (size_t i = 0; i < count; i++)
        TRY(call_on(subject, subject->profiler->tracing(), subject->hold && i > 0));
    return STATUS_OK;
}

Status explain_trace(const Subject *subject, Timeline *calls, size_t count) {
    const Profiler *profiler = subject->profiler;
    Timeline all[1 + MOST_TRACED_CALLS] = {0};
    TRY(profiler->tracing()->prepare(subject->cold));
    TRY(profiler->trace_begin());
    Status taken = take_traced(subject, 1 + count);
    char *problem = taken == STATUS_OK ? NULL : strdup(status_message());
    Status ended = profiler->trace_end(all, 1 + count);
    if (problem)
        status_set("%s", problem);
    free(problem);
    timeline_free(&all[0]);
    memcpy(calls, all + 1, count * sizeof *calls);
    return taken == STATUS_OK ? ended : taken;
}

static Status take_passes(const Subject *subject) {
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        TRY(call_on(subject, subject->profiler->counting(), false));
        if (subject->profiler->has_counted())
            return STATUS_OK;
    }
    return status_unavailable("the counters need over %d passes; ask for fewer", MOST_PASSES);
}

Status explain_count(const Subject *subject, const CountRequest *request, double *values) {
    const Profiler *profiler = subject->profiler;
    TRY(profiler->counting()->prepare(subject->cold));
    TRY(profiler->count_begin(request));
    Status taken = take_passes(subject);
    Status ended = profiler->count_end(taken == STATUS_OK ? values : NULL);
    return taken == STATUS_OK ? ended : taken;
}
