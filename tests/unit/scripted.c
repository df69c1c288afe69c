#include "tests/unit/scripted.h"

#include "tests/unit/suite.h"

Scripted scripted;

static const Backend backend = {.name = "scripted", .timer = &scripted.timer};

static struct {
    double queued; /* the seconds of work that nothing has waited for */
    double started, stopped;
    bool stuck;
} device;

static void note(char letter) {
    size_t length = strlen(scripted.log);
    if (length + 1 < sizeof scripted.log)
        scripted.log[length] = letter;
}

static Status step(char letter) {
    note(letter);
    if (++scripted.steps != scripted.fail_at)
        return STATUS_OK;
    scripted.failed_step = letter;
    return status_failed("the scripted fault");
}

/* On a card, a wait behind a shut gate would never end. */
static void drain(void) {
    CU_ASSERT(!scripted.shut);
    scripted.now += device.queued + SCRIPTED_WAIT;
    device.queued = 0;
}

static double at_present_clock(double seconds) {
    return scripted.now < scripted.capped_until ? 1.1 * seconds : seconds;
}

/* ---- The timer ---- */

static Status prepare(Device *unused, Eviction eviction) {
    (void)unused;
    scripted.eviction = eviction;
    return step('p');
}

static Status begin(Device *unused, Queue *queue, bool hold) {
    (void)unused, (void)queue;
    CU_ASSERT(!scripted.begun && device.queued == 0);
    if (hold && scripted.holds == 0)
        return status_unavailable("no more holds");
    TRY(step(hold ? '[' : '('));
    scripted.holds -= hold;
    scripted.begun = true;
    scripted.shut = hold;
    return STATUS_OK;
}

static Status flush(Device *unused) {
    (void)unused;
    device.queued += 30e-6;
    return step('f');
}

static Status idle(Device *unused, double seconds) {
    (void)unused;
    device.queued += SCRIPTED_CALIBRATION + at_present_clock(seconds) / 0.9;
    scripted.idles++;
    return step('i');
}

static Status wake_copier(Device *unused) {
    (void)unused;
    return step('k');
}

static Status start(Device *unused) {
    (void)unused;
    device.started = device.queued;
    return step('<');
}

static Status stop(Device *unused) {
    (void)unused;
    device.stopped = device.queued;
    return step('>');
}

static Status submit(Device *unused) {
    (void)unused;
    CU_ASSERT(scripted.begun);
    scripted.begun = false;
    scripted.shut = false;
    return step(']');
}

static Status read_stamps(Device *unused, double *seconds) {
    (void)unused;
    drain();
    double length = device.stopped - device.started, tick = scripted.tick;
    if (scripted.look > 0)
        length = scripted.look * ceil(length / scripted.look);
    length += SCRIPTED_STAMPS +
              scripted.jitter * (1 + scripted_noise(scripted.steps + scripted.request.seed)) / 2;
    *seconds = tick > 0
                   ? tick * (floor((device.started + length) / tick) - floor(device.started / tick))
                   : length;
    return step('=');
}

static void release(Device *unused) {
    (void)unused;
    note('o');
    scripted.shut = false;
}

static Status calibration(Device *unused, WorkKind kind) {
    (void)unused;
    CU_ASSERT_EQUAL(kind, WORK_KERNEL);
    device.queued += SCRIPTED_CALIBRATION;
    device.stuck = scripted.calibrations_get_stuck;
    return step('x');
}

static Status enqueue_calibration(Device *unused, void *context) {
    (void)unused, (void)context;
    device.queued += SCRIPTED_CALIBRATION;
    return step('x');
}

static Status calibration_cost(Device *unused, WorkKind kind, TakeSamples *take, double *seconds) {
    (void)unused, (void)kind;
    TRY(step('c'));
    TRY(take(&(OwnSamples){&scripted.timer, NULL, enqueue_calibration, NULL, 1}, seconds));
    /* A back end reads a chain of 100, in which a tick is lost. */
    bool is_exact = scripted.tick == 0 && scripted.look == 0 && scripted.jitter == 0;
    *seconds = is_exact ? *seconds - SCRIPTED_STAMPS : SCRIPTED_CALIBRATION;
    return STATUS_OK;
}

