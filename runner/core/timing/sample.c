#include "runner/core/timing/sample.h"

#include "bindings/base/clock.h"
#include "runner/core/statistics/stats.h"

#include <stdio.h>

/* A sample under way. */
typedef struct {
    const Sample *sample;
    Reading *reading;
    Activity *activity;
    const Timer *holder; /* the timer that shut the gate; NULL for none */
    bool watched;
    double started; /* when `run` was called */
} Taking;

/* What a span does at each step; NULL for nothing. `submit` follows a `begin` that succeeded,
 * whatever failed since. */
typedef Status Step(Taking *taking);
typedef struct {
    Step *begin, *start, *stop, *submit, *read;
} Steps;

/* ---- On the host ---- */

static Status host_stop(Taking *taking) {
    taking->reading->seconds = taking->reading->issuing;
    return STATUS_OK;
}

static Status host_wait(Taking *taking) {
    const Work *work = taking->sample->work;
    return work->wait(work->context);
}

static Status host_wait_and_stop(Taking *taking) {
    TRY(host_wait(taking));
    taking->reading->seconds = host_now(taking->sample->host) - taking->started;
    return STATUS_OK;
}

/* ---- On the device ---- */

static void note_gate(Reading *reading, Gate gate, const char *reason) {
    reading->gate = gate;
    snprintf(reading->reason, sizeof reading->reason, "%s", reason);
}

static Status run_after_flush(void *context, size_t calls, double *seconds) {
    (void)calls, (void)seconds;
    const Sample *sample = context;
    bool copies = sample->flush == FLUSH_THEN_COPY && sample->timer->wake_copier;
    return copies ? sample->timer->wake_copier(sample->device) : STATUS_OK;
}

/* A timer can flush only within a sample, so a flush that must finish first gets a sample of its
 * own. */
static Status flush_if_apart(Taking *taking) {
    const Sample *sample = taking->sample;
    if (sample->flush != FLUSH_APART && sample->flush != FLUSH_THEN_COPY)
        return STATUS_OK;
    const Work after = {.run = run_after_flush, .context = (void *)sample};
    Sample own = {.work = &after,
                  .span = SPAN_DEVICE,
                  .timer = sample->timer,
                  .device = sample->device,
                  .flush = FLUSH_QUEUED};
    return sample_take(&own, &(Reading){0});
}

static Status device_begin(Taking *taking) {
    const Sample *sample = taking->sample;
    TRY(flush_if_apart(taking));
    if (sample->flush == FLUSH_QUEUED && sample->timer->unpin)
        TRY(sample->timer->unpin(sample->device));
    Status status = sample->timer->begin(sample->device, sample->queue, sample->hold);
    if (sample->hold && status == STATUS_UNAVAILABLE) {
        note_gate(taking->reading, GATE_REFUSED, status_message());
        return sample->timer->begin(sample->device, sample->queue, false);
    }
    taking->holder = sample->hold ? sample->timer : NULL;
    return status;
}

static Status device_start(Taking *taking) {
    const Sample *sample = taking->sample;
    const Timer *timer = sample->timer;
    bool may_get_stuck = taking->holder && timer->release && sample->patience > 0;
    if (may_get_stuck)
        TRY(sample->host->arm(sample->host->context, (GateOpener){timer->release, sample->device},
                              sample->patience));
    taking->watched = may_get_stuck;
    for (unsigned i = 0; i < sample->padding; i++)
        TRY(timer->idle(sample->device, 0));
    if (sample->flush == FLUSH_QUEUED)
        TRY(timer->flush(sample->device));
    if (sample->lead > 0)
        TRY(timer->idle(sample->device, sample->lead));
    return timer->start(sample->device);
}

static Status device_stop(Taking *taking) {
    return taking->sample->timer->stop(taking->sample->device);
}

