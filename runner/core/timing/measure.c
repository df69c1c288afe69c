#include "runner/core/timing/measure.h"

#include "runner/core/statistics/stats.h"
#include "runner/core/timing/gpu_clock.h"
#include "runner/core/timing/host_clock.h"

/* On a coarse clock, sampling stops at this share of a tick, which takes some thousand samples. */
#define SHARE_OF_TICK (1.0 / 32)

/* Heavy work changes the card's clocks, so it is watched for this many calls, or this long. */
#define SETTLING_CALLS 200
#define SETTLING_SECONDS 0.25

/* After a rest this long, the card gets this long to raise its clocks. */
#define REST_SECONDS 1.0
#define WAKING_SECONDS 0.02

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
    HostClock on_host;
    Series readings;
    Series issuing; /* the host's seconds in each call */
    double began, device_seconds, least_seconds;
    double inspected; /* the inspector's seconds at `began` */
} Sampling;

double measure_patience(double call_seconds) {
    return fmin(0.1 + 2 * call_seconds, 5);
}

static Status sample_manual(Sampling *sampling) {
    double seconds = 0;
    Sample sample = {.work = sampling->work,
                     .calls = 1,
                     .returned = &seconds,
                     .span = SPAN_CALL,
                     .host = sampling->host};
    TRY(sample_take(&sample, &(Reading){0}));
    return series_add(&sampling->readings, seconds);
}

static Status add_reading(Sampling *sampling) {
    const MeasureRequest *request = sampling->request;
    if (request->clock == MEASURE_MANUAL)
        return sample_manual(sampling);
    if (request->clock == MEASURE_HOST)
        return host_clock_sample(&sampling->on_host, &sampling->readings);
    if (request->clock == MEASURE_LOOP)
        return host_clock_sample_loop(&sampling->on_host, request->max_time / FEW_SAMPLES,
                                      &sampling->readings, &sampling->issuing);
    TRY(gpu_clock_sample(&sampling->gpu, &sampling->readings, &sampling->issuing));
    sampling->device_seconds += sampling->readings.values[sampling->readings.count - 1];
    return STATUS_OK;
}

static double elapsed(const Sampling *sampling) {
    return fmax(host_now(sampling->host) - sampling->began, sampling->device_seconds);
}

static double uncounted(const Sampling *sampling) {
    const Inspector *inspector = sampling->work->inspector;
    return inspector ? fmin(inspector->seconds - sampling->inspected, MOST_VERIFYING_SECONDS) : 0;
}

static Status conclude(Sampling *sampling, Measurement *result) {
    const MeasureRequest *request = sampling->request;
    double floor = 0, offset_width = 0;
    if (request->clock == MEASURE_GPU)
        floor =
            fmax(fmax(FINEST_SECONDS, request->finest), SHARE_OF_TICK * sampling->readings.tick);
    Estimate estimate = series_estimate(&sampling->readings, request->precision, floor);
    result->offset = 0;
    if (request->clock == MEASURE_GPU)
        TRY(gpu_clock_offset(&sampling->gpu, &result->offset, &offset_width));
    /* If the work reads no longer than the offset, that offset cannot apply to it. */
    if (estimate.center - result->offset < FINEST_SECONDS)
        result->offset = 0;
    result->estimate = estimate.center - result->offset;
    double by_chance = hypot(estimate.half_width, result->offset > 0 ? offset_width : 0);
    result->resolution = (Resolution){sampling->gpu.resolution.tick,
                                      gpu_clock_resolution(&sampling->gpu, result->offset)};
    result->half_width = hypot(by_chance, result->resolution.seconds);
    result->samples = estimate.count;
    result->drifting = estimate.drifting;
    double asked = request->precision * result->estimate;
    result->precise = by_chance <= fmax(asked, floor);
    result->stop = result->half_width <= asked ? "precision" : "resolution";
    return STATUS_OK;
}

