#include "runner/core/timing/audit.h"

#include "runner/core/statistics/stats.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Several calls, as work may stray in only some; fewer of long work. */
enum { MOST_CALLS = 5, TRACED_CALLS = 4, FEWEST_CALLS = 3 };
#define LONG_SECONDS 0.05

/* Two ways of timing the same work may differ by the gaps between streams, and by its own noise. */
#define LEAST_SLACK_SECONDS 5e-6
#define SLACK_FRACTION 0.05

static Status no_work(void) {
    return status_failed("run calls foreign code, which gave the device no work for the GPU clock "
                         "to time; to time the call itself, set clock = \"host\"");
}

static Status late_work(const char *what) {
    return status_failed("%s ran after run had returned and the device had been waited for, so no "
                         "time would cover it: run must wait for the threads that it starts, and "
                         "work in this device's primary context",
                         what);
}

static const Auditor *auditor_of(const GpuClock *clock) {
    return clock->method.backend->auditor;
}

static Sample sample_on(const GpuClock *clock, const Timer *timer, const Work *work, bool hold) {
    Sample sample = gpu_clock_device_sample(clock, work);
    sample.timer = timer;
    sample.hold = hold;
    return sample;
}

/* ---- By a trace ---- */

/* The first call is never held, since a tracer may wait for the device when it meets a kernel. */
static Status take_traced(const GpuClock *clock, bool hold, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Sample sample = sample_on(clock, auditor_of(clock)->tracing(), clock->work, hold && i > 0);
        sample.flush = clock->cold && !hold ? FLUSH_QUEUED : FLUSH_NONE;
        Reading reading;
        TRY(sample_take(&sample, &reading));
        if (reading.gate != GATE_AS_ASKED)
            return status_unavailable("a traced call cannot be held, as %s", reading.reason);
    }
    return STATUS_OK;
}

static Status trace(const GpuClock *clock, bool hold, TracedCall *calls, size_t count) {
    const Auditor *auditor = auditor_of(clock);
    TRY(auditor->trace_begin());
    Status taken = take_traced(clock, hold, count);
    char *problem = taken == STATUS_OK ? NULL : strdup(status_message());
    Status ended = auditor->trace_end(calls, count);
    if (problem)
        status_set("%s", problem);
    free(problem);
    return taken == STATUS_OK ? ended : taken;
}

/* The calls as one: the median of their busy times, and any stray. */
static Status trace_calls(const GpuClock *clock, bool hold, double estimate, TracedCall *all) {
    TracedCall calls[TRACED_CALLS];
    double busy[TRACED_CALLS];
    size_t count = estimate > LONG_SECONDS ? FEWEST_CALLS : TRACED_CALLS;
    TRY(trace(clock, hold, calls, count));
    *all = (TracedCall){0};
    for (size_t i = 0; i < count; i++) {
        busy[i] = calls[i].busy;
        all->operations += calls[i].operations;
        all->has_kernel |= calls[i].has_kernel;
        if (calls[i].stray[0])
            memcpy(all->stray, calls[i].stray, sizeof all->stray);
    }
    all->busy = stats_median(busy, count);
    return all->operations > 0 ? STATUS_OK : no_work();
}

/* ---- By holding every queue ---- */

typedef struct {
    double median, high; /* `high` is the second longest, so one mishap does not count */
    double spread;
} Readings;

static Status read_several(Sample sample, size_t count, Readings *readings) {
    double seconds[MOST_CALLS];
    for (size_t i = 0; i < count; i++) {
        Reading reading;
        TRY(sample_take(&sample, &reading));
        TRY(sample.work->wait(sample.work->context));
        if (reading.gate != GATE_AS_ASKED)
            return status_unavailable("%s", reading.reason);
        seconds[i] = reading.seconds;
    }
    stats_sort(seconds, count);
    *readings = (Readings){.median = stats_quantile(seconds, count, 0.5),
                           .high = seconds[count - 2],
                           .spread = seconds[count - 2] - seconds[0]};
    return STATUS_OK;
}

static Status run_nothing(void *backend, size_t calls, double *seconds) {
    (void)backend, (void)calls, (void)seconds;
    return STATUS_OK;
}

static Status run_least(void *backend, size_t calls, double *seconds) {
    (void)calls, (void)seconds;
    return ((const Backend *)backend)->timer->reference(WORK_KERNEL);
}

