#include "runner/core/timing/gpu_clock.h"

#include "runner/core/timing/recovery.h"

#include <stdio.h>

enum {
    LEAST_CALIBRATIONS = 12,
    ENOUGH_CALIBRATIONS = 24,
    /* A sample is spoiled if its gate had to open early, as for a first use or a garbage
       collection. This many are forgiven, and one more for every ten good samples. */
    FORGIVEN_SPOILS = 2,
    LAUNCHES_IN_CYCLE = 4,
};

/* For work longer than this the offset's own error hardly counts, so fewer calibrations are taken.
 */
#define SHORT_WORK_SECONDS 40e-6

static const Timer *timer_of(const GpuClock *clock) {
    return clock->method.backend->timer;
}

static Device *device_of(const GpuClock *clock) {
    return clock->method.backend->state;
}

static bool is_gated(const GpuClock *clock) {
    return !clock->ungated[0];
}

static bool is_calibrated(const GpuClock *clock) {
    return is_gated(clock) && clock->method.calibration != WORK_OTHER;
}

void gpu_clock_give_up_gate(GpuClock *clock, const char *reason) {
    snprintf(clock->ungated, sizeof clock->ungated, "%s", reason);
    clock->calibrations.count = 0;
}

/* Handing a queue from the flush's kernel to a copy engine takes microseconds. */
static Flush choose_flush(const GpuClock *clock) {
    if (!clock->cold)
        return FLUSH_NONE;
    if (clock->method.is_host_copy)
        return FLUSH_THEN_COPY;
    return clock->method.calibration == WORK_OTHER ? FLUSH_APART : FLUSH_QUEUED;
}

Sample gpu_clock_device_sample(const GpuClock *clock, const Work *work) {
    return (Sample){
        .work = work,
        .calls = 1,
        .span = SPAN_DEVICE,
        .host = clock->host,
        .timer = timer_of(clock),
        .device = device_of(clock),
        .queue = clock->method.queue,
        .flush = choose_flush(clock),
        .hold = is_gated(clock),
        .patience = clock->patience,
    };
}

Sample gpu_clock_next_sample(const GpuClock *clock, const Work *work) {
    Sample sample = gpu_clock_device_sample(clock, work);
    if (gpu_clock_is_on_host(clock)) {
        sample.span = SPAN_HOST;
        sample.flush = clock->cold ? FLUSH_APART : FLUSH_NONE;
    }
    return sample;
}

/* The clock may tick more coarsely after a cache flush, so the cold resolution is measured apart.
 * On a timer that cannot idle that would take too long, and the warm one is used. */
static Status find_resolution(GpuClock *clock, KnownTimer *known) {
    bool cold = clock->cold && timer_of(clock)->idle;
    Resolution *resolution = &known->resolutions[cold];
    Sample like = gpu_clock_device_sample(clock, NULL);
    like.flush = cold ? FLUSH_QUEUED : FLUSH_NONE;
    Status status = resolution->seconds > 0 ? STATUS_OK : resolution_measure(like, resolution);
    clock->resolution = status == STATUS_OK ? *resolution : FINEST_RESOLUTION;
    return status == STATUS_UNAVAILABLE ? STATUS_OK : status;
}

Status gpu_clock_prepare(GpuClock *clock, KnownTimer known[MOST_TIMERS], Series *readings) {
    TRY(timer_of(clock)->prepare(device_of(clock), (Eviction){clock->cold, clock->dirty}));
    while (known->timer && known->timer != timer_of(clock))
        known++;
    known->timer = timer_of(clock);
    TRY(find_resolution(clock, known));
    /* Where the gate did not hold for the resolution, it would not for this. */
    if (clock->may_rest && known->resolutions[clock->cold].seconds > 0)
        TRY(recovery_await(gpu_clock_device_sample(clock, NULL), clock->resolution.tick,
                           &known->idling));
    readings->tick = resolution_is_coarse(clock->resolution) ? clock->resolution.tick : 0;
    clock->calibrations.tick = readings->tick;
    return STATUS_OK;
}

/* A reading with no offset already includes microseconds of the timer's own cost. Its sample has no
 * random pause before it, so a coarse clock can be off by half a tick. */
double gpu_clock_resolution(const GpuClock *clock, double offset) {
    if (offset > 0)
        return clock->resolution.seconds;
    return resolution_is_coarse(clock->resolution) && !gpu_clock_is_on_host(clock)
               ? clock->resolution.tick / 2
               : 0;
}

/* On a cold cache, some kernels take longer at one place in a cycle of launches: on an H100,
 * cuBLAS's f16 products lose 1 us at every fourth. Samples of the same launches could all fall on
 * that place or all miss it, depending on what ran before the case. */