static bool has_settled(const Sampling *sampling, const Measurement *result) {
    double seconds = elapsed(sampling);
    bool on_device = sampling->first_call->backend != NULL;
    double settling = on_device ? fmin(SETTLING_CALLS * result->estimate, SETTLING_SECONDS) : 0;
    const MeasureRequest *request = sampling->request;
    bool is_as_expected = !result->drifting && fabs(result->estimate - request->expected) <=
                                                   request->precision * request->expected;
    if (request->is_rough || is_as_expected)
        return seconds >= sampling->least_seconds;
    bool enough = result->samples >= ENOUGH_SAMPLES || seconds >= SETTLING_SECONDS;
    return enough && !result->drifting && seconds >= fmax(settling, sampling->least_seconds);
}

/* Whether even the shortest reading is over `seconds`. A disturbance only ever adds time. */
static bool is_beyond(const Sampling *sampling, double seconds) {
    const Series *readings = &sampling->readings;
    bool is_due = sampling->request->cutoff > 0 && readings->count >= FEWEST_SAMPLES &&
                  elapsed(sampling) >= sampling->least_seconds;
    for (size_t i = 0; is_due && i < readings->count; i++)
        is_due = readings->values[i] > seconds + readings->tick;
    return is_due;
}

static size_t calls_in(const Sampling *sampling, size_t samples) {
    return samples * (sampling->on_host.calls ? sampling->on_host.calls : 1);
}

static bool is_out_of_time(const Sampling *sampling) {
    const MeasureRequest *request = sampling->request;
    size_t count = sampling->readings.count;
    bool has_enough_calls = request->brief_calls > 0 && count >= FEW_SAMPLES &&
                            (double)calls_in(sampling, count) >= request->brief_calls;
    double limit = has_enough_calls ? request->brief_time : request->max_time;
    return count >= FEWEST_SAMPLES &&
           elapsed(sampling) >= fmax(limit, request->min_time) + uncounted(sampling);
}

/* Looks at the series each time it has grown by a quarter: more often would cost time, and would
 * favour stopping on a lucky streak. */
static Status sample_until_done(Sampling *sampling, Measurement *result) {
    const MeasureRequest *request = sampling->request;
    size_t looked_at = 0;
    for (;;) {
        TRY(add_reading(sampling));
        size_t count = sampling->readings.count;
        looked_at = count < looked_at ? 0 : looked_at;
        bool out_of_time = is_out_of_time(sampling);
        bool may_be_slow = count < FEW_SAMPLES && is_beyond(sampling, request->cutoff);
        if (!out_of_time && !may_be_slow && count < MOST_SAMPLES &&
            (count < FEW_SAMPLES || count < looked_at + looked_at / 4))
            continue;
        looked_at = count;
        bool was_on_host = gpu_clock_is_on_host(&sampling->gpu);
        TRY(conclude(sampling, result));
        /* Taking a calibration may also have made the clock give up the gate. */
        if (was_on_host != gpu_clock_is_on_host(&sampling->gpu)) {
            sampling->readings.count = 0;
            continue;
        }
        if (is_beyond(sampling, request->cutoff + result->offset)) {
            result->stop = "cutoff";
            return STATUS_OK;
        }
        if (result->precise && (count >= FEW_SAMPLES || out_of_time) &&
            has_settled(sampling, result))
            return STATUS_OK;
        if (out_of_time || count >= MOST_SAMPLES) {
            result->stop = out_of_time ? "max-time" : "max-samples";
            return STATUS_OK;
        }
    }
}

/* A first call compiles and loads, and a second may still grow an allocator. Only the second shows
 * how long a call takes to enqueue. */
static Status call_again(Sampling *sampling) {
    Sample sample = {.work = sampling->work,
                     .calls = 1,
                     .span = SPAN_CALL,
                     .untimed = true,
                     .host = sampling->host};
    Reading reading;
    TRY(sample_take(&sample, &reading));
    sampling->gpu.patience = measure_patience(reading.seconds);
    return STATUS_OK;
}

static Status sample_afresh(Sampling *sampling, Measurement *result) {
    sampling->readings.count = 0;
    sampling->device_seconds = 0;
    sampling->began = host_now(sampling->host);
    sampling->inspected = sampling->work->inspector ? sampling->work->inspector->seconds : 0;
    return sample_until_done(sampling, result);
}

