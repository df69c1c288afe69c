#include "bindings/base/telemetry.h"

#include "bindings/base/clock.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>

#define PERIOD_SECONDS 0.1

enum { KEPT = 64, MOST_PROCESSES = 64, CLOCK_SM = 1, SENSOR_GPU = 0, THROTTLING = 0xFC };

/* A value that could not be read is 0. */
typedef struct {
    double when;
    unsigned megahertz, milliwatts, celsius, others;
    unsigned long long reasons;
} Reading;

Nvml nvml;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    pthread_t thread;
    bool running, stopping;
    char uuid[48];
    void *device;
    Reading readings[KEPT];
    size_t taken;
} watch = {.lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};

static bool usable;
static char release[96];

static bool find_functions(void) {
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    const struct {
        const char *name;
        void *slot;
    } symbols[] = {
        {"nvmlInit_v2", &nvml.init},
        {"nvmlSystemGetDriverVersion", &nvml.driver_version},
        {"nvmlDeviceGetHandleByUUID", &nvml.device_by_uuid},
        {"nvmlDeviceGetClockInfo", &nvml.clock},
        {"nvmlDeviceGetPowerUsage", &nvml.power},
        {"nvmlDeviceGetTemperature", &nvml.temperature},
        {"nvmlDeviceGetCurrentClocksThrottleReasons", &nvml.throttle_reasons},
        {"nvmlDeviceGetComputeRunningProcesses_v3", &nvml.processes},
    };
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++) {
        if (!library || !(*(void **)symbols[i].slot = dlsym(library, symbols[i].name)))
            return false;
    }
    return true;
}

static void load_once(void) {
    char version[80];
    usable = (nvml.init || find_functions()) && nvml.init() == 0;
    if (usable && nvml.driver_version(version, sizeof version) == 0)
        snprintf(release, sizeof release, "%s, ", version);
}

static bool load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_once);
    return usable;
}

const char *telemetry_driver(void) {
    load();
    return release;
}

void telemetry_survey(Facts *notes) {
    facts_text(notes, NULL, "NVML: %s",
               load() ? "found" : "not found, so clocks, power and throttling go unrecorded");
}

/* By count, because in a container NVML names this very process by a number that it cannot see. */
static unsigned count_others(void *device) {
    NvmlProcess processes[MOST_PROCESSES];
    unsigned count = MOST_PROCESSES;
    return nvml.processes(device, &count, processes) == 0 && count > 0 ? count - 1 : 0;
}

static Reading take_reading(void *device) {
    Reading reading = {.others = count_others(device)};
    nvml.clock(device, CLOCK_SM, &reading.megahertz);
    nvml.power(device, &reading.milliwatts);
    nvml.temperature(device, SENSOR_GPU, &reading.celsius);
    nvml.throttle_reasons(device, &reading.reasons);
    reading.when = clock_now();
    return reading;
}

static void *poll_sensors(void *unused) {
    void *device = NULL;
    if (!load() || nvml.device_by_uuid(watch.uuid, &device) != 0)
        return unused;
    for (bool stopping = false; !stopping;) {
        Reading reading = take_reading(device);
        pthread_mutex_lock(&watch.lock);
        watch.device = device;
        watch.readings[watch.taken++ % KEPT] = reading;
        if (!watch.stopping)
            clock_wait(&watch.wake, &watch.lock, PERIOD_SECONDS);
        stopping = watch.stopping;
        pthread_mutex_unlock(&watch.lock);
    }
    return unused;
}

void telemetry_start(const char *uuid) {
    if (watch.running)
        return;
    snprintf(watch.uuid, sizeof watch.uuid, "GPU-%s", uuid);
    watch.stopping = false;
    watch.running = pthread_create(&watch.thread, NULL, poll_sensors, NULL) == 0;
}

void telemetry_stop(void) {
    if (!watch.running)
        return;
    pthread_mutex_lock(&watch.lock);
    watch.stopping = true;
    pthread_cond_signal(&watch.wake);
    pthread_mutex_unlock(&watch.lock);
    pthread_join(watch.thread, NULL);
    watch.running = false;
}

/* The mean clock, and the worst of the rest. A short case has only the latest reading. Another
 * process counts only if it is in every reading, so that one which is just ending does not. */
static Reading summarise(double since) {
    Reading sum = {.others = MOST_PROCESSES};
    unsigned count = 0;
    for (; count < watch.taken && count < KEPT; count++) {
        const Reading *reading = &watch.readings[(watch.taken - 1 - count) % KEPT];
        if (count > 0 && reading->when < since)
            break;
        sum.megahertz += reading->megahertz;
        sum.milliwatts =
            reading->milliwatts > sum.milliwatts ? reading->milliwatts : sum.milliwatts;
        sum.celsius = reading->celsius > sum.celsius ? reading->celsius : sum.celsius;
        sum.others = reading->others < sum.others ? reading->others : sum.others;
        sum.reasons |= reading->reasons;
    }
    sum.megahertz /= count ? count : 1;
    return sum;
}

/* Idleness and the clocks that an administrator has set are no throttling. */
static void name_reasons(unsigned long long reasons, Facts *names) {
    static const struct {
        unsigned long long bit;
        const char *name;
    } known[] = {
        {0x04, "power cap"},   {0x08, "hardware slowdown"}, {0x10, "sync boost"},
        {0x20, "temperature"}, {0x40, "overheating"},       {0x80, "power brake"},
    };
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (reasons & known[i].bit)
            facts_text(names, NULL, "%s", known[i].name);
    }
}

bool telemetry_read(double seconds, Facts *readings, Facts *throttle) {
    double since = clock_now() - seconds;
    pthread_mutex_lock(&watch.lock);
    bool any = watch.taken > 0;
    /* A short case is spared a query, unless it would inherit a warning from the case before. */
    const Reading *last = &watch.readings[(watch.taken + KEPT - 1) % KEPT];
    if (any && last->when < since && (last->reasons & THROTTLING || last->others))
        watch.readings[watch.taken++ % KEPT] = take_reading(watch.device);
    Reading sum = summarise(since);
    pthread_mutex_unlock(&watch.lock);
    if (!any)
        return false;
    if (sum.megahertz)
        facts_number(readings, "sm_clock_hz", sum.megahertz * 1e6);
    if (sum.milliwatts)
        facts_number(readings, "power_w", sum.milliwatts / 1e3);
    if (sum.celsius)
        facts_integer(readings, "temperature_c", sum.celsius);
    name_reasons(sum.reasons, throttle);
    facts_integer(readings, "other_processes", sum.others);
    return true;
}
