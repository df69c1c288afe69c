#include "runner/core/timing/measure.h"

#include "runner/core/statistics/stats.h"
#include "runner/core/timing/gpu_clock.h"

/* On a coarse clock, sampling stops at this share of a tick, which takes some thousand samples. */
#define SHARE_OF_TICK (1.0 / 32)

/* Heavy work changes the card's clocks, so it is watched for this many calls, or this long. */
#define SETTLING_CALLS 200
#define SETTLING_SECONDS 0.25

/* After a rest this long, the card gets this long to raise its clocks. */
#define REST_SECONDS 1.0
#define WAKING_SECONDS 0.02

/* A sample of the host clock lasts this long, so that its one wait for the device is a negligible
 * part of it. */
#define HOST_SAMPLE_SECONDS 1e-3
#define HOST_SAMPLE_SECONDS_WITH_DEVICE 10e-3

/* Up to this much time spent verifying is not counted against the time limit. */
#define MOST_VERIFYING_SECONDS 4.0

enum { FEWEST_SAMPLES = 3, FEW_SAMPLES = 10, ENOUGH_SAMPLES = 30, MOST_SAMPLES = 1 << 22 };

typedef struct {
    const Work *work;
    const Host *host;
    const Activity *first_call;
    const MeasureRequest *request;
    GpuClock gpu;
    KnownTimer *timers;
    size_t calls; /* in one sample of the host clock */
    Series readings;
    double began, device_seconds, least_seconds;
    double inspected; /* the inspector's seconds at `began` */
} Loop;

double measure_patience(double call_seconds) {
    return fmin(0.1 + 2 * call_seconds, 5);
}

/* A sample that comes out far too short is warm-up, and sizes the next. */
static Status sample_host(Loop *loop) {
    double wanted =
        loop->first_call->touched ? HOST_SAMPLE_SECONDS_WITH_DEVICE : HOST_SAMPLE_SECONDS;
    for (;;) {
        Sample sample = {
            .work = loop->work, .calls = loop->calls, .span = SPAN_HOST, .host = loop->host};
        Reading reading;
        TRY(sample_take(&sample, &reading));
        bool may_resize =
            !loop->work->reset && !loop->work->inspector && loop->readings.count < FEW_SAMPLES;
        if (!may_resize || reading.seconds >= 0.75 * wanted)
            return series_add(&loop->readings, reading.seconds / (double)loop->calls);
        loop->calls = (size_t)ceil((double)loop->calls * fmin(wanted / reading.seconds, 10));
        loop->readings.count = 0;
    }
}

static Status sample_manual(Loop *loop) {
    double seconds = 0;
    Sample sample = {.work = loop->work,
                     .calls = 1,
                     .returned = &seconds,
                     .span = SPAN_CALL,
                     .host = loop->host};
    TRY(sample_take(&sample, &(Reading){0}));
    return series_add(&loop->readings, seconds);
}

static Status add_reading(Loop *loop) {
    if (loop->request->clock != MEASURE_GPU)
        return loop->request->clock == MEASURE_HOST ? sample_host(loop) : sample_manual(loop);
    TRY(gpu_clock_sample(&loop->gpu, &loop->readings));
    loop->device_seconds += loop->readings.values[loop->readings.count - 1];
    return STATUS_OK;
}

static double elapsed(const Loop *loop) {
    return fmax(host_now(loop->host) - loop->began, loop->device_seconds);
}

static double uncounted(const Loop *loop) {
    const Inspector *inspector = loop->work->inspector;
    return inspector ? fmin(inspector->seconds - loop->inspected, MOST_VERIFYING_SECONDS) : 0;
}

static Status conclude(Loop *loop, Measurement *result) {
    const MeasureRequest *request = loop->request;
    double floor = 0, offset_width = 0;
    if (request->clock == MEASURE_GPU)
        floor = fmax(FINEST_SECONDS, SHARE_OF_TICK * loop->readings.tick);
    Estimate estimate = series_estimate(&loop->readings, request->precision, floor);
    result->offset = 0;
    if (request->clock == MEASURE_GPU)
        TRY(gpu_clock_offset(&loop->gpu, &result->offset, &offset_width));
    /* If the work reads no longer than the offset, that offset cannot apply to it. */
    if (estimate.center - result->offset < FINEST_SECONDS)
        result->offset = 0;
    result->estimate = estimate.center - result->offset;
    double by_chance = hypot(estimate.half_width, result->offset > 0 ? offset_width : 0);
    result->resolution =
        (Resolution){loop->gpu.resolution.tick, gpu_clock_resolution(&loop->gpu, result->offset)};
    result->half_width = hypot(by_chance, result->resolution.seconds);
    result->samples = estimate.count;
    result->drifting = estimate.drifting;
    double asked = request->precision * result->estimate;
    result->precise = by_chance <= fmax(asked, floor);
    result->stop = result->half_width <= asked ? "precision" : "resolution";
    return STATUS_OK;
}

