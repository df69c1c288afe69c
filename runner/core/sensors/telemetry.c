#include "runner/core/sensors/telemetry.h"

#include "bindings/base/clock.h"
#include "runner/core/sensors/nvml.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define PERIOD_SECONDS 0.1

/* A shorter load does not reach the power cap. */
#define LOAD_SECONDS 0.02

enum { KEPT = 64, THROTTLING = 0xFC, POWER_CAP = 0x04 };

typedef struct {
    NvmlReading values;
    double ended;
} Reading;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    pthread_t thread;
    bool running, stopping;
    char uuid[48];
    NvmlCard card;
    Reading readings[KEPT];
    size_t taken;
    bool was_uncapped; /* in some reading; some cards report the cap even when idle */
} watch = {.lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};

void telemetry_survey(Facts *notes) {
    facts_text(notes, NULL, "NVML: %s",
               nvml_load() ? "found" : "not found, so clocks, energy and throttling go unrecorded");
}

static Reading take_reading(NvmlCard card) {
    Reading reading = {.values = nvml_read(card)};
    reading.ended = clock_now();
    return reading;
}

static void *poll_sensors(void *unused) {
    NvmlCard card = watch.card;
    if (!card.whole && !nvml_find(watch.uuid, &card))
        return unused;
    for (bool stopping = false; !stopping;) {
        Reading reading = take_reading(card);
        pthread_mutex_lock(&watch.lock);
        watch.card = card;
        watch.readings[watch.taken++ % KEPT] = reading;
        watch.was_uncapped |= !(reading.values.reasons & POWER_CAP);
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
    if (strcmp(watch.uuid, uuid) != 0)
        watch.card = (NvmlCard){0};
    snprintf(watch.uuid, sizeof watch.uuid, "%s", uuid);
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

static unsigned larger(unsigned a, unsigned b) {
    return a > b ? a : b;
}

/* Gives the mean clock, and the worst of the other values. A short case has only the latest
 * reading. Another process counts only if it is
 * in every reading, so that one which is just ending does not. */
static NvmlReading summarise(double since) {
    NvmlReading sum = {.others = UINT_MAX};
    unsigned count = 0;
    for (; count < watch.taken && count < KEPT; count++) {
        const Reading *reading = &watch.readings[(watch.taken - 1 - count) % KEPT];
        const NvmlReading *values = &reading->values;
        if (count > 0 && reading->ended < since)
            break;
        sum.megahertz += values->megahertz;
        sum.celsius = larger(sum.celsius, values->celsius);
        sum.others = values->others < sum.others ? values->others : sum.others;
        sum.reasons |= values->reasons;
    }
    sum.megahertz /= count ? count : 1;
    return sum;
}

/* Idleness, and clocks that an administrator has set, do not count as throttling. */
static void name_reasons(unsigned long long reasons, Facts *names) {
    static const struct {
        unsigned long long bit;
        const char *name;
    } known[] = {
        {POWER_CAP, "power cap"}, {0x08, "hardware slowdown"}, {0x10, "sync boost"},
        {0x20, "temperature"},    {0x40, "overheating"},       {0x80, "power brake"},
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
    if (any && last->ended < since && (last->values.reasons & THROTTLING || last->values.others))
        watch.readings[watch.taken++ % KEPT] = take_reading(watch.card);
    NvmlReading sum = summarise(since);
    pthread_mutex_unlock(&watch.lock);
    if (!any)
        return false;
    if (sum.megahertz)
        facts_number(readings, "sm_clock_hz", sum.megahertz * 1e6);
    if (sum.celsius)
        facts_integer(readings, "temperature_c", sum.celsius);
    name_reasons(sum.reasons, throttle);
    facts_integer(readings, "other_processes", sum.others);
    return true;
}

bool telemetry_follows_cap(double seconds) {
    pthread_mutex_lock(&watch.lock);
    bool may_tell = watch.was_uncapped && watch.card.whole && seconds >= LOAD_SECONDS;
    if (may_tell && seconds >= PERIOD_SECONDS)
        watch.readings[watch.taken++ % KEPT] = take_reading(watch.card);
    bool is_capped =
        may_tell && watch.readings[(watch.taken - 1) % KEPT].values.reasons & POWER_CAP;
    pthread_mutex_unlock(&watch.lock);
    return is_capped;
}
