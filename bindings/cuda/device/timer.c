#include "bindings/cuda/device/timer.h"

#include "bindings/base/clock.h"
#include "bindings/cuda/device/builtin.h"
#include "bindings/cuda/device/device.h"
#include "bindings/cuda/device/foreign.h"
#include "bindings/cuda/device/memory.h"
#include "bindings/cuda/device/persist.h"
#include "bindings/cuda/device/queue.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* A calibration's cost changes with the card's clock, so it is measured again after this long. */
#define COST_LIFETIME_SECONDS 0.5

enum { CHAIN = 100, COST_READINGS = MOST_OWN_SAMPLES, SCRATCH_BYTES = 4 };

/* The driver puts an upload of up to 64 KiB among its commands, and needs no copy engine for it. */
enum { LANDING_BYTES = 128 << 10 };

/* The driver's queue holds about 1,000 commands; a launch into a full queue waits. */
enum { MOST_HELD = 500 };

/* With these settings a launch waits for its kernel, which a shut gate would never let run. */
static const char *why_no_gate(void) {
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
    if (blocking && strtol(blocking, NULL, 10) == 1)
        return "CUDA_LAUNCH_BLOCKING is set";
    if (getenv("CUDA_INJECTION64_PATH") || getenv("NV_COMPUTE_PROFILER_PERFWORKS_DIR") ||
        getenv("NV_SANITIZER_INJECTION_PORT_BASE"))
        return "a profiler or sanitizer is attached";
    return NULL;
}

static Status timer_begin(Device *cuda, Queue *queue, bool hold) {
    TimerState *timer = &cuda->timer;
    timer->queue = queue_or_current(cuda, queue);
    if (!hold)
        return STATUS_OK;
    const char *reason = why_no_gate();
    if (reason)
        return status_unavailable("%s", reason);
    CUresult result = cu.StreamWaitValue32(timer->queue->stream, memory_device_address(timer->gate),
                                           ++timer->ticket, CU_STREAM_WAIT_VALUE_GEQ);
    if (result == CUDA_ERROR_NOT_SUPPORTED)
        return status_unavailable("this driver cannot hold a stream");
    return cuda_check(result, "cuStreamWaitValue32");
}

static void timer_release(Device *cuda) {
    atomic_store((_Atomic uint32_t *)cuda->timer.gate.handle, cuda->timer.ticket);
}

static Status timer_flush(Device *cuda) {
    CUdeviceptr data = memory_device_address(cuda->timer.eviction);
    size_t count = cuda->timer.eviction.bytes / 16;
    unsigned dirty = (unsigned)lround(cuda->timer.dirty * 256);
    return builtin_launch(cuda, BUILTIN_FLUSH, count, cuda->timer.queue->stream,
                          (void *[]){&data, &count, &dirty});
}

static Status timer_wake_copier(Device *cuda) {
    TimerState *timer = &cuda->timer;
    if (!timer->landing.handle) {
        TRY(memory_alloc(cuda, PLACE_PINNED, LANDING_BYTES, &timer->landing));
        memset(timer->landing.handle, 0, LANDING_BYTES);
    }
    Memory zeros = {PLACE_DEVICE, timer->eviction.handle, 0, LANDING_BYTES};
    if (timer->was_download)
        return memory_copy(cuda, timer->landing, zeros, timer->queue);
    return memory_copy(cuda, zeros, timer->landing, timer->queue);
}

static Status timer_idle(Device *cuda, double seconds) {
    unsigned cycles = (unsigned)(seconds * 1e3 * cuda->timer.kilohertz);
    return builtin_launch(cuda, BUILTIN_PAUSE, 1, cuda->timer.queue->stream, (void *[]){&cycles});
}

static Status timer_start(Device *cuda) {
    TimerState *timer = &cuda->timer;
    TRY(CU(EventRecord, timer->start, timer->queue->stream));
    queue_gather_begin(cuda, timer->queue, timer->start);
    return STATUS_OK;
}

static Status timer_stop(Device *cuda) {
    cuda->timer.was_download = cuda->latest_was_download;
    TRY(queue_gather_end(cuda));
    return CU(EventRecord, cuda->timer.stop, cuda->timer.queue->stream);
}

