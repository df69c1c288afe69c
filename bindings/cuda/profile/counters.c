#include "bindings/cuda/profile/counters.h"

#include "bindings/cuda/device/device.h"
#include "bindings/cuda/device/timer.h"
#include "bindings/cuda/profile/catalog.h"
#include "bindings/cuda/profile/ranges.h"

#include <stdlib.h>
#include <xxhash.h>

/* Which counters each pass reads. It takes 50 ms to make, and the next case wants the same. */
static struct {
    void *host, *image;
    size_t bytes;
    XXH64_hash_t of_metrics;
} config;

/* Its first pass takes 0.2 s more, so it too is kept. That pass fixes its kind of range and its
 * room for good. */
typedef struct {
    void *handle;
    int range;
    size_t room;
} Session;

static Session session;

/* CUPTI crashes in a later pass if a module whose kernel it has counted is unloaded during a
 * session. So the runner's wait for its end, and a session ends when many do. */
enum { MOST_WAITING = 32 };
static struct {
    PFN_cuModuleUnload_v2000 unload; /* the driver's own, while there is a session */
    CUmodule modules[MOST_WAITING];
    size_t count;
} waiting;

static struct {
    CountRequest request;
    void *data;
    size_t bytes;
    bool is_done;
} counting;

static Status configure(Device *cuda, MetricNames metrics) {
    XXH64_hash_t hash = 0;
    for (size_t i = 0; i < metrics.count; i++)
        hash = XXH64(metrics.items[i], strlen(metrics.items[i]), hash);
    if (hash == config.of_metrics)
        return STATUS_OK;
    config.of_metrics = 0;
    const char *chip = NULL;
    TRY(cuda_catalog.chip_of(cuda->card.handle, &chip));
    TRY(catalog_renew_host(chip, &config.host));
    CuptiProfilerHostConfigAddMetrics add = {
        .host = config.host, .metrics = metrics.items, .count = metrics.count};
    TRY(RANGES(ProfilerHostConfigAddMetrics, &add));
    CuptiProfilerHostGetConfigImageSize size = {.host = config.host};
    TRY(RANGES(ProfilerHostGetConfigImageSize, &size));
    free(config.image);
    config.bytes = size.bytes;
    if (!(config.image = calloc(1, size.bytes)))
        return status_no_memory();
    CuptiProfilerHostGetConfigImage image = {
        .host = config.host, .bytes = config.bytes, .config = config.image};
    TRY(RANGES(ProfilerHostGetConfigImage, &image));
    config.of_metrics = hash;
    return STATUS_OK;
}

static void end_session(void) {
    if (!session.handle)
        return;
    CuptiRangeProfilerDisable disable = {.size = offsetof(CuptiRangeProfilerDisable, end),
                                         .session = session.handle};
    ranges.RangeProfilerDisable(&disable);
    session = (Session){0};
    cu.ModuleUnload = waiting.unload;
    while (waiting.count > 0)
        cu.ModuleUnload(waiting.modules[--waiting.count]);
}

/* A session cannot end in the middle of its passes, so one that is unloaded then stays for good. */
static CUresult unload_later(CUmodule module) {
    if (waiting.count < MOST_WAITING)
        waiting.modules[waiting.count++] = module;
    if (waiting.count == MOST_WAITING && !counting.data)
        end_session();
    return CUDA_SUCCESS;
}

static bool is_whole_call(void) {
    return counting.request.ranges == 0;
}

/* Starting a pass writes to the cache, so the flush comes after it, and is a kernel like any other.
 */
static size_t first_range(void) {
    return counting.request.cold && !is_whole_call() ? 1 : 0;
}

static size_t ranges_wanted(void) {
    return is_whole_call() ? 1 : counting.request.ranges;
}

/* Room costs a megabyte for each range, so it comes in steps that most cases share. */
static Status open_session(Device *cuda) {
    Session wanted = {.range = is_whole_call() ? RANGE_OF_USER : RANGE_OF_KERNEL, .room = 4};
    while (wanted.room < first_range() + ranges_wanted())
        wanted.room *= 4;
    if (session.range == wanted.range && session.room == wanted.room)
        return STATUS_OK;
    end_session();
    CuptiRangeProfilerEnable enable = {.context = cuda->context};
    TRY(RANGES(RangeProfilerEnable, &enable));
    session = wanted;
    session.handle = enable.session;
    waiting.unload = cu.ModuleUnload;
    cu.ModuleUnload = unload_later;
    return STATUS_OK;
}