/* Readings that may have left work out are replaced by readings on the host. */
static Status account_for_foreign(Sampling *sampling, Measurement *result) {
    GpuClock *gpu = &sampling->gpu;
    if (!gpu_clock_is_on_host(gpu)) {
        TRY(audit_gated(gpu, result->estimate, &result->audit));
        if (gpu_clock_is_on_host(gpu))
            TRY(sample_afresh(sampling, result));
    }
    result->on_host = gpu_clock_is_on_host(gpu);
    if (result->on_host)
        return audit_ungated(gpu, result->estimate, &result->audit);
    if (!result->audit.lacks_kernel)
        return STATUS_OK;
    gpu->method.calibration = WORK_OTHER;
    const char *stop = result->stop;
    TRY(conclude(sampling, result));
    result->stop = stop;
    return STATUS_OK;
}

static Sample retake_of(const Sampling *sampling) {
    MeasureClock clock = sampling->request->clock;
    if (clock == MEASURE_GPU)
        return gpu_clock_next_sample(&sampling->gpu, NULL);
    return (Sample){.calls = 1,
                    .span = clock == MEASURE_MANUAL ? SPAN_CALL : SPAN_HOST,
                    .host = sampling->host};
}

static Status keep_readings(const Series *readings, const Measurement *result, Series *kept) {
    kept->count = 0;
    for (size_t i = readings->count - result->samples; i < readings->count; i++)
        TRY(series_add(kept, readings->values[i] - result->offset));
    return STATUS_OK;
}

static Status take_measurement(Sampling *sampling, Measurement *result) {
    const MeasureRequest *request = sampling->request;
    if (sampling->gpu.foreign)
        TRY(call_again(sampling));
    if (request->clock == MEASURE_GPU) {
        TRY(method_choose(sampling->first_call, &sampling->gpu.method));
        TRY(gpu_clock_prepare(&sampling->gpu, sampling->timers, &sampling->readings));
    }
    TRY(sample_afresh(sampling, result));
    if (sampling->gpu.foreign)
        TRY(account_for_foreign(sampling, result));
    if (!(result->estimate > 0))
        return status_failed(
            "the clock read zero: the work is too short for it, so repeat it in run and set per");
    for (size_t i = 0; i < MEASURE_QUANTILES; i++) {
        double fraction = (double)i / (MEASURE_QUANTILES - 1);
        result->quantiles[i] =
            stats_quantile(sampling->readings.sorted, result->samples, fraction) - result->offset;
    }
    result->stdev = stats_stdev(sampling->readings.sorted, result->samples);
    result->calls = calls_in(sampling, result->samples);
    if (sampling->issuing.count > 0 && !result->on_host)
        result->issuing = stats_median(sampling->issuing.values, sampling->issuing.count);
    result->elapsed = host_now(sampling->host) - sampling->began;
    memcpy(result->ungated, sampling->gpu.ungated, sizeof result->ungated);
    result->retake = retake_of(sampling);
    return request->kept ? keep_readings(&sampling->readings, result, request->kept) : STATUS_OK;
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
    Sampling sampling = {
        .work = work,
        .host = host,
        .first_call = &first->activity,
        .request = request,
        .gpu = {.work = work,
                .host = host,
                .cold = request->cold,
                .may_rest = !request->is_rough,
                .dirty = request->dirty,
                .shuffle = request->seed,
                .foreign = request->clock == MEASURE_GPU && first->activity.foreign_calls > 0,
                .patience = measure_patience(first->seconds)},
        .timers = meter->timers,
        .on_host = {.work = work, .host = host, .uses_device = first->activity.touched != NULL},
        .least_seconds = fmax(request->min_time, rested ? WAKING_SECONDS : 0),
    };
    *result = (Measurement){0};
    Status status = take_measurement(&sampling, result);
    series_free(&sampling.readings);
    series_free(&sampling.issuing);
    series_free(&sampling.gpu.calibrations);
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