static Status timer_submit(Device *cuda) {
    timer_release(cuda);
    return queue_gather_end(cuda);
}

static Status timer_read(Device *cuda, double *seconds) {
    float milliseconds = 0;
    TRY(CU(EventSynchronize, cuda->timer.stop));
    TRY(CU(EventElapsedTime, &milliseconds, cuda->timer.start, cuda->timer.stop));
    *seconds = milliseconds * 1e-3;
    return STATUS_OK;
}

static Status enqueue_least(Device *cuda, WorkKind kind, Queue *queue) {
    if (kind == WORK_SMALL_MEMSET)
        return memory_set(cuda, cuda->timer.scratch, 0, queue);
    if (kind == WORK_GRAPH)
        return CU(GraphLaunch, cuda->timer.least_graph, queue->stream);
    return builtin_launch(cuda, BUILTIN_IDLE, 1, queue->stream, NULL);
}

static Status timer_calibration(Device *cuda, WorkKind kind) {
    return enqueue_least(cuda, kind, cuda->timer.queue);
}

/* Each step is skipped once done, so that a failure can be tried again by the next case. */
static Status make_fixtures(Device *cuda) {
    TimerState *timer = &cuda->timer;
    if (!timer->start)
        TRY(CU(EventCreate, &timer->start, CU_EVENT_DEFAULT));
    if (!timer->stop)
        TRY(CU(EventCreate, &timer->stop, CU_EVENT_DEFAULT));
    if (!timer->gate.handle) {
        TRY(memory_alloc(cuda, PLACE_PINNED, sizeof timer->ticket, &timer->gate));
        timer_release(cuda);
    }
    if (!timer->scratch.handle)
        TRY(memory_alloc(cuda, PLACE_DEVICE, SCRATCH_BYTES, &timer->scratch));
    TRY(CU(DeviceGetAttribute, &timer->kilohertz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE,
           cuda->card.handle));
    TRY(timer_idle(cuda, 0));
    TRY(timer_calibration(cuda, WORK_KERNEL));
    TRY(timer_calibration(cuda, WORK_SMALL_MEMSET));
    return device_wait(cuda);
}

static Status make_eviction_buffer(Device *cuda) {
    size_t bytes = 2 * (size_t)cuda->card.l2_bytes;
    if (memory_alloc(cuda, PLACE_DEVICE, bytes, &cuda->timer.eviction) != STATUS_OK) {
        TRY(cuda_health());
        return status_failed("no room to flush the cache (cache = \"warm\" needs none): %s",
                             status_message());
    }
    TRY(memory_set(cuda, cuda->timer.eviction, 0, NULL));
    TRY(timer_flush(cuda));
    return device_wait(cuda);
}

static Status timer_prepare(Device *cuda, Eviction eviction) {
    TimerState *timer = &cuda->timer;
    timer->dirty = eviction.dirty;
    timer->queue = queue_or_current(cuda, NULL);
    if (!timer->ready)
        TRY(make_fixtures(cuda));
    timer->ready = true;
    return eviction.is_wanted && !timer->eviction.handle ? make_eviction_buffer(cuda) : STATUS_OK;
}

static Status capture_chain(Device *cuda, WorkKind kind, int length, CUgraphExec *graph) {
    Status status = STATUS_OK;
    Queue *queue = queue_capturable(cuda, cuda->timer.queue);
    TRY(queue_capture_begin(cuda, queue));
    for (int i = 0; i < length && status == STATUS_OK; i++)
        status = enqueue_least(cuda, kind, queue);
    Status ended = queue_capture_end(cuda, queue, graph);
    return status != STATUS_OK ? status : ended;
}

static Status launch_graph(Device *cuda, void *graph) {
    return CU(GraphLaunch, graph, cuda->timer.queue->stream);
}

static Status time_chain(Device *cuda, WorkKind kind, int length, TakeSamples *take,
                         CUgraphExec *graph, double *median) {
    TRY(capture_chain(cuda, kind, length, graph));
    TRY(launch_graph(cuda, *graph));
    TRY(device_wait(cuda));
    return take(&(OwnSamples){&cuda_timer, cuda, launch_graph, *graph, COST_READINGS}, median);
}

/* Measures what one more piece of the least work of that kind adds to a graph's time. A graph of
 * one kernel is the calibration for graphs. */