/* ---- The host ---- */

static double now(void *context) {
    (void)context;
    return scripted.now;
}

static void sleep_for(void *context, double seconds) {
    (void)context;
    scripted.now += seconds;
}

static Status arm(void *context, GateOpener opener, double seconds) {
    (void)context;
    CU_ASSERT(opener.release == release);
    TRY(step('a'));
    scripted.armed = true;
    scripted.patience = seconds;
    device.stuck = false;
    return STATUS_OK;
}

static bool disarm(void *context) {
    (void)context;
    note('d');
    scripted.armed = false;
    return device.stuck;
}

/* ---- The work ---- */

static double call_once(size_t call) {
    double seconds =
        at_present_clock(scripted.seconds) * (scripted.factor ? scripted.factor(call) : 1);
    WorkKind kind = scripted.kind ? scripted.kind(call) : WORK_KERNEL;
    for (size_t i = 0; i < scripted.operations; i++)
        activity_note_work(&scripted.activity, &backend, NULL, kind);
    if (scripted.waits && scripted.waits(call)) {
        activity_note_stall(&scripted.activity, "it waits");
        CU_ASSERT(!scripted.shut);
    }
    device.stuck = scripted.gets_stuck && scripted.gets_stuck(call);
    if (scripted.operations == 0) {
        scripted.now += seconds;
        return seconds;
    }
    scripted.now += scripted.issuing;
    if (!scripted.begun)
        device.queued = fmax(device.queued - scripted.issuing, 0);
    device.queued += seconds;
    return seconds;
}

static Status run(void *context, size_t calls, double *seconds) {
    (void)context;
    for (size_t i = 0; i < calls; i++) {
        double took = call_once(scripted.calls++);
        if (seconds)
            *seconds = took;
    }
    return step('R');
}

static Status reset(void *context) {
    (void)context;
    CU_ASSERT(!scripted.begun);
    scripted.now += 1e-3;
    return step('r');
}

static Status wait_for_device(void *context) {
    (void)context;
    drain();
    return step('w');
}

/* ---- For tests ---- */

void scripted_start(double seconds) {
    memset(&device, 0, sizeof device);
    scripted = (Scripted){
        .seconds = seconds,
        .operations = 1,
        .holds = SIZE_MAX,
        .timer = {.prepare = prepare,
                  .begin = begin,
                  .flush = flush,
                  .wake_copier = wake_copier,
                  .start = start,
                  .stop = stop,
                  .submit = submit,
                  .read = read_stamps,
                  .release = release,
                  .calibrated_by[WORK_KERNEL] = WORK_KERNEL,
                  .calibration = calibration,
                  .calibration_cost = calibration_cost},
        .work = {.run = run, .wait = wait_for_device, .activity = &scripted.activity},
        .request = {.clock = MEASURE_GPU, .precision = 0.01, .max_time = 1, .seed = 1},
        .meter.host = {.now = now, .sleep = sleep_for, .arm = arm, .disarm = disarm},
    };
    Resolution resolution = {0, SCRIPTED_RESOLUTION};
    scripted.meter.timers[0] =
        (KnownTimer){&scripted.timer, .resolutions = {resolution, resolution}};
}

void scripted_add_idle(void) {
    scripted.timer.idle = idle;
    scripted.meter.timers[0] = (KnownTimer){0};
}

void scripted_add_reset(void) {
    scripted.work.reset = reset;
}

WorkKind scripted_host_copy(size_t call) {
    (void)call;
    return WORK_HOST_COPY;
}

Status scripted_measure(Measurement *result) {
    FirstCall first;
    *result = (Measurement){.stop = ""};
    TRY(measure_first_call(&scripted.meter, &scripted.work, scripted.request.clock, &first));
    return measure(&scripted.meter, &scripted.work, &first, &scripted.request, result);
}

size_t scripted_count(const char *text) {
    size_t count = 0;
    for (const char *at = strstr(scripted.log, text); at; at = strstr(at + 1, text))
        count++;
    return count;
}

double scripted_noise(size_t call) {
    return (double)(random_bits(7, call) >> 11) * 0x1p-52 - 1;
}
