/* The simulated card's counters. SIM_COUNTERS lists them as NAME=VALUE,...; each kernel reads those
 * values, and gpu__time_duration.sum is its own. They take three passes, which must be alike.
 * SIM_CUPTI=locked refuses them, and SIM_CUPTI=crashes ends the process in the first pass.
 * Among processes with the same file as SIM_COUNTERS_LOCK, only one session at a time has them. */
#include "bindings/cuda/profile/ranges.h"
#include "tests/support/sim.h"
#include "tests/support/sim_cupti.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

enum { PASSES = 3, MOST_METRICS = 128, MOST_KERNELS = 1024, NAME_SIZE = 128, INVALID = 17 };

static struct {
    char names[MOST_METRICS][NAME_SIZE], bases[MOST_METRICS][NAME_SIZE];
    const char *listed[MOST_METRICS], *endings[MOST_METRICS];
    double values[MOST_METRICS];
    size_t count;
} metrics;

static struct {
    bool is_open, is_uneven;
    int range, passes, lock;
    size_t room, kernels, kernels_before;
    double nanos[MOST_KERNELS];
} session;

static void read_metrics(const char *text) {
    for (; text && *text && metrics.count < MOST_METRICS; metrics.count++) {
        size_t i = metrics.count;
        char *end = NULL;
        memcpy(metrics.names[i], text, strcspn(text, "="));
        memcpy(metrics.bases[i], text, strcspn(text, "."));
        metrics.listed[i] = metrics.bases[i];
        metrics.values[i] = strtod(strchr(text, '=') + 1, &end);
        text = *end ? end + 1 : end;
    }
}

static const double *value_of(const char *name) {
    for (size_t i = 0; i < metrics.count; i++) {
        if (strcmp(metrics.names[i], name) == 0)
            return &metrics.values[i];
    }
    return NULL;
}

void sim_count_kernel(double micros) {
    if (session.is_open && session.kernels < MOST_KERNELS)
        session.nanos[session.kernels++] = micros * 1e3;
}

static int initialize(CuptiProfilerInitialize *call) {
    return sim_cupti_has_fault("locked") ? RESULT_NO_PRIVILEGE : 0;
}

static int name_chip(CuptiDeviceGetChipName *call) {
    call->chip = "SIM100";
    return 0;
}

static int list_chips(CuptiProfilerHostGetSupportedChips *call) {
    static const char *chips[] = {"SIM100"};
    call->chips = chips;
    call->count = 1;
    return 0;
}

static int list_metrics(CuptiProfilerHostGetBaseMetrics *call) {
    call->metrics = metrics.listed;
    call->count = call->kind == 0 ? metrics.count : 0;
    return 0;
}

static int list_endings(CuptiProfilerHostGetSubMetrics *call) {
    call->endings = metrics.endings;
    for (size_t i = 0; i < metrics.count; i++) {
        if (strcmp(metrics.bases[i], call->metric) == 0)
            metrics.endings[call->count++] = strchr(metrics.names[i], '.');
    }
    return 0;
}

static int describe(CuptiProfilerHostGetMetricProperties *call) {
    call->description = "a simulated metric";
    return 0;
}

static int add_metrics(CuptiProfilerHostConfigAddMetrics *call) {
    for (size_t i = 0; i < call->count; i++) {
        if (!value_of(call->metrics[i]))
            return INVALID;
    }
    return 0;
}

static int size_config(CuptiProfilerHostGetConfigImageSize *call) {
    call->bytes = 1;
    return 0;
}

static int size_data(CuptiRangeProfilerGetCounterDataSize *call) {
    call->bytes = 1;
    return 0;
}

static int enable(CuptiRangeProfilerEnable *call) {
    sim_count(1);
    memset(&session, 0, sizeof session);
    const char *path = getenv("SIM_COUNTERS_LOCK");
    session.lock = path ? open(path, O_CREAT | O_RDWR | O_CLOEXEC, 0600) : -1;
    call->session = &session;
    return 0;
}

static int disable(CuptiRangeProfilerDisable *call) {
    sim_count(-1);
    if (session.lock >= 0)
        close(session.lock);
    return 0;
}

/* As on a card, the first configuration of a session fixes these two. */
static int configure(CuptiRangeProfilerSetConfig *call) {
    session.range = session.range ? session.range : call->range;
    session.room = session.room ? session.room : call->most_ranges;
    session.passes = 0;
    session.is_uneven = false;
    return 0;
}

static int start(CuptiRangeProfilerStart *call) {
    if (sim_cupti_has_fault("crashes"))
        abort();
    if (session.lock >= 0 && flock(session.lock, LOCK_EX | LOCK_NB) != 0)
        return RESULT_BUSY;
    session.is_open = true;
    session.kernels_before = session.kernels;
    session.kernels = 0;
    return 0;
}

static int stop(CuptiRangeProfilerStop *call) {
    session.is_open = false;
    session.is_uneven |= session.passes > 0 && session.kernels != session.kernels_before;
    call->is_done = ++session.passes == PASSES;
    return 0;
}

static int count_ranges(CuptiRangeProfilerGetCounterDataInfo *call) {
    size_t kernels = session.kernels < session.room ? session.kernels : session.room;
    call->ranges = session.range == RANGE_OF_USER ? 1 : kernels;
    return session.is_uneven ? INVALID : 0;
}

static int evaluate(CuptiProfilerHostEvaluateToGpuValues *call) {
    for (size_t i = 0; i < call->count; i++) {
        bool is_time = strcmp(call->metrics[i], "gpu__time_duration.sum") == 0;
        call->values[i] = is_time ? session.nanos[call->range] : *value_of(call->metrics[i]);
    }
    return 0;
}

#define SUCCEEDS(name, fields)                                                                     \
    static int succeed_##name(Cupti##name *call) {                                                 \
        return 0;                                                                                  \
    }
RANGE_FUNCTIONS(SUCCEEDS)

/* NOLINTEND(misc-unused-parameters) */

void sim_install_ranges(void) {
    read_metrics(getenv("SIM_COUNTERS"));
#define BY_DEFAULT(name, fields) ranges.name = succeed_##name;
    RANGE_FUNCTIONS(BY_DEFAULT)
    ranges.ProfilerInitialize = initialize;
    ranges.DeviceGetChipName = name_chip;
    ranges.ProfilerHostGetSupportedChips = list_chips;
    ranges.ProfilerHostGetBaseMetrics = list_metrics;
    ranges.ProfilerHostGetSubMetrics = list_endings;
    ranges.ProfilerHostGetMetricProperties = describe;
    ranges.ProfilerHostConfigAddMetrics = add_metrics;
    ranges.ProfilerHostGetConfigImageSize = size_config;
    ranges.ProfilerHostEvaluateToGpuValues = evaluate;
    ranges.RangeProfilerEnable = enable;
    ranges.RangeProfilerDisable = disable;
    ranges.RangeProfilerGetCounterDataSize = size_data;
    ranges.RangeProfilerSetConfig = configure;
    ranges.RangeProfilerStart = start;
    ranges.RangeProfilerStop = stop;
    ranges.RangeProfilerGetCounterDataInfo = count_ranges;
}
