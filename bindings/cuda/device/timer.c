#include "bindings/cuda/device/timer.h"

#include "bindings/base/clock.h"
#include "bindings/cuda/device/builtin.h"
#include "bindings/cuda/device/device.h"
#include "bindings/cuda/device/foreign.h"
#include "bindings/cuda/device/memory.h"
#include "bindings/cuda/device/persist.h"
#include "bindings/cuda/device/queue.h"
#include "runner/core/statistics/stats.h"

#include <stdatomic.h>

/* The cost follows the card's clock, so it is measured again now and then. */
#define COST_LIFETIME_SECONDS 0.5

enum { CHAIN = 100, COST_READINGS = 7, SCRATCH_BYTES = 4 };

/* The driver puts an upload of up to 64 KiB among its commands, and needs no copy engine for it. */
enum { LANDING_BYTES = 128 << 10 };

/* The driver's queue holds about 1,000 commands; a launch into a full queue waits. */
enum { MOST_HELD = 500 };

static struct {
    bool ready;
    int kilohertz;
    Queue *queue; /* of the sample under way */
    CUevent start, stop;
    Memory gate, scratch, eviction;
    Memory landing;          /* pinned zeros, for `wake_copier` */
    bool was_download;       /* the latest copy over the bus in a sample */
    _Atomic uint32_t ticket; /* the value that the gate is waiting for */
    CUgraphExec least_graph;
    struct {
        double seconds, measured_at;
    } costs[WORK_KINDS];
} timer;

/* Under these a launch waits for its kernel, which a gate would never let run. */
static const char *why_no_gate(void) {
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
    if (blocking && strtol(blocking, NULL, 10) == 1)
        return "CUDA_LAUNCH_BLOCKING is set";
    if (getenv("CUDA_INJECTION64_PATH") || getenv("NV_COMPUTE_PROFILER_PERFWORKS_DIR") ||
        getenv("NV_SANITIZER_INJECTION_PORT_BASE"))
        return "a profiler or sanitizer is attached";
    return NULL;
}

static Status timer_begin(Queue *queue, bool hold) {
    timer.queue = queue_or_current(queue);
    if (!hold)
        return STATUS_OK;
    const char *reason = why_no_gate();
    if (reason)
        return status_unavailable("%s", reason);
    CUresult result = cu.StreamWaitValue32(timer.queue->stream, memory_device_address(timer.gate),
                                           ++timer.ticket, CU_STREAM_WAIT_VALUE_GEQ);
    if (result == CUDA_ERROR_NOT_SUPPORTED)
        return status_unavailable("this driver cannot hold a stream");
    return cuda_check(result, "cuStreamWaitValue32");
}

static void timer_release(void) {
    atomic_store((_Atomic uint32_t *)timer.gate.handle, timer.ticket);
}

static Status timer_flush(void) {
    CUdeviceptr data = memory_device_address(timer.eviction);
    size_t count = timer.eviction.bytes / 16;
    return builtin_launch(BUILTIN_FLUSH, count, timer.queue->stream, (void *[]){&data, &count});
}

static Status timer_wake_copier(void) {
    if (!timer.landing.handle) {
        TRY(memory_alloc(PLACE_PINNED, LANDING_BYTES, &timer.landing));
        memset(timer.landing.handle, 0, LANDING_BYTES);
    }
    Memory zeros = {PLACE_DEVICE, timer.eviction.handle, 0, LANDING_BYTES};
    if (timer.was_download)
        return memory_copy(timer.landing, zeros, timer.queue);
    return memory_copy(zeros, timer.landing, timer.queue);
}

static Status timer_idle(double seconds) {
    unsigned cycles = (unsigned)(seconds * 1e3 * timer.kilohertz);
    return builtin_launch(BUILTIN_PAUSE, 1, timer.queue->stream, (void *[]){&cycles});
}

static Status timer_start(void) {
    TRY(CU(EventRecord, timer.start, timer.queue->stream));
    queue_gather_begin(timer.queue, timer.start);
    return STATUS_OK;
}

static Status timer_stop(void) {
    timer.was_download = memory_latest_was_download();
    TRY(queue_gather_end());
    return CU(EventRecord, timer.stop, timer.queue->stream);
}

static Status timer_submit(void) {
    timer_release();
    return queue_gather_end();
}

static Status timer_read(double *seconds) {
    float milliseconds = 0;
    TRY(CU(EventSynchronize, timer.stop));
    TRY(CU(EventElapsedTime, &milliseconds, timer.start, timer.stop));
    *seconds = milliseconds * 1e-3;
    return STATUS_OK;
}

static Status enqueue_least(WorkKind kind, Queue *queue) {
    if (kind == WORK_SMALL_MEMSET)
        return memory_set(timer.scratch, 0, queue);
    if (kind == WORK_GRAPH)
        return CU(GraphLaunch, timer.least_graph, queue->stream);
    return builtin_launch(BUILTIN_IDLE, 1, queue->stream, NULL);
}

static Status timer_reference(WorkKind kind) {
    return enqueue_least(kind, timer.queue);
}

