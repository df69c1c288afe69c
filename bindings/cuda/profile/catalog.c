#include "bindings/cuda/profile/catalog.h"

#include "bindings/cuda/profile/perfworks.h"
#include "bindings/cuda/profile/ranges.h"

static void *opened;

/* Without a driver, every call of CUPTI 13.2 recurses until the stack overflows. So its version is
 * told by a function that 13.0 lacks, and the names of metrics then come from libnvperf_host. */
static bool is_cupti_unusable(void) {
    void *function = NULL;
    const ToolkitSymbol newer = {"cuptiProfilerHostGetSinglePassSets", &function};
    return ranges_load() == STATUS_OK && !cupti_find(&newer, 1) && cuda_driver_start() != STATUS_OK;
}

Status catalog_renew_host(const char *chip, void **host) {
    TRY(ranges_load());
    CuptiProfilerHostDeinitialize old = {.host = *host};
    *host = NULL;
    if (old.host)
        TRY(RANGES(ProfilerHostDeinitialize, &old));
    CuptiProfilerHostInitialize fresh = {.chip = chip};
    TRY(RANGES(ProfilerHostInitialize, &fresh));
    *host = fresh.host;
    return STATUS_OK;
}

static Status chip_of(int device, const char **chip) {
    TRY(ranges_start());
    CuptiDeviceGetChipName query = {.device = (size_t)device};
    TRY(RANGES(DeviceGetChipName, &query));
    *chip = query.chip;
    return STATUS_OK;
}

static Status list_chips(MetricNames *chips) {
    if (is_cupti_unusable())
        return perfworks_chips(chips);
    TRY(ranges_load());
    CuptiProfilerHostGetSupportedChips query = {0};
    TRY(RANGES(ProfilerHostGetSupportedChips, &query));
    *chips = (MetricNames){query.chips, query.count};
    return STATUS_OK;
}

static Status open_chip(const char *chip) {
    return is_cupti_unusable() ? perfworks_open(chip) : catalog_renew_host(chip, &opened);
}

static Status list_metrics(MetricKind kind, MetricNames *metrics) {
    if (is_cupti_unusable())
        return perfworks_metrics(kind, metrics);
    CuptiProfilerHostGetBaseMetrics query = {.host = opened, .kind = (int)kind};
    TRY(RANGES(ProfilerHostGetBaseMetrics, &query));
    *metrics = (MetricNames){query.metrics, query.count};
    return STATUS_OK;
}

static Status list_endings(MetricKind kind, const char *metric, MetricNames *endings) {
    if (is_cupti_unusable())
        return perfworks_endings(metric, endings);
    CuptiProfilerHostGetSubMetrics query = {.host = opened, .kind = (int)kind, .metric = metric};
    TRY(RANGES(ProfilerHostGetSubMetrics, &query));
    *endings = (MetricNames){query.endings, query.count};
    return STATUS_OK;
}

static Status describe(const char *metric, const char **description) {
    if (is_cupti_unusable())
        return status_unavailable("this CUPTI describes metrics only with a driver");
    CuptiProfilerHostGetMetricProperties query = {.host = opened, .metric = metric};
    TRY(RANGES(ProfilerHostGetMetricProperties, &query));
    *description = query.description;
    return STATUS_OK;
}

const Catalog cuda_catalog = {
    .chip_of = chip_of,
    .chips = list_chips,
    .open = open_chip,
    .metrics = list_metrics,
    .endings = list_endings,
    .describe = describe,
};