static Status device_submit(Taking *taking) {
    const Sample *sample = taking->sample;
    Activity *activity = taking->activity;
    if (taking->watched && sample->host->disarm(sample->host->context))
        activity_note_stall(activity, SAMPLE_STUCK);
    activity->holder = NULL;
    if (activity->stall[0])
        note_gate(taking->reading, GATE_OPENED, activity->stall);
    return sample->timer->submit(sample->device);
}

static Status device_read(Taking *taking) {
    return taking->sample->timer->read(taking->sample->device, &taking->reading->seconds);
}

/* ---- The order ---- */

static const Steps spans[] = {
    [SPAN_DEVICE] = {device_begin, device_start, device_stop, device_submit, device_read},
    [SPAN_HOST] = {.begin = flush_if_apart, .stop = host_wait_and_stop},
    [SPAN_CALL] = {.stop = host_stop, .read = host_wait},
};

static Status perform(Step *step, Taking *taking) {
    return step ? step(taking) : STATUS_OK;
}

static Status run_in_span(const Steps *steps, Taking *taking) {
    const Sample *sample = taking->sample;
    TRY(perform(steps->start, taking));
    taking->started = sample->host ? host_now(sample->host) : 0;
    TRY(sample->work->run(sample->work->context, sample->calls, sample->returned));
    taking->reading->issuing = sample->host ? host_now(sample->host) - taking->started : 0;
    return perform(steps->stop, taking);
}

static Status inspect(Inspector *inspector, Status (*step)(void *context)) {
    double began = clock_now();
    Status status = step(inspector->context);
    inspector->seconds += clock_now() - began;
    return status;
}

static Status prepare(const Work *work) {
    Inspector *inspector = work->inspector;
    if (inspector)
        TRY(inspect(inspector, inspector->before_reset));
    if (work->reset)
        TRY(work->reset(work->context));
    return inspector ? inspect(inspector, inspector->before_run) : STATUS_OK;
}

static Status look_back(const Work *work) {
    if (!work->inspector)
        return STATUS_OK;
    /* Work that strayed from the stamps may still be running. */
    TRY(work->wait(work->context));
    return inspect(work->inspector, work->inspector->after_run);
}

Status sample_take(const Sample *sample, Reading *reading) {
    const Work *work = sample->work;
    const Steps *steps = &spans[sample->span];
    Activity unnoted;
    Taking taking = {.sample = sample,
                     .reading = reading,
                     .activity = work->activity ? work->activity : &unnoted};
    *reading = (Reading){.gate = GATE_AS_ASKED};

    TRY(prepare(work));
    TRY(perform(steps->begin, &taking));
    *taking.activity =
        (Activity){.holder = taking.holder, .held = sample->device, .sampling = !sample->untimed};
    Status ran = run_in_span(steps, &taking);
    taking.activity->sampling = false;
    Status submitted = perform(steps->submit, &taking);
    TRY(ran);
    TRY(submitted);
    reading->activity = *taking.activity;
    TRY(perform(steps->read, &taking));
    return look_back(work);
}

/* ---- For a timer's own measurements ---- */

static Status run_for_timer(void *context, size_t calls, double *seconds) {
    (void)calls, (void)seconds;
    const OwnSamples *samples = context;
    return samples->enqueue(samples->device, samples->context);
}

Status sample_for_timer(const OwnSamples *samples, double *median) {
    Work work = {.run = run_for_timer, .context = (void *)samples};
    Sample sample = {.work = &work,
                     .calls = 1,
                     .span = SPAN_DEVICE,
                     .timer = samples->timer,
                     .device = samples->device,
                     .hold = true};
    double seconds[MOST_OWN_SAMPLES];
    for (size_t i = 0; i < samples->count; i++) {
        Reading reading;
        TRY(sample_take(&sample, &reading));
        if (reading.gate != GATE_AS_ASKED)
            return status_unavailable("%s", reading.reason);
        seconds[i] = reading.seconds;
    }
    *median = stats_median(seconds, samples->count);
    return STATUS_OK;
}
