#include "bindings/cuda/profile/perfworks.h"

#include "bindings/base/words.h"
#include "bindings/cuda/profile/cupti.h"

#include <dlfcn.h>
#include <libgen.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

/* The parts of nvperf_host.h and nvperf_cuda_host.h that are used. Each function takes one
 * structure, which begins with its own size and a null pointer. */
typedef struct {
    size_t size;
    void *reserved;
} Head;

typedef struct {
    size_t metric;
    uint8_t kind, rollup;
    uint16_t submetric;
    char end[];
} EvalRequest;

/* The library is loaded once for each process, and has one chip open at a time. */
static struct { void *library, *evaluator, *memory; } perfworks;

static Status call(const char *name, Head *arguments, size_t size) {
    int (*function)(Head *) = NULL;
    if (!(*(void **)&function = dlsym(perfworks.library, name)))
        return status_unavailable("libnvperf_host lacks %s", name);
    arguments->size = size;
    int result = function(arguments);
    return result == 0 ? STATUS_OK : status_unavailable("%s failed with status %d", name, result);
}

#define CALL(name, arguments) call("NVPW_" #name, &(arguments).head, sizeof(arguments))

static Status load(void) {
    if (perfworks.library)
        return STATUS_OK;
    Dl_info place;
    char cupti_path[PATH_MAX], path[PATH_MAX];
    if (!dladdr(*(void **)&cupti.GetResultString, &place) || !realpath(place.dli_fname, cupti_path))
        return status_unavailable("the path of libcupti cannot be read");
    snprintf(path, sizeof path, "%s/libnvperf_host.so", dirname(cupti_path));
    if (!(perfworks.library = dlopen(path, RTLD_LAZY)))
        return status_unavailable("%s", dlerror());
    return call("NVPW_InitializeHost", &(Head){0}, sizeof(Head));
}

Status perfworks_chips(MetricNames *chips) {
    struct {
        Head head;
        MetricNames chips;
    } query = {0};
    TRY(load());
    TRY(CALL(GetSupportedChipNames, query));
    *chips = query.chips;
    return STATUS_OK;
}

static Status close_chip(void) {
    struct {
        Head head;
        void *evaluator;
    } old = {.evaluator = perfworks.evaluator};
    Status status = perfworks.evaluator ? CALL(MetricsEvaluator_Destroy, old) : STATUS_OK;
    free(perfworks.memory);
    perfworks.evaluator = perfworks.memory = NULL;
    return status;
}

Status perfworks_open(const char *chip) {
    TRY(load());
    TRY(close_chip());
    struct {
        Head head;
        const char *chip;
        const void *availability;
        size_t bytes;
    } room = {.chip = chip};
    TRY(CALL(CUDA_MetricsEvaluator_CalculateScratchBufferSize, room));
    if (!(perfworks.memory = calloc(room.bytes, 1)))
        return status_no_memory();
    struct {
        Head head;
        void *memory;
        size_t bytes;
        const char *chip;
        const void *availability, *data;
        size_t data_bytes;
        void *evaluator;
    } fresh = {.memory = perfworks.memory, .bytes = room.bytes, .chip = chip};
    TRY(CALL(CUDA_MetricsEvaluator_Initialize, fresh));
    perfworks.evaluator = fresh.evaluator;
    return STATUS_OK;
}

Status perfworks_metrics(MetricKind kind, MetricNames *metrics) {
    static Words names;
    struct {
        Head head;
        void *evaluator;
        uint8_t kind;
        const char *text;
        const size_t *starts;
        size_t count;
    } query = {.evaluator = perfworks.evaluator, .kind = (uint8_t)kind};
    TRY(CALL(MetricsEvaluator_GetMetricNames, query));
    words_free(&names);
    for (size_t i = 0; i < query.count; i++)
        TRY(words_add(&names, "%s", query.text + query.starts[i]));
    *metrics = (MetricNames){(const char **)names.items, names.count};
    return STATUS_OK;
}

static bool is_metric(const char *name) {
    EvalRequest request;
    struct {
        Head head;
        void *evaluator;
        const char *name;
        EvalRequest *request;
        size_t request_size;
    } query = {{0}, perfworks.evaluator, name, &request, offsetof(EvalRequest, end)};
    return CALL(MetricsEvaluator_ConvertMetricNameToMetricEvalRequest, query) == STATUS_OK;
}

/* The library lists endings only as numbers, but it can be asked about a whole name. */
Status perfworks_endings(const char *metric, MetricNames *endings) {
    static const char *const rollups[] = {"", ".avg", ".max", ".min", ".sum"};
    static const char *const submetrics[] = {
        "",
        ".peak_sustained",
        ".peak_sustained_active",
        ".peak_sustained_active.per_second",
        ".peak_sustained_elapsed",
        ".peak_sustained_elapsed.per_second",
        ".per_cycle_active",
        ".per_cycle_elapsed",
        ".per_second",
        ".pct_of_peak_sustained_active",
        ".pct_of_peak_sustained_elapsed",
        ".max_rate",
        ".pct",
        ".ratio",
    };
    static Words found;
    words_free(&found);
    for (size_t i = 0; i < sizeof rollups / sizeof *rollups; i++) {
        for (size_t j = 0; j < sizeof submetrics / sizeof *submetrics; j++) {
            char name[PATH_MAX];
            snprintf(name, sizeof name, "%s%s%s", metric, rollups[i], submetrics[j]);
            if (is_metric(name))
                TRY(words_add(&found, "%s%s", rollups[i], submetrics[j]));
        }
    }
    *endings = (MetricNames){(const char **)found.items, found.count};
    return STATUS_OK;
}