static bool has_settled(const Loop *loop, const Measurement *result) {
    double seconds = elapsed(loop);
    bool on_device = loop->first_call->backend != NULL;
    double settling = on_device ? fmin(SETTLING_CALLS * result->estimate, SETTLING_SECONDS) : 0;
    if (loop->request->is_rough)
        return seconds >= loop->least_seconds;
    bool enough = result->samples >= ENOUGH_SAMPLES || seconds >= SETTLING_SECONDS;
    return enough && !result->drifting && seconds >= fmax(settling, loop->least_seconds);
}

/* Whether even the shortest reading is over `seconds`. A disturbance only ever adds time. */
static bool is_beyond(const Loop *loop, double seconds) {
    const Series *readings = &loop->readings;
    bool is_due = loop->request->cutoff > 0 && readings->count >= FEWEST_SAMPLES &&
                  elapsed(loop) >= loop->least_seconds;
    for (size_t i = 0; is_due && i < readings->count; i++)
        is_due = readings->values[i] > seconds + readings->tick;
    return is_due;
}

/* Looks at the series each time it has grown by a quarter: more often would cost time, and would
 * favour stopping on a lucky streak. */
static Status sample_until_done(Loop *loop, Measurement *result) {
    const MeasureRequest *request = loop->request;
    double limit = fmax(request->max_time, request->min_time);
    size_t looked_at = 0;
    for (;;) {
        TRY(add_reading(loop));
        size_t count = loop->readings.count;
        looked_at = count < looked_at ? 0 : looked_at;
        bool out_of_time = count >= FEWEST_SAMPLES && elapsed(loop) >= limit + uncounted(loop);
        bool may_be_slow = count < FEW_SAMPLES && is_beyond(loop, request->cutoff);
        if (!out_of_time && !may_be_slow && count < MOST_SAMPLES &&
            (count < FEW_SAMPLES || count < looked_at + looked_at / 4))
            continue;
        looked_at = count;
        bool was_on_host = gpu_clock_is_on_host(&loop->gpu);
        TRY(conclude(loop, result));
        /* Taking a calibration may also have made the clock give up the gate. */
        if (was_on_host != gpu_clock_is_on_host(&loop->gpu)) {
            loop->readings.count = 0;
            continue;
        }
        if (is_beyond(loop, request->cutoff + result->offset)) {
            result->stop = "cutoff";
            return STATUS_OK;
        }
        if (result->precise && (count >= FEW_SAMPLES || out_of_time) && has_settled(loop, result))
            return STATUS_OK;
        if (out_of_time || count >= MOST_SAMPLES) {
            result->stop = out_of_time ? "max-time" : "max-samples";
            return STATUS_OK;
        }
    }
}

/* A first call compiles and loads, and a second may still grow an allocator. Only the second shows
 * how long a call takes to enqueue. */
static Status call_again(Loop *loop) {
    Sample sample = {
        .work = loop->work, .calls = 1, .span = SPAN_CALL, .untimed = true, .host = loop->host};
    Reading reading;
    TRY(sample_take(&sample, &reading));
    loop->gpu.patience = measure_patience(reading.seconds);
    return STATUS_OK;
}

static Status sample_afresh(Loop *loop, Measurement *result) {
    loop->readings.count = 0;
    loop->device_seconds = 0;
    loop->began = host_now(loop->host);
    loop->inspected = loop->work->inspector ? loop->work->inspector->seconds : 0;
    return sample_until_done(loop, result);
}