/* Each step is skipped once done, so that a failure can be tried again by the next case. */
static Status make_fixtures(void) {
    if (!timer.start)
        TRY(CU(EventCreate, &timer.start, CU_EVENT_DEFAULT));
    if (!timer.stop)
        TRY(CU(EventCreate, &timer.stop, CU_EVENT_DEFAULT));
    if (!timer.gate.handle) {
        TRY(memory_alloc(PLACE_PINNED, sizeof timer.ticket, &timer.gate));
        timer_release();
    }
    if (!timer.scratch.handle)
        TRY(memory_alloc(PLACE_DEVICE, SCRATCH_BYTES, &timer.scratch));
    TRY(CU(DeviceGetAttribute, &timer.kilohertz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE,
           cuda_device.handle));
    TRY(timer_idle(0));
    TRY(timer_reference(WORK_KERNEL));
    TRY(timer_reference(WORK_SMALL_MEMSET));
    return device_wait();
}

static Status make_eviction_buffer(void) {
    size_t bytes = 2 * (size_t)cuda_device.l2_bytes;
    if (memory_alloc(PLACE_DEVICE, bytes, &timer.eviction) != STATUS_OK) {
        TRY(cuda_health());
        return status_failed("no room to flush the cache (cache = \"warm\" needs none): %s",
                             status_message());
    }
    TRY(memory_set(timer.eviction, 0, NULL));
    TRY(timer_flush());
    return device_wait();
}

static Status timer_prepare(bool cold) {
    timer.queue = queue_or_current(NULL);
    if (!timer.ready)
        TRY(make_fixtures());
    timer.ready = true;
    return cold && !timer.eviction.handle ? make_eviction_buffer() : STATUS_OK;
}

static Status capture_chain(WorkKind kind, int length, CUgraphExec *graph) {
    Status status = STATUS_OK;
    Queue *queue = queue_capturable(timer.queue);
    TRY(queue_capture_begin(queue));
    for (int i = 0; i < length && status == STATUS_OK; i++)
        status = enqueue_least(kind, queue);
    Status ended = queue_capture_end(queue, graph);
    return status != STATUS_OK ? status : ended;
}

static Status launch_graph(void *graph) {
    return CU(GraphLaunch, graph, timer.queue->stream);
}

static Status time_chain(WorkKind kind, int length, TakeSample *take, CUgraphExec *graph,
                         double *median) {
    TRY(capture_chain(kind, length, graph));
    TRY(launch_graph(*graph));
    TRY(device_wait());
    double readings[COST_READINGS];
    for (int i = 0; i < COST_READINGS; i++)
        TRY(take(&cuda_timer, launch_graph, *graph, &readings[i]));
    *median = stats_median(readings, COST_READINGS);
    return STATUS_OK;
}

/* What one more of it adds to a graph. A graph of one kernel is the reference for graphs. */
static Status measure_cost(WorkKind kind, TakeSample *take) {
    CUgraphExec one = NULL, many = NULL;
    double short_seconds = 0, long_seconds = 0;
    Status status = time_chain(kind, 1, take, &one, &short_seconds);
    if (status == STATUS_OK)
        status = time_chain(kind, 1 + CHAIN, take, &many, &long_seconds);
    if (status == STATUS_OK) {
        timer.costs[kind].seconds = (long_seconds - short_seconds) / CHAIN;
        timer.costs[kind].measured_at = clock_now();
    }
    if (status == STATUS_OK && kind == WORK_KERNEL && !timer.least_graph) {
        timer.least_graph = one;
        one = NULL;
    }
    if (one)
        cu.GraphExecDestroy(one);
    if (many)
        cu.GraphExecDestroy(many);
    return status;
}

static Status timer_reference_cost(WorkKind kind, TakeSample *take, double *seconds) {
    kind = kind == WORK_GRAPH ? WORK_KERNEL : kind;
    /* Where sharing has spread the queues, the cost from before keeps foreign code level with the
     * cases that were timed then: the reference bears what spreading adds, as the work does. */
    bool is_kept = queues_are_shared() && queues_have_spread() && timer.costs[kind].measured_at > 0;
    if (!is_kept && clock_now() - timer.costs[kind].measured_at > COST_LIFETIME_SECONDS)
        TRY(measure_cost(kind, take));
    *seconds = timer.costs[kind].seconds;
    return STATUS_OK;
}

void timer_close(void) {
    const Memory *memories[] = {&timer.gate, &timer.scratch, &timer.eviction, &timer.landing};
    for (size_t i = 0; i < 4; i++) {
        if (memories[i]->handle)
            memory_free(*memories[i]);
    }
    if (timer.start)
        cu.EventDestroy(timer.start);
    if (timer.stop)
        cu.EventDestroy(timer.stop);
    if (timer.least_graph)
        cu.GraphExecDestroy(timer.least_graph);
    memset(&timer, 0, sizeof timer);
}

const Timer cuda_timer = {
    .prepare = timer_prepare,
    .begin = timer_begin,
    .unpin = persist_unpin,
    .flush = timer_flush,
    .wake_copier = timer_wake_copier,
    .idle = timer_idle,
    .start = timer_start,
    .stop = timer_stop,
    .submit = timer_submit,
    .read = timer_read,
    .release = timer_release,
    .foreign = &cuda_foreign,
    .most_held = MOST_HELD,
    .reference = timer_reference,
    .reference_cost = timer_reference_cost,
    /* The driver runs large memsets and device copies as kernels. No offset holds for host copies.
     */
    .calibrated_by[WORK_KERNEL] = WORK_KERNEL,
    .calibrated_by[WORK_LARGE_MEMSET] = WORK_KERNEL,
    .calibrated_by[WORK_DEVICE_COPY] = WORK_KERNEL,
    .calibrated_by[WORK_SMALL_MEMSET] = WORK_SMALL_MEMSET,
    .calibrated_by[WORK_GRAPH] = WORK_GRAPH,
};
