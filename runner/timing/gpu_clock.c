#include "runner/timing/gpu_clock.h"

#include "runner/timing/watchdog.h"

#include <stdio.h>

enum {
    LEAST_REFERENCES = 12,
    ENOUGH_REFERENCES = 24,
    FORGIVEN_SPOILS = 2, /* for a first use or a collection; and one more per ten good samples */
};

/* Beside longer work the offset's own error hardly counts. */
#define SHORT_WORK_SECONDS 40e-6

static const Timer *held; /* the timer whose gate is shut */

static void open_gate(void) {
    if (held && held->release)
        held->release();
}

static const Timer *timer_of(const GpuClock *clock) {
    return clock->method.backend->timer;
}

static Status enqueue(const GpuClock *clock, bool flush, bool reference) {
    const Timer *timer = timer_of(clock);
    if (flush)
        TRY(timer->flush());
    TRY(timer->start());
    TRY(reference ? timer->reference(clock->method.reference)
                  : clock->work->run(clock->work->context, 1, NULL));
    return timer->stop();
}

/* A copy engine that starts straight after the flush's kernel adds microseconds of hand-over. */
static Status flush_and_wait(const GpuClock *clock) {
    const Timer *timer = timer_of(clock);
    TRY(timer->begin(NULL, false));
    Status status = timer->flush();
    if (status == STATUS_OK && (status = timer->start()) == STATUS_OK)
        status = timer->stop();
    Status submitted = timer->submit();
    TRY(status != STATUS_OK ? status : submitted);
    return timer->read(&(double){0});
}

static void give_up_gate(GpuClock *clock, const char *reason) {
    snprintf(clock->ungated, sizeof clock->ungated, "%s", reason);
    clock->references.count = 0;
}

static Status begin(GpuClock *clock) {
    const Timer *timer = timer_of(clock);
    Status status = timer->begin(clock->method.queue, !clock->ungated[0]);
    if (status != STATUS_UNAVAILABLE || clock->ungated[0])
        return status;
    give_up_gate(clock, status_message());
    return timer->begin(clock->method.queue, false);
}

/* Afterwards `activity` tells what the work did, and whether it had to be let through the gate. */
static Status take(GpuClock *clock, bool reference, double *seconds) {
    const Timer *timer = timer_of(clock);
    bool flush_apart = clock->cold && clock->method.reference == WORK_OTHER;
    if (flush_apart)
        TRY(flush_and_wait(clock));
    TRY(begin(clock));
    held = clock->ungated[0] ? NULL : timer;
    activity_begin(open_gate);
    Status status =
        held && timer->release ? watchdog_arm(timer->release, clock->patience) : STATUS_OK;
    if (status == STATUS_OK)
        status = enqueue(clock, clock->cold && !flush_apart, reference);
    if (watchdog_disarm())
        activity_stall("a call in it did not return while the gate was shut");
    held = NULL;
    Status submitted = timer->submit();
    TRY(status != STATUS_OK ? status : submitted);
    return timer->read(seconds);
}

static bool is_calibrated(const GpuClock *clock) {
    return !clock->ungated[0] && clock->method.reference != WORK_OTHER;
}

static Status take_reference(GpuClock *clock) {
    double seconds = 0;
    if (clock->reference_cost == 0)
        TRY(timer_of(clock)->reference_cost(clock->method.reference, &clock->reference_cost));
    TRY(take(clock, true, &seconds));
    if (activity.stall[0])
        give_up_gate(clock, "the driver does not return from a launch while the gate is shut");
    return is_calibrated(clock) ? series_add(&clock->references, seconds) : STATUS_OK;
}

/* By chance rather than in turn, which would fall in step with anything periodic. */
static bool reference_is_next(GpuClock *clock, double reading) {
    Bits odds = reading < SHORT_WORK_SECONDS || clock->references.count < ENOUGH_REFERENCES ? 2 : 4;
    clock->shuffle = random_bits(clock->shuffle, 0);
    return is_calibrated(clock) && clock->shuffle % odds == 0;
}

/* The first call may have done more than the later ones, so the first sample has the last word. An
 * offset is dropped if the kind of work changes after that. */
static Status follow_work(GpuClock *clock, size_t readings) {
    Method now;
    TRY(method_choose(&activity, &now));
    if (now.backend != clock->method.backend)
        return status_failed("run gave work to %s and then to %s, which share no GPU clock",
                             clock->method.backend->name, now.backend->name);
    if (readings == 0)
        clock->method = now;
    else if (now.reference != clock->method.reference)
        clock->method.reference = WORK_OTHER;
    return STATUS_OK;
}

Status gpu_clock_sample(GpuClock *clock, Series *readings) {
    bool was_gated = !clock->ungated[0];
    while (readings->count > 0 && reference_is_next(clock, readings->values[readings->count - 1]))
        TRY(take_reference(clock));
    for (;;) {
        double seconds = 0;
        TRY(work_reset(clock->work));
        TRY(take(clock, false, &seconds));
        TRY(follow_work(clock, readings->count));
        bool spoiled = activity.stall[0] && !clock->ungated[0];
        if (spoiled && ++clock->spoiled <= FORGIVEN_SPOILS + readings->count / 10)
            continue;
        if (spoiled)
            give_up_gate(clock, activity.stall);
        if (was_gated && clock->ungated[0])
            readings->count = 0;
        return series_add(readings, seconds);
    }
}

Status gpu_clock_offset(GpuClock *clock, double *offset, double *half_width) {
    *offset = *half_width = 0;
    while (is_calibrated(clock) && clock->references.count < LEAST_REFERENCES)
        TRY(take_reference(clock));
    if (!is_calibrated(clock))
        return STATUS_OK;
    Estimate estimate = series_estimate(&clock->references, INFINITY, 0);
    *offset = fmax(estimate.center - clock->reference_cost, 0);
    *half_width = estimate.half_width;
    return STATUS_OK;
}