/* Readings that may have left work out are replaced by readings on the host. */
static Status account_for_foreign(Loop *loop, Measurement *result) {
    GpuClock *gpu = &loop->gpu;
    if (!gpu_clock_is_on_host(gpu)) {
        TRY(audit_gated(gpu, result->estimate, &result->audit));
        if (gpu_clock_is_on_host(gpu))
            TRY(sample_afresh(loop, result));
    }
    result->on_host = gpu_clock_is_on_host(gpu);
    if (result->on_host)
        return audit_ungated(gpu, result->estimate, &result->audit);
    if (!result->audit.lacks_kernel)
        return STATUS_OK;
    gpu->method.calibration = WORK_OTHER;
    const char *stop = result->stop;
    TRY(conclude(loop, result));
    result->stop = stop;
    return STATUS_OK;
}

static Sample retake_of(const Loop *loop) {
    MeasureClock clock = loop->request->clock;
    if (clock == MEASURE_GPU)
        return gpu_clock_next_sample(&loop->gpu, NULL);
    return (Sample){
        .calls = 1, .span = clock == MEASURE_HOST ? SPAN_HOST : SPAN_CALL, .host = loop->host};
}

static Status run_loop(Loop *loop, Measurement *result) {
    const MeasureRequest *request = loop->request;
    if (loop->gpu.foreign)
        TRY(call_again(loop));
    if (request->clock == MEASURE_GPU) {
        TRY(method_choose(loop->first_call, &loop->gpu.method));
        TRY(gpu_clock_prepare(&loop->gpu, loop->timers, &loop->readings));
    }
    TRY(sample_afresh(loop, result));
    if (loop->gpu.foreign)
        TRY(account_for_foreign(loop, result));
    if (!(result->estimate > 0))
        return status_failed(
            "the clock read zero: the work is too short for it, so repeat it in run and set per");
    for (size_t i = 0; i < MEASURE_QUANTILES; i++) {
        double fraction = (double)i / (MEASURE_QUANTILES - 1);
        result->quantiles[i] =
            stats_quantile(loop->readings.sorted, result->samples, fraction) - result->offset;
    }
    result->stdev = stats_stdev(loop->readings.sorted, result->samples);
    result->elapsed = host_now(loop->host) - loop->began;
    memcpy(result->ungated, loop->gpu.ungated, sizeof result->ungated);
    result->retake = retake_of(loop);
    return STATUS_OK;
}

Status measure_first_call(const Meter *meter, const Work *work, MeasureClock clock,
                          FirstCall *first) {
    double returned = 0;
    Sample sample = {
        .work = work,
        .calls = 1,
        .returned = clock == MEASURE_MANUAL ? &returned : NULL,
        .span = SPAN_CALL,
        .untimed = clock != MEASURE_MANUAL,
        .host = &meter->host,
    };
    Reading reading;
    TRY(work->wait(work->context));
    TRY(sample_take(&sample, &reading));
    *first = (FirstCall){reading.activity, reading.seconds};
    return clock == MEASURE_GPU ? method_choose(&first->activity, &(Method){0}) : STATUS_OK;
}

Status measure(Meter *meter, const Work *work, const FirstCall *first,
               const MeasureRequest *request, Measurement *result) {
    const Host *host = &meter->host;
    bool on_device = first->activity.backend != NULL;
    bool rested = on_device && host_now(host) - meter->last_busy > REST_SECONDS;
    Loop loop = {
        .work = work,
        .host = host,
        .first_call = &first->activity,
        .request = request,
        .gpu = {.work = work,
                .host = host,
                .cold = request->cold,
                .shuffle = request->seed,
                .foreign = request->clock == MEASURE_GPU && first->activity.foreign_calls > 0,
                .patience = measure_patience(first->seconds)},
        .timers = meter->timers,
        .calls = 1,
        .least_seconds = fmax(request->min_time, rested ? WAKING_SECONDS : 0),
    };
    *result = (Measurement){0};
    Status status = run_loop(&loop, result);
    series_free(&loop.readings);
    series_free(&loop.gpu.calibrations);
    if (on_device)
        meter->last_busy = host_now(host);
    return status;
}

Status measure_again(Sample retake, const Work *work, double *seconds) {
    bool is_manual = retake.span == SPAN_CALL;
    Reading reading;
    retake.work = work;
    retake.returned = is_manual ? seconds : NULL;
    TRY(sample_take(&retake, &reading));
    if (!is_manual)
        *seconds = reading.seconds;
    return work->wait(work->context);
}