static Status prepare_passes(void) {
    MetricNames metrics = counting.request.metrics;
    CuptiRangeProfilerGetCounterDataSize size = {.session = session.handle,
                                                 .metrics = metrics.items,
                                                 .count = metrics.count,
                                                 .most_ranges = session.room,
                                                 .most_nodes = (uint32_t)session.room};
    TRY(RANGES(RangeProfilerGetCounterDataSize, &size));
    counting.bytes = size.bytes;
    if (!(counting.data = calloc(1, size.bytes)))
        return status_no_memory();
    CuptiRangeProfilerCounterDataImageInitialize image = {
        .session = session.handle, .bytes = counting.bytes, .data = counting.data};
    TRY(RANGES(RangeProfilerCounterDataImageInitialize, &image));
    CuptiRangeProfilerSetConfig passes = {.session = session.handle,
                                          .config_bytes = config.bytes,
                                          .config = config.image,
                                          .bytes = counting.bytes,
                                          .data = counting.data,
                                          .range = session.range,
                                          .replay = REPLAY_BY_USER,
                                          .most_ranges = session.room,
                                          .levels = 1,
                                          .first_level = 1,
                                          .level = 1};
    return RANGES(RangeProfilerSetConfig, &passes);
}

Status counters_begin(Device *cuda, const CountRequest *request) {
    counting.request = *request;
    counting.is_done = false;
    TRY(configure(cuda, request->metrics));
    TRY(open_session(cuda));
    Status status = prepare_passes();
    if (status != STATUS_OK)
        counters_end(NULL);
    return status;
}

/* ---- A pass ---- */

static Status pass_begin(Device *cuda, Queue *queue, bool hold) {
    (void)queue, (void)hold;
    TRY(cuda_timer.begin(cuda, NULL, false));
    TRY(device_wait(cuda));
    CuptiRangeProfilerStart start = {.session = session.handle};
    return RANGES(RangeProfilerStart, &start);
}

static Status pass_start(Device *cuda) {
    TRY(device_wait(cuda));
    CuptiRangeProfilerPushRange push = {.session = session.handle, .name = "run"};
    return is_whole_call() ? RANGES(RangeProfilerPushRange, &push) : STATUS_OK;
}

static Status pass_stop(Device *cuda) {
    TRY(device_wait(cuda));
    CuptiRangeProfilerPopRange pop = {.session = session.handle};
    return is_whole_call() ? RANGES(RangeProfilerPopRange, &pop) : STATUS_OK;
}

static Status pass_submit(Device *cuda) {
    (void)cuda;
    CuptiRangeProfilerStop stop = {.session = session.handle};
    TRY(RANGES(RangeProfilerStop, &stop));
    counting.is_done = stop.is_done;
    return STATUS_OK;
}

static Status pass_read(Device *cuda, double *seconds) {
    (void)cuda;
    *seconds = 0;
    return STATUS_OK;
}

Timer counters_timer(void) {
    Timer timer = cuda_timer;
    timer.begin = pass_begin;
    timer.start = pass_start;
    timer.stop = pass_stop;
    timer.submit = pass_submit;
    timer.read = pass_read;
    return timer;
}

bool counters_are_done(void) {
    return counting.is_done;
}

/* ---- The values ---- */

static size_t ranges_made(void) {
    return first_range() + (is_whole_call() ? 1 : counting.request.kernels);
}

/* Ranges have no names, so they can be told apart only if there is one for each kernel. */
static Status evaluate(double *values) {
    CuptiRangeProfilerDecodeData decode = {.session = session.handle};
    TRY(RANGES(RangeProfilerDecodeData, &decode));
    CuptiRangeProfilerGetCounterDataInfo found = {.data = counting.data, .bytes = counting.bytes};
    TRY(RANGES(RangeProfilerGetCounterDataInfo, &found));
    size_t expected = ranges_made() < session.room ? ranges_made() : session.room;
    if (found.ranges != expected)
        return status_unavailable("CUPTI counted %zu kernels where the trace has %zu; each call "
                                  "must launch the same ones",
                                  found.ranges, expected);
    MetricNames metrics = counting.request.metrics;
    for (size_t i = 0; i < ranges_wanted(); i++) {
        CuptiProfilerHostEvaluateToGpuValues range = {.host = config.host,
                                                      .data = counting.data,
                                                      .bytes = counting.bytes,
                                                      .range = first_range() + i,
                                                      .metrics = metrics.items,
                                                      .count = metrics.count};
        range.values = values + i * metrics.count;
        TRY(RANGES(ProfilerHostEvaluateToGpuValues, &range));
    }
    return STATUS_OK;
}

Status counters_end(double *values) {
    Status status = values ? evaluate(values) : STATUS_OK;
    bool is_clean = values && status == STATUS_OK && ranges_made() <= session.room;
    if (!is_clean)
        end_session();
    free(counting.data);
    counting.data = NULL;
    return status;
}

void counters_close(void) {
    end_session();
}