static Status wait_for(void *backend) {
    return ((const Backend *)backend)->wait();
}

/* What a timer reads of the work, of the least kernel, and of nothing. */
typedef struct {
    Readings work, least, nothing;
} Survey;

static Status survey(const GpuClock *clock, const Timer *timer, bool hold, double estimate,
                     Survey *found) {
    void *backend = (void *)clock->method.backend;
    const Work least = {.run = run_least, .wait = wait_for, .context = backend};
    const Work nothing = {.run = run_nothing, .wait = wait_for, .context = backend};
    size_t count = estimate > LONG_SECONDS ? FEWEST_CALLS : MOST_CALLS;
    TRY(read_several(sample_on(clock, timer, clock->work, hold), count, &found->work));
    TRY(read_several(sample_on(clock, timer, &least, hold), MOST_CALLS, &found->least));
    return read_several(sample_on(clock, timer, &nothing, hold), MOST_CALLS, &found->nothing);
}

/* Unavailable, with the reason, unless the gated readings can be shown to hold all the work. */
static Status compare_with_enclosed(const GpuClock *clock, double estimate, Audit *audit) {
    const Auditor *auditor = auditor_of(clock);
    if (!auditor->sees_all_queues())
        return status_unavailable("neither CUPTI nor a driver of CUDA 12.5 or later is at hand to "
                                  "show that it keeps to its stream");
    Survey own, all;
    TRY(survey(clock, clock->method.backend->timer, true, estimate, &own));
    TRY(survey(clock, auditor->enclosing(), true, estimate, &all));
    double seen = fmin(estimate, own.work.median - own.least.median);
    double slack = fmax(LEAST_SLACK_SECONDS, SLACK_FRACTION * seen) + 2 * all.least.spread;
    if (all.work.high - all.least.median > seen + slack)
        return status_unavailable("some of it runs on a stream that is not forked from "
                                  "cuda.current_stream() and joined to it");
    /* Joining every queue takes time of its own, behind which work can hide. */
    audit->unseen = slack + fmax(all.least.median - own.least.median, 0);
    bool is_empty = own.work.high < (own.nothing.median + own.least.median) / 2;
    return is_empty ? no_work() : STATUS_OK;
}

static Status look_for_late_work(const GpuClock *clock, double estimate) {
    Survey after;
    Status status = survey(clock, auditor_of(clock)->enclosing(), false, estimate, &after);
    if (status != STATUS_OK)
        return status == STATUS_UNAVAILABLE ? STATUS_OK : status;
    double slack = fmax(LEAST_SLACK_SECONDS, after.least.median) + 2 * after.least.spread;
    return after.work.median > after.least.median + slack ? late_work("some work") : STATUS_OK;
}

/* ---- The verdicts ---- */

static Status examine_gated(const GpuClock *clock, double estimate, Audit *audit) {
    TracedCall traced;
    Status status = trace_calls(clock, true, estimate, &traced);
    if (status == STATUS_UNAVAILABLE) {
        snprintf(audit->untraced, sizeof audit->untraced, "%s", status_message());
        return compare_with_enclosed(clock, estimate, audit);
    }
    TRY(status);
    if (traced.stray[0])
        return status_unavailable("%s runs on a stream that is not forked from "
                                  "cuda.current_stream() and joined to it",
                                  traced.stray);
    audit->lacks_kernel = !traced.has_kernel;
    return STATUS_OK;
}

Status audit_gated(GpuClock *clock, double estimate, Audit *audit) {
    *audit = (Audit){0};
    Status status = examine_gated(clock, estimate, audit);
    if (status != STATUS_UNAVAILABLE)
        return status;
    gpu_clock_give_up_gate(clock, status_message());
    return STATUS_OK;
}

Status audit_ungated(const GpuClock *clock, double estimate, Audit *audit) {
    *audit = (Audit){0};
    TracedCall traced;
    Status status = trace_calls(clock, false, estimate, &traced);
    if (status == STATUS_UNAVAILABLE) {
        snprintf(audit->untraced, sizeof audit->untraced, "%s", status_message());
        return look_for_late_work(clock, estimate);
    }
    TRY(status);
    audit->busy = traced.busy;
    return traced.stray[0] ? late_work(traced.stray) : STATUS_OK;
}