static void vary_place(GpuClock *clock, Sample *sample) {
    if (sample->flush != FLUSH_QUEUED || !sample->timer->idle)
        return;
    clock->shuffle = random_bits(clock->shuffle, 0);
    sample->padding = clock->shuffle % LAUNCHES_IN_CYCLE;
}

/* The work and its calibration are sampled alike, or the offset would not hold. */
static Status take(GpuClock *clock, const Work *work, Reading *reading) {
    Sample sample = gpu_clock_next_sample(clock, work);
    if (is_calibrated(clock)) {
        resolution_dither(clock->resolution, &clock->shuffle, &sample);
        vary_place(clock, &sample);
    }
    TRY(sample_take(&sample, reading));
    clock->foreign |= reading->activity.foreign_calls > 0;
    /* Work that strayed from the stamps may still be running. */
    if (clock->foreign)
        TRY(clock->work->wait(clock->work->context));
    if (reading->gate == GATE_REFUSED)
        gpu_clock_give_up_gate(clock, reading->reason);
    return STATUS_OK;
}

static Status run_calibration(void *context, size_t calls, double *seconds) {
    (void)calls, (void)seconds;
    const GpuClock *clock = context;
    return timer_of(clock)->calibration(device_of(clock), clock->method.calibration);
}

static Status take_calibration(GpuClock *clock) {
    if (clock->calibration_cost == 0)
        TRY(timer_of(clock)->calibration_cost(device_of(clock), clock->method.calibration,
                                              sample_for_timer, &clock->calibration_cost));
    Work calibration = {.run = run_calibration, .context = clock};
    Reading reading;
    TRY(take(clock, &calibration, &reading));
    if (reading.gate == GATE_OPENED)
        gpu_clock_give_up_gate(clock,
                               "the driver does not return from a launch while the gate is shut");
    return is_calibrated(clock) ? series_add(&clock->calibrations, reading.seconds) : STATUS_OK;
}

/* Calibrations come at random, since a fixed pattern could fall in step with a periodic
 * disturbance.
 */
static bool calibration_is_next(GpuClock *clock, double reading) {
    Bits odds =
        reading < SHORT_WORK_SECONDS || clock->calibrations.count < ENOUGH_CALIBRATIONS ? 2 : 4;
    clock->shuffle = random_bits(clock->shuffle, 0);
    return is_calibrated(clock) && clock->shuffle % odds == 0;
}

/* The first call may have done more than the later ones, so the method is chosen again from the
 * first sample. The offset is dropped if the kind of work changes after that. */
static Status follow_work(GpuClock *clock, const Activity *seen, size_t readings) {
    Method now;
    TRY(method_choose(seen, &now));
    if (now.backend != clock->method.backend)
        return status_failed("run gave work to %s and then to %s, which share no GPU clock",
                             clock->method.backend->name, now.backend->name);
    if (readings == 0)
        clock->method = now;
    else if (now.calibration != clock->method.calibration)
        clock->method.calibration = WORK_OTHER;
    return STATUS_OK;
}

Status gpu_clock_sample(GpuClock *clock, Series *readings, Series *issuing) {
    bool was_gated = is_gated(clock);
    while (readings->count > 0 && calibration_is_next(clock, readings->values[readings->count - 1]))
        TRY(take_calibration(clock));
    for (;;) {
        Reading reading;
        bool was_on_host = gpu_clock_is_on_host(clock);
        TRY(take(clock, clock->work, &reading));
        TRY(follow_work(clock, &reading.activity, readings->count));
        bool spoiled = reading.gate == GATE_OPENED;
        if (spoiled && ++clock->spoiled <= FORGIVEN_SPOILS + readings->count / 10)
            continue;
        if (spoiled)
            gpu_clock_give_up_gate(clock, reading.reason);
        bool moved_to_host = !was_on_host && gpu_clock_is_on_host(clock);
        if (moved_to_host || (was_gated && !is_gated(clock)))
            readings->count = 0;
        if (moved_to_host)
            continue;
        TRY(series_add(issuing, reading.issuing));
        return series_add(readings, reading.seconds);
    }
}

Status gpu_clock_offset(GpuClock *clock, double *offset, double *half_width) {
    *offset = *half_width = 0;
    while (is_calibrated(clock) && clock->calibrations.count < LEAST_CALIBRATIONS)
        TRY(take_calibration(clock));
    if (!is_calibrated(clock))
        return STATUS_OK;
    Estimate estimate = series_estimate(&clock->calibrations, INFINITY, 0);
    *offset = fmax(estimate.center - clock->calibration_cost, 0);
    *half_width = estimate.half_width;
    return STATUS_OK;
}