static Status measure_cost(Device *cuda, WorkKind kind, TakeSamples *take) {
    TimerState *timer = &cuda->timer;
    CUgraphExec one = NULL, many = NULL;
    double short_seconds = 0, long_seconds = 0;
    Status status = time_chain(cuda, kind, 1, take, &one, &short_seconds);
    if (status == STATUS_OK)
        status = time_chain(cuda, kind, 1 + CHAIN, take, &many, &long_seconds);
    if (status == STATUS_OK) {
        timer->costs[kind].seconds = (long_seconds - short_seconds) / CHAIN;
        timer->costs[kind].measured_at = clock_now();
    }
    if (status == STATUS_OK && kind == WORK_KERNEL && !timer->least_graph) {
        timer->least_graph = one;
        one = NULL;
    }
    if (one)
        cu.GraphExecDestroy(one);
    if (many)
        cu.GraphExecDestroy(many);
    return status;
}

typedef struct {
    Device *cuda;
    WorkKind kind;
    TakeSamples *take;
    Status status;
} CostJob;

/* Returns the message of a failure, for the thread that waits. */
static void *do_cost_job(void *context) {
    CostJob *job = context;
    job->status = CU(CtxSetCurrent, job->cuda->context);
    if (job->status == STATUS_OK)
        job->status = measure_cost(job->cuda, job->kind, job->take);
    char *problem = job->status == STATUS_OK ? NULL : strdup(status_message());
    status_clear();
    return problem;
}

/* Once a thread has made a graph, CUPTI 13.0 leaks 32 bytes for each of its launches, even between
 * traces. So these graphs are made and run by a thread that then ends. */
static Status measure_cost_in_own_thread(Device *cuda, WorkKind kind, TakeSamples *take) {
    CostJob job = {cuda, kind, take, STATUS_OK};
    pthread_t thread;
    void *problem = NULL;
    if (pthread_create(&thread, NULL, do_cost_job, &job) != 0)
        return status_failed("cannot start the thread that calibrates the timer");
    pthread_join(thread, &problem);
    if (problem)
        status_set("%s", (char *)problem);
    free(problem);
    return job.status;
}

static Status timer_calibration_cost(Device *cuda, WorkKind kind, TakeSamples *take,
                                     double *seconds) {
    kind = kind == WORK_GRAPH ? WORK_KERNEL : kind;
    /* Moving to the legacy stream can make every kernel slower (see queues_have_spread). The cost
     * that was measured before the move is then kept. The slowdown shows in the calibrations and so
     * is subtracted, which keeps foreign code comparable with the cases that were timed earlier. */
    bool is_kept = queues_are_shared(cuda) && queues_have_spread(cuda) &&
                   cuda->timer.costs[kind].measured_at > 0;
    if (!is_kept && clock_now() - cuda->timer.costs[kind].measured_at > COST_LIFETIME_SECONDS)
        TRY(measure_cost_in_own_thread(cuda, kind, take));
    *seconds = cuda->timer.costs[kind].seconds;
    return STATUS_OK;
}

void timer_close(Device *cuda) {
    TimerState *timer = &cuda->timer;
    const Memory *memories[] = {&timer->gate, &timer->scratch, &timer->eviction, &timer->landing};
    for (size_t i = 0; i < 4; i++) {
        if (memories[i]->handle)
            memory_free(cuda, *memories[i]);
    }
    if (timer->start)
        cu.EventDestroy(timer->start);
    if (timer->stop)
        cu.EventDestroy(timer->stop);
    if (timer->least_graph)
        cu.GraphExecDestroy(timer->least_graph);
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
    .calibration = timer_calibration,
    .calibration_cost = timer_calibration_cost,
    /* The driver runs large memsets and device copies as kernels. No offset holds for host copies.
     */
    .calibrated_by[WORK_KERNEL] = WORK_KERNEL,
    .calibrated_by[WORK_LARGE_MEMSET] = WORK_KERNEL,
    .calibrated_by[WORK_DEVICE_COPY] = WORK_KERNEL,
    .calibrated_by[WORK_SMALL_MEMSET] = WORK_SMALL_MEMSET,
    .calibrated_by[WORK_GRAPH] = WORK_GRAPH,
};
